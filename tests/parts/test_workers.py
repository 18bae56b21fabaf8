"""Real processes take parts: Celery workers, the children of `serve`, and those of a command."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from threading import Event

import pytest
from django.db import connection
from django.utils import timezone

from rankings.consistency.check import Check
from rankings.history import archive, tasks
from rankings.history.models import FinalTable
from rankings.jobs import child
from rankings.jobs.models import Run
from rankings.models import Standing
from rankings.parts.models import Part
from seasons.models import Season
from tests.index.model import PlayedBoard
from tests.jobs.test_worker import row_held, start_worker  # noqa: F401
from tests.jobs.waiting import eventually
from tests.parts.seasons import ended_season, right_ranks, stored_ranks
from tests.servers import environment

pytestmark = pytest.mark.usefixtures("small_parts")


@contextmanager
def stalled_in_its_first_part(work):
    """Runs `work(progress)` in a thread, which leaves the other parts to others. Gives a future."""
    go_on = Event()

    def progress(done, total):
        if Part.objects.filter(attempts__gt=0).exists():
            go_on.wait(120)

    def coordinate():
        with closing(connection):
            return work(progress)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(coordinate)
        try:
            eventually(lambda: Part.objects.filter(attempts=1).exists())
            yield future
        finally:
            go_on.set()


def unfinished():
    return sorted(Part.objects.filter(is_finished=False).values_list("number", flat=True))


@pytest.mark.stack("mysql")
def test_a_killed_worker_s_part_is_taken_up_and_no_other_is_done_again(django_api, start_worker):  # noqa: F811
    ended_season(django_api, 40, groups="aab")
    # This process has the job, so that the workers only take parts.
    tasks.archive_seasons.ask()
    Run.objects.update(held_until=timezone.now() + timedelta(hours=1))

    with stalled_in_its_first_part(archive.archive_due) as published:
        with row_held(FinalTable.objects.get(), position=24):
            first = start_worker()
            eventually(lambda: Part.objects.get(number=3).attempts)
            first.kill()
        assert unfinished() == [0, 3, 4, 5]
        second = start_worker()
        eventually(lambda: unfinished() == [0])
        attempts = Part.objects.order_by("number").values_list("attempts", flat=True)
        assert list(attempts)[1:] == [1, 1, 2, 1, 1]
        assert Season.objects.get(slug="cup").revision == 0

    assert [season.revision for season in published.result()] == [1]
    assert stored_ranks() == right_ranks()
    second.stop()
    assert "Traceback" not in second.output()


def assert_others_check_the_last_player(start_others):
    board = PlayedBoard()
    board.play(200, players=30)
    Standing.objects.filter(player=max(board.held)).update(score=1000)
    with stalled_in_its_first_part(lambda progress: Check(progress=progress).run()) as findings:
        start_others()
        eventually(lambda: unfinished() == [0])
    assert findings.result().standings_checked == len(board.held)
    assert findings.result().player_examples[0].user_id == max(board.held)


@pytest.mark.stack("sqlite")
def test_serve_takes_parts_when_there_is_no_broker(start_server):
    assert_others_check_the_last_player(start_server)


def test_a_command_s_other_process_takes_parts_until_it_is_stopped(stack, monkeypatch):
    for name, value in environment(stack.env).items():
        monkeypatch.setenv(name, value)
    others = []
    try:
        assert_others_check_the_last_player(
            lambda: others.append(child.start("parts-until-stopped"))
        )
    finally:
        for process in others:
            process.communicate(timeout=60)
    assert [process.returncode for process in others] == [0]


def test_a_command_refuses_a_number_of_processes_that_makes_no_sense(rostrum):
    refused = rostrum("check_index", "--processes=0")
    assert (refused.returncode, "from 1 to 64" in refused.stderr) == (1, True)
