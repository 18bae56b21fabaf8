"""What a write that died or was rolled back leaves behind does no harm."""

from unittest.mock import patch

import pytest
from django.db import IntegrityError, InterfaceError

from rankings.core import sql
from rankings.index import journal, retention
from rankings.models import ErasedEvent, JournalEntry


@pytest.mark.stack("mysql")
def test_a_retry_takes_a_player_out_of_the_range_that_they_left(django_api):
    board = django_api.new_board(score_ranges="10")
    board.fill({"ann": 5, "bo": 1})
    with patch("rankings.scoring.submit.publish", return_value={}):
        board.send("ann", 20, event_id="m1")

    assert board.send("ann", 20, event_id="m1")["duplicate"]
    assert board.send("bo", 1)["rank"] == 2


def test_a_gap_that_is_filled_late_does_not_hold_up_the_pruning(site):
    _, rolled_back, _, newest = (journal.append([]).id for _ in range(4))
    JournalEntry.objects.filter(pk=rolled_back).delete()
    JournalEntry.objects.update(at=1)

    journal.fill_gaps([rolled_back])
    list(retention.prune())

    assert list(JournalEntry.objects.values_list("pk", flat=True)) == [newest]


def test_an_insert_outside_a_transaction_adds_all_its_rows_or_none(site):
    with pytest.raises(IntegrityError):
        sql.run(*sql.insert("rankings_erasedevent", ["digest"], [[b"a"], [b"b"], [b"a"]]))

    assert not ErasedEvent.objects.exists()


@pytest.mark.parametrize("went_through", [True, False])
def test_a_score_whose_commit_was_not_answered_is_no_duplicate(django_api, went_through):
    board, run, losses = django_api.new_board(), sql.run, [InterfaceError()]
    board.send("ann", 1)

    def lose_a_commit(*statements):
        if len(statements) == 1 or statements[-1] is not sql.COMMIT or not losses:
            return run(*statements)
        if went_through:
            run(*statements)
        raise losses.pop()

    with patch.object(sql, "run", lose_a_commit):
        receipt = board.send("ann", 2)

    assert not losses
    assert [receipt[name] for name in ("score", "rank", "changed", "duplicate")] == [
        3,
        1,
        True,
        False,
    ]
