"""The mechanism itself, on work that only notes where it ran."""

import threading
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from rankings.core.progress import Progress, no_progress
from rankings.jobs.running import Interrupted, take_parts
from rankings.jobs.tasks import forget_old_runs
from rankings.parts import plans, taking
from rankings.parts.models import Part
from rankings.parts.taking import Work
from tests.statements import statements_run

SQUARES = [0, 1, 4, 9, 16]
started, failing = [], set()


@Work
def square(number: int, progress: Progress) -> int:
    started.append(number)
    progress(10, 0)
    if number in failing:
        raise ValueError(f"no square of {number}")
    return number * number


@pytest.fixture(autouse=True)
def _afresh(small_parts):
    started.clear()
    failing.clear()


def following(previous):
    return 0 if previous is None else previous + 1 if previous < 4 else None


def squares(progress=no_progress, rows=50):
    return list(plans.run("squares", square, following, rows, progress))


def cut_short_at(rows):
    def stop(done, total):
        if done >= rows:
            raise Interrupted

    with pytest.raises(Interrupted):
        squares(stop)


def test_small_work_touches_no_table():
    with statements_run() as statements:
        assert squares(rows=7) == SQUARES
    assert statements == []


def test_progress_counts_the_rows_of_every_part():
    told = []
    assert squares(lambda *each: told.append(each)) == SQUARES
    assert sorted(set(told) - {(0, 50)}) == [(done, 50) for done in (10, 20, 30, 40, 50)]


def test_finished_parts_are_not_done_again():
    cut_short_at(30)
    assert squares() == SQUARES
    assert started == [0, 1, 2, 2, 3, 4]


def test_a_part_is_its_holder_s_until_the_lease_lapses():
    cut_short_at(10)
    assert taking.claim(taking.free_parts()).number == 0
    take_parts(threading.Event())
    assert started == [0, 1, 2, 3, 4]
    with time_machine.travel(timezone.now() + taking.LEASE_TIME * 2):
        take_parts(threading.Event())
    assert squares() == SQUARES
    assert started[5:] == [0]


def test_a_part_that_fails_elsewhere_is_left_to_the_coordinator_who_gets_its_error():
    cut_short_at(10)
    failing.add(2)
    take_parts(threading.Event())
    assert not taking.is_any_free()
    with pytest.raises(ValueError, match="no square of 2"):
        squares()
    failing.clear()
    assert squares() == SQUARES
    assert started == [0, 0, 1, 2, 3, 4, 2, 2]


def test_a_plan_that_is_forgotten_meanwhile_gives_no_partial_answer():
    with pytest.raises(plans.Withdrawn):
        squares(lambda done, total: done == 20 and plans.forget("squares"))


def test_an_abandoned_plan_is_cleared_away_after_a_day():
    cut_short_at(30)
    assert not forget_old_runs.due()
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        assert forget_old_runs.due()
        forget_old_runs.work(no_progress)
    assert not Part.objects.exists()


@Work
def numbers_in(bounds: tuple[int, int], progress: Progress) -> list[int]:
    return list(range(*bounds))


def numbers_to_12(step, before_listing=lambda start: None):
    def following(previous):
        before_listing(start := previous[1] if previous else 0)
        return (start, min(start + step, 12)) if start < 12 else None

    return [n for part in plans.run("count", numbers_in, following, 12, no_progress) for n in part]


@pytest.mark.parametrize("lost", [[0], [0, 1], [2], [1, 3], [5]], ids=str)
def test_a_hole_heals_though_the_ranges_have_moved(lost):
    numbers_to_12(step=2)
    Part.objects.filter(number__in=lost).delete()
    assert numbers_to_12(step=3) == list(range(12))


@pytest.mark.parametrize("others_step", [None, 1, 3, 5])
def test_a_plan_that_is_forgotten_while_it_is_listed_covers_each_row_once(others_step):
    when = {4}

    def forget_once(start):
        if start in when:
            when.clear()
            plans.forget("count")
            if others_step:
                assert numbers_to_12(others_step) == list(range(12))

    assert numbers_to_12(2, forget_once) == list(range(12))
    assert numbers_to_12(2) == list(range(12))
