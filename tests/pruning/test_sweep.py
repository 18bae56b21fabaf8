"""Which events are pruned, when, and by whom."""

from datetime import timedelta

import pytest
from django.core.management import CommandError

from rankings.consistency.check import Check
from rankings.jobs.models import Run
from rankings.jobs.schedule import run_what_is_due
from rankings.models import Event, PruningCursor
from rankings.moderation import voids
from rankings.pruning import sweep
from rankings.scoring import changes
from tests.client import ok, refusal
from tests.moderation.moderator import Killed, killed_after
from tests.statements import statements_run

TABLE = [(1, "ann", 5), (2, "bo", 3)]


def test_only_old_events_of_boards_that_ask_for_it_go(board, django_api, prune):
    django_api.new_board().fill({"ann": 1})
    django_api.new_board(keep_events=5).fill({"ann": 1})
    assert prune(days=0.9) == 0
    board.send("ann", 1)
    assert [prune(days=0.5), prune(days=1), prune(days=3), prune(days=999)] == [2, 1, 1, 0]
    assert Event.objects.count() == 1
    assert board.table() == [(1, "ann", 6), (2, "bo", 3)]


def test_an_event_waits_for_its_journal_entry(board, prune, settings):
    settings.JOURNAL_HOURS = 72
    assert [prune(), prune()] == [0, 2]


def test_the_job_is_due_only_when_there_is_work(board, wait):
    assert not sweep.is_due()
    wait()
    run_what_is_due()
    assert Run.objects.get(job="prune_events").outcome == "Events pruned: 2."
    assert not sweep.is_due()


def test_the_commands(new_desk, django_api, clock):
    desk = new_desk()
    django_api.board(desk.slug).fill({"ann": 5, "bo": 3})
    clock.shift(timedelta(days=91))
    assert "all events are kept" in desk.run("prune_events")
    with pytest.raises(CommandError, match="keeps its events for ever"):
        desk.run("prune_events", "--board", desk.slug)
    with pytest.raises(CommandError, match=r">= 1 - at `--keep-events"):
        desk.run("change_board", desk.slug, "--keep-events", "0")
    assert "keep_events 90" in desk.run("change_board", desk.slug, "--keep-events", "90")
    assert desk.run("prune_events", "--board", desk.slug) == "Events pruned: 2.\n"
    assert "keep_events" not in desk.run("change_board", desk.slug, "--keep-events", "")


def test_a_killed_run_is_carried_on(board, moderator, wait, monkeypatch):
    monkeypatch.setattr(sweep, "EVENTS_IN_A_STEP", 1)
    wait()
    killed_after(1, lambda progress: sweep.prune(progress=progress))
    assert Event.objects.count() == 1
    half_a_match = moderator.call("POST", "/v1/voids", {"event_id": "m1"})
    assert refusal(half_a_match) == (409, "events_pruned")
    assert sweep.prune() == 1
    assert Check().run().examples == []


def test_a_void_under_way_keeps_its_events(board, moderator, prune, large):
    void = moderator.void(user_id="ann")
    assert prune() == 1
    voids.finish_all()
    assert board.table() == [(1, "bo", 3)]
    moderator.restore(void)
    voids.finish_all()
    assert prune(days=0) == 1
    assert board.table() == TABLE


def test_an_event_that_is_restored_just_behind_the_pruner_is_pruned(
    board, moderator, wait, monkeypatch
):
    monkeypatch.setattr(sweep, "EVENTS_IN_A_STEP", 1)
    void = moderator.void(user_id="ann")
    wait()
    assert sweep.prune(progress=lambda done, total: moderator.restore(void)) == 2
    assert board.table() == TABLE


def test_events_whose_own_sum_would_not_fit_stay(django_api, moderator, prune):
    board = django_api.new_board(keep_events=1)
    for number, points in enumerate([2**62, -(2**62), 2**62]):
        board.send("ann", points, event_id=f"m{number}")
    prune(days=0.9)
    board.send("ann", -(2**62))
    moderator.void(event_id="m1")
    assert prune(days=0.5) == 0
    assert Check().run().examples == []


def test_a_board_that_has_pruned_nothing_pays_nothing(board, django_api, prune):
    plain = django_api.new_board()
    plain.send("ann", 1)
    with statements_run() as before:
        board.send("ann", 1, event_id="m2")
    prune()
    with statements_run() as elsewhere:
        plain.send("ann", 1, event_id="m2")
    with statements_run() as after:
        board.send("ann", 1, event_id="m3")
    asked = [sum("rankings_prun" in text for text in each) for each in (before, elsewhere, after)]
    assert asked == [0, 0, 1]


def test_options_after_pruning(board, django_api, prune):
    prune()
    path = f"/v1/boards/{board.slug}"
    assert refusal(django_api.put(path, {"rule": "best"})) == (409, "board_conflict")
    assert ok(django_api.put(path, {"keep_events": None}))["keep_events"] is None
    assert board.send("ann", 5, event_id="m1")["duplicate"]
    board.send("cy", 1)
    assert prune() == 0
    Check(repair=True).run()
    assert board.table() == [*TABLE, (3, "cy", 1)]


def test_a_new_board_skips_the_ledger_from_before_it(django_api, prune, wait):
    django_api.new_board().fill({"ann": 1})
    wait(days=30)
    new = django_api.new_board(keep_events=1)
    assert not sweep.is_due()
    new.send("ann", 1)
    assert not sweep.is_due()
    assert prune() == 1


def test_a_restore_takes_back_its_own_boards_cursor_as_it_commits(
    board, django_api, moderator, prune, monkeypatch
):
    django_api.new_board(keep_events=1).send("cy", 1)
    void = moderator.void(user_id="ann")
    assert prune() == 2
    (reached,) = set(PruningCursor.objects.values_list("reached", flat=True))

    def die(entry):
        raise Killed

    monkeypatch.setattr(changes, "publish", die)
    with pytest.raises(Killed):
        voids.restore_void(void["id"], "tests")
    moved = PruningCursor.objects.exclude(reached=reached)
    assert [cursor.board.slug for cursor in moved] == [board.slug]
    assert sweep.prune() == 1


def test_the_command_says_what_holds_events_back(new_desk, django_api, clock, settings):
    settings.JOURNAL_HOURS = 72
    desk = new_desk(keep_events=1)
    django_api.board(desk.slug).send("ann", 5)
    assert desk.run("prune_events") == "Events pruned: 0.\n"
    clock.shift(timedelta(days=2))
    assert "but wait: their entries are still in the journal." in desk.run("prune_events")
