"""A final table that is made in parts is the one that is made whole."""

import threading

import pytest

from rankings.consistency.check import Check
from rankings.core import snapshots
from rankings.core.progress import no_progress
from rankings.history import archive, final_tables, ranking
from rankings.history.models import FinalGroup, FinalRow, FinalTable
from rankings.history.tasks import archive_seasons
from rankings.jobs import running
from rankings.jobs.running import take_parts
from rankings.moderation import bans
from rankings.parts import taking
from rankings.parts.models import Part
from seasons.models import Season
from tests.parts.calls import run_in_short_calls
from tests.parts.seasons import begin_archive, ended_season, right_ranks, stored_ranks

pytestmark = pytest.mark.usefixtures("small_parts")


def all_that_is_stored():
    spans = dict(FinalGroup.objects.values_list("group", "spans"))
    return stored_ranks(), spans, FinalTable.objects.get().totals


def revision():
    return Season.objects.get(slug="cup").revision


@pytest.mark.parametrize(
    ("players", "points", "groups"),
    [(42, 1, ""), (45, 4, ""), (36, 1000, ""), (42, 2, "a"), (50, 3, "aaaaabbbcdefg")],
)
def test_parts_done_in_any_order_give_the_same_table(
    django_api, monkeypatch, players, points, groups
):
    ended_season(django_api, players, points, groups)
    begin_archive()
    assert Part.objects.count() == -(-players // 7)
    for number in reversed(range(Part.objects.count())):
        assert revision() == 0
        taking.carry_out(taking.claim(taking.free_parts().filter(number=number)), lambda *_: None)
    archive.archive_due()
    assert (revision(), Season.objects.get(slug="cup").edits) == (1, FinalTable.objects.get().edits)
    in_parts = all_that_is_stored()
    assert in_parts[0] == right_ranks()
    assert Check().run().examples == []
    assert not Part.objects.exists()

    monkeypatch.setattr("rankings.parts.plans.ROWS_IN_A_PART", 1000)
    final_tables.discard(FinalTable.objects.get())
    archive.archive_due()
    assert (revision(), all_that_is_stored()) == (2, in_parts)


def test_a_ban_after_the_last_part_is_in_the_table_that_is_published(django_api):
    ended_season(django_api, 30)
    begin_archive()
    take_parts(threading.Event())
    bans.ban_player("p3", "test")
    archive.archive_due()
    assert (revision(), len(stored_ranks()), stored_ranks()) == (1, 29, right_ranks())
    assert not Part.objects.exists()


def test_bans_that_never_stop_leave_a_table_that_shows_none_of_the_banned(django_api):
    board, banned = ended_season(django_api, 30), []

    def ban_another(done, total):
        banned.append(f"p{len(banned)}")
        bans.ban_player(banned[-1], "test")

    archive.archive_due(ban_another)
    assert revision() == 1
    shown = [user_id for _, user_id, _ in board.table(season="cup")]
    assert shown == [row[0] for row in right_ranks()]
    assert len(shown) == 30 - len(banned)


def test_a_part_whose_rows_are_wrong_keeps_the_table_from_being_published(django_api):
    ended_season(django_api, 30)
    begin_archive()
    faulty = FinalTable.objects.get().pk
    FinalRow.objects.filter(position=2).update(shared_rank=9)
    archive.archive_due()
    assert FinalTable.objects.get().pk != faulty
    assert (revision(), stored_ranks()) == (1, right_ranks())


@pytest.mark.parametrize("position", [1, 7, 8, 30])
def test_a_check_finds_a_wrong_row_in_any_part(django_api, position):
    ended_season(django_api, 30)
    archive.archive_due()
    FinalRow.objects.filter(position=position).update(shared_rank=99)
    assert Check(repair=True).run().differences == 1
    assert Check().run().differences == 0


def test_a_snapshot_fills_the_gaps_in_a_table_that_was_begun_in_parts(django_api):
    ended_season(django_api, 30)
    begin_archive()
    taking.carry_out(taking.claim(taking.free_parts().filter(number=2)), no_progress)
    with snapshots.opened() as read:
        assert ranking.fill_and_check(FinalTable.objects.get(), no_progress, read)
    assert stored_ranks() == right_ranks()


def test_an_archive_goes_on_over_more_calls_than_a_job_may_fail(django_api, monkeypatch):
    monkeypatch.setattr(running, "MOST_ATTEMPTS", 2)
    ended_season(django_api, 60)
    run = archive_seasons.ask()
    run_in_short_calls(run)
    assert (run.state, run.attempts > 3) == ("done", True)
    assert (revision(), stored_ranks()) == (1, right_ranks())
