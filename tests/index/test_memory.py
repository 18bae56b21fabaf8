"""Ranks in memory are never stale, whoever writes, and never wrong while they load."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from django.db import connection, transaction
from django.db.models import F

from players.models import Player
from rankings.index import journal, source, stores
from rankings.index.memory import store
from rankings.index.memory.store import MemoryStore
from rankings.index.windows import Page
from rankings.models import JournalEntry, Standing
from rankings.moderation import bans, erasure
from seasons.models import Board, Season
from tests.concurrency import at_once, wait_until
from tests.index.model import PlayedBoard, from_store
from tests.statements import statements_run


@contextmanager
def as_another_process():
    with patch.object(stores, "_store_for", lambda *_: MemoryStore()):
        yield


def test_a_read_sees_all_that_another_process_has_committed(memory):
    board = PlayedBoard()
    board.play(200, players=100)
    outdated = board.season
    with as_another_process():
        board.play(200, players=150)
        banned, erased = (row[2] for row in board.table()[:2])
        bans.ban_player(banned, "test")
        erasure.erase_player(erased, "test")
        del board.held[banned], board.held[erased]
        board.change(ties="earliest")

    assert str(memory.read([(outdated, [Page(0, 1)])])[0]) == "board changed"
    board.assert_read_right()


def test_a_read_of_a_held_season_is_one_look_at_the_journal(memory):
    board = PlayedBoard()
    board.play(20, players=10)
    season = board.season
    with statements_run() as texts:
        assert from_store(season, [Page(0, 1)])[0].total == len(board.held)
    assert ["journalentry" in text for text in texts] == [True]


def test_ranks_are_right_while_a_season_loads_and_after(memory, monkeypatch):
    board, may_go_on, scan = PlayedBoard(), threading.Event(), source.whole_season
    with as_another_process():
        board.play(300, players=100)

    def slow_scan(season):
        for number, chunk in enumerate(scan(season)):
            if number == 5:
                may_go_on.wait(30)
            yield chunk

    monkeypatch.setattr(source, "ROWS_IN_A_CHUNK", 10)
    monkeypatch.setattr(source, "whole_season", slow_scan)
    receipts = board.play(100, players=150)
    ranks = {user_id: rank for rank, _, user_id, _ in board.table()}
    assert [each.rank for each in receipts] == [ranks[each.user_id] for each in receipts]
    board.play(100, players=150)
    erasure.erase_player(first := min(board.held), "test")
    del board.held[first]
    board.assert_read_right(count=2)
    assert memory.health().state == "catching up"

    may_go_on.set()
    wait_until(lambda: memory.states([board.season]) == ["ready"], "it is loaded")
    board.assert_read_right()


def test_an_idle_season_is_let_go(memory, monkeypatch):
    board = PlayedBoard()
    board.play(20, players=10)
    memory.repair()
    assert memory.states([board.season]) == ["ready"]

    monkeypatch.setattr(store, "IDLE_SECONDS", 0)
    memory.repair()
    assert memory.states([board.season]) == ["idle"]
    with statements_run() as texts:
        memory.catch_up()
    assert texts == []
    board.assert_read_right(count=2)


def test_a_database_that_goes_back_in_time_is_loaded_afresh(memory):
    board = PlayedBoard()
    board.play(1, players=1)
    backed_up = journal.head()
    board.play(5, players=10**6)
    JournalEntry.objects.filter(pk__gt=backed_up.id).delete()
    Standing.objects.exclude(player="p0").delete()

    assert from_store(board.season, [Page(0, 10)])[0].total == 1


@pytest.mark.parametrize("reconnects", [False, True])
def test_a_lost_commit_is_noticed_though_its_id_is_given_again(memory, reconnects):
    board = PlayedBoard()
    board.play(1, players=1)
    board.play(1, players=10**6, points=(500, 500))
    (lost,) = set(board.held) - {"p0"}
    lost_id = journal.head().id
    JournalEntry.objects.filter(pk=lost_id).delete()
    Standing.objects.filter(player=lost).delete()
    del board.held[lost]
    with as_another_process():
        board.play(1, players=10**6, points=(400, 400))
    # A database that is restored gives out the same ids again.
    JournalEntry.objects.filter(pk=journal.head().id).update(id=lost_id)
    if reconnects:
        connection.close()

    board.play(1, players=10**6)
    board.assert_read_right(count=2)


def test_a_season_is_not_loaded_again_once_it_is_archived(memory):
    board = PlayedBoard()
    board.play(5, players=5)
    outdated = board.season
    Season.objects.filter(pk=outdated.pk).update(revision=1)
    Board.objects.filter(pk=outdated.board_id).update(revision=F("revision") + 1)
    memory.drop(outdated)

    assert str(memory.read([(outdated, [Page(0, 1)])])[0]) == "board changed"
    assert memory.states([outdated]) == ["idle"]


def test_a_season_that_was_busy_is_loaded_at_start(memory):
    busy, other = PlayedBoard("busy"), PlayedBoard("other")
    for board in [busy] * 15 + [other] * 25:
        board.play(1, players=5)

    restarted = MemoryStore()
    restarted.start_serving()
    assert restarted.states([busy.season, other.season]) == ["ready", "ready"]


@pytest.mark.stack("mysql")
@pytest.mark.unsharded(reason="A shard with so few players scans them all, and so waits for p0.")
def test_a_commit_that_was_overtaken_is_not_skipped(memory):
    board, inserted, may_commit = PlayedBoard(), threading.Event(), threading.Event()
    board.play(1, players=1, points=(100, 100))

    def rename_slowly():
        with transaction.atomic():
            Player.objects.filter(pk="p0").update(user_name="Late")
            journal.append([journal.Change("profile", user_id="p0")])
            inserted.set()
            may_commit.wait(30)
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(rename_slowly)
        inserted.wait(30)
        board.play(5, players=10**6)
        board.assert_read_right(count=1)
        may_commit.set()

    assert b"Late" in from_store(board.season, [Page(0, 1)])[0].members[0]


def test_each_of_several_workers_shows_a_write_as_soon_as_it_is_answered(start_server, connect):
    first, second = (connect(start_server("--workers=1", REDIS_URL="")) for _ in range(2))
    slug = first.new_board().slug

    def play(number):
        writer, reader = (api.board(slug) for api in (first, second)[:: number % 2 or -1])
        for score in range(1, 16):
            assert writer.send(f"p{number}", 1)["rank"]
            assert reader.standing(f"p{number}")["score"] == score

    at_once(play, range(8))
    assert first.board(slug).table() == second.board(slug).table()
