"""An erased player is in no part, and in nothing that a check goes on to report."""

import threading

import pytest

from rankings.consistency import tasks
from rankings.consistency.check import check_ranks
from rankings.history import archive
from rankings.index.redis.live_sets import LiveSets
from rankings.index.stores import rank_store
from rankings.jobs.running import run_here, take_parts
from rankings.models import Standing
from rankings.moderation.erasure import erase_player
from rankings.parts.models import Part
from seasons.models import Season
from tests.parts.calls import ShortCall, run_in_short_calls
from tests.parts.seasons import begin_archive, ended_season, right_ranks, stored_ranks
from tests.reconciling import reconcile

pytestmark = pytest.mark.usefixtures("small_parts")
USER_IDS = [f"player-{number:02}" for number in range(30)]


@pytest.fixture
def board(django_api):
    board = django_api.new_board()
    board.fill(dict.fromkeys([*USER_IDS, "r"], 1))
    reconcile()
    Standing.objects.filter(player__in=USER_IDS[1:3]).update(score=1000)
    return board


def is_in_a_part(user_id):
    parts = Part.objects.values_list("argument", "result")
    return any(user_id.encode() in bytes(each or b"") for part in parts for each in part)


def check_cut_short():
    run = tasks.check_index.ask()
    run_here(run, ShortCall())
    take_parts(threading.Event())
    run.refresh_from_db()
    return run


@pytest.mark.parametrize(("user_id", "left"), [("player-01", 1), ("player-06", 2)])
def test_a_difference_or_the_end_of_a_range_is_erased_and_the_check_goes_on(board, user_id, left):
    run = check_cut_short()
    assert is_in_a_part(user_id)
    erase_player(user_id, "tests")
    assert not is_in_a_part(user_id)
    run_in_short_calls(run)
    assert (user_id in run.outcome, run.outcome.count("differs from the ledger")) == (False, left)


def test_a_short_id_that_is_within_others_withdraws_nothing(board):
    check_cut_short()
    parts = set(Part.objects.all())
    erase_player("r", "tests")
    assert set(Part.objects.all()) == parts != set()


def test_a_job_whose_plan_is_withdrawn_under_it_is_tried_again(board):
    class Erasing:
        def is_set(self):
            if is_in_a_part("player-06"):
                erase_player("player-06", "tests")
            return False

    run = tasks.check_index.ask()
    run_here(run, Erasing())
    run.refresh_from_db()
    assert run.state == "waiting"
    run_in_short_calls(run)
    assert "'player-02': the standing differs" in run.outcome


def test_a_report_leaves_out_a_player_who_was_erased_once_found(board, monkeypatch):
    monkeypatch.setattr("rankings.parts.plans.ROWS_IN_A_PART", 1000)
    report = check_ranks(
        lambda done, _: done == 6 and erase_player("player-01", "tests"), repair=False
    )
    assert [each.split("'")[1] for each in report.examples] == ["player-02"]


def test_the_sort_key_that_ends_a_section_is_erased(django_api):
    ended_season(django_api, 30)
    begin_archive()
    erase_player(right_ranks()[6][0], "tests")
    assert not Part.objects.exists()
    archive.archive_due()
    assert stored_ranks() == right_ranks()


@pytest.mark.stack("mysql")
def test_a_stretch_ends_at_a_sort_key_which_has_no_name(board):
    season = Season.objects.get(board__slug=board.slug)
    sets = LiveSets(rank_store().shards, season)
    stretches = list(sets.stretches("", 7))
    keys = {bytes(key) for key in season.standings.values_list("sort_key", flat=True)}
    assert [each.high in keys for each in stretches] == [True] * 4 + [False]
    assert [sum(map(len, sets.walk(each))) for each in stretches] == [7, 7, 7, 7, 3]
