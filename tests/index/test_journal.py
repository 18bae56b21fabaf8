"""The journal's order, its retention, and what an erasure leaves in it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection, transaction

from rankings.index import journal, retention
from rankings.index.stores import rank_store
from rankings.models import JournalEntry
from rankings.moderation import bans, erasure
from rankings.scoring.changes import set_profile
from tests.index.model import PlayedBoard
from tests.reconciling import reconcile


def test_a_leap_in_the_ids_costs_no_more_than_a_reload(site, monkeypatch):
    monkeypatch.setattr(journal, "_MOST_OVERTAKING", 50)
    board = PlayedBoard()
    board.play(20, players=10)
    reconcile()
    JournalEntry.objects.create(pk=journal.head().id + 10**6, token=1, at=0, changes=b"\x90")

    board.play(20, players=10)
    reconcile()
    reconcile()

    board.assert_read_right(count=1)
    assert JournalEntry.objects.count() < 60


def recorded():
    return journal.changes_in(list(JournalEntry.objects.values_list("pk", flat=True)))


def test_each_change_to_a_standing_has_it_whole(django_api):
    board = django_api.new_board()
    board.send("ann", 3, event_id="m1")
    board.send("ann", 3, event_id="m1")
    board.send("ann", 4, user_name="Ann")
    bans.ban_player("ann", "test")

    assert [(c.type, c.user_id, c.event_id, c.points, c.score) for c in recorded()] == [
        ("score", "ann", "m1", 3, 3),
        ("score", "ann", "", 4, 7),
        ("profile", "ann", "", None, None),
        ("ban", "ann", "", None, 7),
    ]


def test_an_erasure_leaves_the_id_in_one_entry_until_that_expires(django_api):
    board = django_api.new_board()
    board.fill({"ann": 3, "ann2": 4}, event_id="m1")
    set_profile("ann", user_name="Ann")
    bans.ban_player("ann", "test")
    erasure.erase_player("ann", "test")

    assert [(c.type, c.user_id, c.event_id, c.score) for c in recorded()] == [
        ("blank", "", "", None),
        ("score", "ann2", "m1", 4),
        ("blank", "", "", None),
        ("blank", "", "", None),
        ("erase", "ann", "", None),
    ]
    reconcile()
    assert not retention.has_expired()
    with time_machine.travel(datetime.now(UTC) + timedelta(hours=25)):
        assert retention.has_expired()
        list(retention.prune())
        assert (recorded(), JournalEntry.objects.count()) == ([], 1)
        assert not retention.has_expired()

        # The store's position has outlived the rest.
        assert board.send("bo", 9)["rank"] == 1
        list(retention.prune())
        rank_store().catch_up()
        assert rank_store().health().state == "ready"


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("commits", [True, False])
def test_a_gap_is_settled_only_once_its_transaction_has_ended(site, commits):
    start, inserted, may_end = journal.head(), threading.Event(), threading.Event()

    def slow():
        with transaction.atomic():
            journal.append([journal.Change("profile", user_id="late")])
            inserted.set()
            may_end.wait(30)
            transaction.set_rollback(not commits)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(slow)
        inserted.wait(30)
        overtaking = journal.append([])
        assert journal.gaps_in(start, journal.after(start, 10)) == [start.id + 1]
        threading.Timer(0.2, may_end.set).start()

        assert journal.settled_head().id == overtaking.id

    assert journal.gaps_in(start, journal.after(start, 10)) == []
    assert [change.user_id for change in recorded()] == (["late"] if commits else [])
