import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from threading import Barrier
from unittest.mock import patch

import pytest
import time_machine
from django.core.management import CommandError
from django.db import connection

from rankings.consistency.check import Check
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.deletion.actions import delete_board
from rankings.files import import_lock, scratch, undoing
from rankings.files.importing import apply, checked
from rankings.files.models import Import, ImportLease
from rankings.files.parsers.options import FileOptions
from rankings.files.scorefiles import ScoreFile
from rankings.history import archive
from rankings.jobs.schedule import run_what_is_due
from rankings.models import Event
from rankings.scoring import submit
from seasons.models import Season
from seasons.points import HIGHEST_SCORE
from tests import servers
from tests.concurrency import at_once, wait_until
from tests.statements import before_each_statement

MARCH = "--season", "2021-03"
HEADER = "id,name,score,event_id,date\n"
OLD = HEADER + "1,Ann,1,m1,2021-03-01\n2,Bo,2,m1,2021-03-01\n3,Cy,3,,2021-03-01\n"
NEW = HEADER + "1,Anne,5,m1,2021-03-01\n2,Bo,2,m1,2021-03-01\n4,Di,9,,2021-03-01\n"


class Killed(BaseException):
    pass


@contextmanager
def killed_at_step(number):
    """Ends the block as a kill would, just before its so-manieth transaction or lone update."""
    steps, killed = count(), []

    def notice(text):
        is_lone_update = text.startswith("UPDATE") and not connection.connection.in_transaction
        if (text.startswith("BEGIN") or is_lone_update) and next(steps) >= number:
            killed.append(True)
            raise Killed

    with suppress(Killed), before_each_statement(notice):
        yield killed


def published(desk, django_api):
    """The final table, whether or not an export would give it."""
    archive.archive_due()
    return django_api.board(desk.slug).table(season="2021-03")


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize("action", ["replace", "undo"])
def test_a_kill_at_any_step_leaves_one_whole_version(new_desk, django_api, monkeypatch, action):
    monkeypatch.setattr(scratch, "ROWS_IN_A_CHUNK", 2)
    desk = new_desk(period="monthly")
    first = desk.load_for_id(OLD)
    old = published(desk, django_api), desk.export(*MARCH)
    last = desk.load_for_id(NEW, "--replace", first)
    new = published(desk, django_api), desk.export(*MARCH)
    for step in count():
        if action == "replace":
            desk.run("undo_import", last)
        else:
            desk.load(NEW, "--replace", first)
            last = Import.objects.last().pk
        with killed_at_step(step) as killed:
            if action == "replace":
                desk.load(NEW, "--replace", first)
            else:
                desk.run("undo_import", last)
        assert published(desk, django_api) in (old[0], new[0])

        run_what_is_due()

        outcome = published(desk, django_api), desk.export(*MARCH, "--wait", 0)
        last = Import.objects.last().pk
        assert outcome == (new if Import.objects.last().state == "finished" else old)
        assert Event.objects.filter(event_id="m1", void_id=None).count() == 2
        if not killed:
            break
    assert step > 8
    assert Check().run().differences == 0


@contextmanager
def importing_a_large_file(desk, stack):
    """A process that has written some of its rows."""
    before = Event.objects.count()
    path = desk.save("user_id,points\n" + "".join(f"p{n},{n + 2}\n" for n in range(20_000)))
    command = servers.rostrum_command("import_scores", str(path), "--board", desk.slug, *MARCH)
    with subprocess.Popen(command, env=os.environ | stack.env) as process:
        try:
            wait_until(lambda: Event.objects.count() > before, "the import has written rows")
            yield process
        finally:
            process.kill()


def test_a_killed_process_is_undone_by_the_job_and_never_archived(new_desk, django_api, stack):
    desk = new_desk(period="monthly")
    desk.load("user_id,points\nann,1", *MARCH)
    with importing_a_large_file(desk, stack):
        pass
    # By then, any hold that the process had on the season has run out.
    with time_machine.travel(datetime.now(UTC) + timedelta(minutes=5)):
        desk.run("archive_seasons")
    board = django_api.board(desk.slug)
    assert board.seasons()["2021-03"]["state"] == "closing", "Half an import was archived."
    assert "unfinished" in desk.run("list_imports")
    wait_until(undoing.is_any_dead, "the import's lock is free")

    run_what_is_due()

    assert published(desk, django_api) == [(1, "ann", 1)]
    assert Season.objects.get().revision == 1
    assert Import.objects.last().state == "failed"
    assert Event.objects.filter(void_id=None).count() == 1


def test_a_failed_import_leaves_no_empty_season(new_desk, django_api, monkeypatch):
    monkeypatch.setattr(scratch, "ROWS_IN_A_CHUNK", 1)
    desk = new_desk(period="monthly")

    def kill(done, total):
        raise Killed

    with checked(ScoreFile(desk.save(OLD), FileOptions(desk.slug))) as plan, suppress(Killed):
        apply(plan, "tests", progress=kill)
    run_what_is_due()
    archive.archive_due()
    assert "2021-03" not in django_api.board(desk.slug).seasons()

    desk.load(OLD)
    assert len(published(desk, django_api)) == 3
    assert Season.objects.get().revision == 1
    assert Check().run().differences == 0


def test_a_running_import_is_neither_undone_nor_exported(desk, monkeypatch):
    def meanwhile(_):
        with pytest.raises(CommandError, match="an import or a void is part of the way"):
            desk.export("--wait", 0)
        assert not undoing.is_any_dead()
        return undoing.roll_back_dead()

    undone = []
    with checked(ScoreFile(desk.save(OLD), FileOptions(desk.slug))) as plan:
        apply(plan, "tests", progress=lambda *_: undone.extend(at_once(meanwhile, [0])))
    assert (undone, len(desk.scores())) == ([[]], 3)


def test_an_import_that_a_later_write_makes_wrong_is_undone_at_once(desk, django_api, monkeypatch):
    monkeypatch.setattr(scratch, "ROWS_IN_A_CHUNK", 1)
    with checked(ScoreFile(desk.save(OLD), FileOptions(desk.slug))) as plan:
        django_api.board(desk.slug).send("3", HIGHEST_SCORE)
        with pytest.raises(Refusal, match=r"made line 4 wrong.*Nothing was imported"):
            apply(plan, "tests")
    assert Import.objects.get().state == "failed"
    assert desk.scores() == [("3", str(HIGHEST_SCORE))]


def lose_the_lease(slug):
    """As when it has run out, and another process has come and gone."""
    assert ImportLease.objects.filter(pk=slug).delete()[0]


@pytest.mark.stack("mysql")
def test_a_plan_is_not_applied_once_its_lock_is_lost(desk):
    with checked(ScoreFile(desk.save(OLD), FileOptions(desk.slug))) as plan:
        lose_the_lease(desk.slug)
        desk.load(OLD)
        with pytest.raises(Refusal, match="Try again"):
            apply(plan, "tests")
    assert desk.scores() == [("3", "3"), ("2", "2"), ("1", "1")]


@contextmanager
def frozen_with_the_lock(slug, meanwhile):
    """The block loses its lease just before the first transaction that it begins with it."""
    waiting, atomic = [meanwhile], sql.atomic

    def begin_late():
        if waiting and not import_lock.is_free([slug]):
            lose_the_lease(slug)
            waiting.pop()()
        return atomic()

    with patch.object(sql, "atomic", begin_late):
        yield
    assert not waiting


@pytest.mark.stack("mysql")
def test_a_frozen_undo_does_not_bring_back_a_version_beside_a_newer_one(desk):
    first = desk.load_for_id("user_id,points\nann,1")
    second = desk.load_for_id("user_id,points\nann,20", "--replace", first)
    with frozen_with_the_lock(
        desk.slug, lambda: desk.load("user_id,points\nann,300", "--replace", second)
    ):
        assert undoing.undo(Import.objects.get(pk=second), "tests") is None
    assert desk.scores() == [("ann", "300")]


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("action", ["undo", "delete"])
def test_an_undo_or_a_deletion_that_has_lost_its_lock_changes_nothing(desk, action):
    record = Import.objects.get(pk=desk.load_for_id("user_id,points\nann,1"))
    act, subject = (undoing.undo, record) if action == "undo" else (delete_board, desk.slug)
    with (
        frozen_with_the_lock(desk.slug, lambda: desk.load("user_id,points\nbo,2")),
        pytest.raises(Refusal, match="lost its turn"),
    ):
        act(subject, "tests")
    assert desk.scores() == [("bo", "2"), ("ann", "1")]


@pytest.mark.stack("mysql")
def test_a_frozen_importer_is_undone_and_leaves_nothing_when_it_wakes(new_desk, stack):
    desk = new_desk(period="monthly")
    desk.load("user_id,points\nann,1", *MARCH)
    with importing_a_large_file(desk, stack) as process:
        process.send_signal(signal.SIGSTOP)
        wait_until(undoing.is_any_dead, "its lease has run out")
        assert desk.scores(*MARCH) == [("ann", "1")]
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == 1
    assert desk.scores(*MARCH) == [("ann", "1")]


@pytest.mark.stack("mysql")
def test_a_slow_import_keeps_its_lock(desk, monkeypatch):
    monkeypatch.setattr(import_lock, "LEASE_SECONDS", 2)
    with import_lock.boards_locked([desk.slug]) as is_held:
        sql.fetch("SELECT SLEEP(3)")
        assert not import_lock.is_free([desk.slug])
        with sql.atomic():
            assert is_held()
    assert not ImportLease.objects.exists()


@pytest.mark.stack("mysql")
def test_one_process_takes_a_lease_that_has_run_out_and_the_others_take_nothing(site):
    ImportLease.objects.create(board="shared", holder="dead", held_until=sql.UTC_NOW)
    tried = Barrier(6)

    def boards_held(number):
        with ExitStack() as held:
            with suppress(import_lock.Busy):
                held.enter_context(import_lock.boards_locked([f"a{number}", "shared"], wait=False))
            tried.wait(60)
            boards = sorted(ImportLease.objects.values_list("board", flat=True))
            tried.wait(60)
        return boards

    assert {(len(each), each[-1]) for each in at_once(boards_held, range(6))} == {(2, "shared")}


@pytest.mark.stack("mysql")
def test_an_undo_waits_for_a_chunk_that_is_about_to_commit(desk, monkeypatch):
    commit, undoer, undone = submit.commit, ThreadPoolExecutor(1), []

    def commit_late(batch):
        at_once(lose_the_lease, [desk.slug])
        undone.append(undoer.submit(at_once, lambda _: undoing.roll_back_dead(), [0]))
        wait(undone, timeout=0.5)
        commit(batch)

    def die_once_undone(done, total):
        undone[0].result(60)
        raise Killed

    with undoer, checked(ScoreFile(desk.save(OLD), FileOptions(desk.slug))) as plan:
        monkeypatch.setattr(submit, "commit", commit_late)
        with suppress(Killed):
            apply(plan, "tests", progress=die_once_undone)
    assert Import.objects.get().state == "failed"
    assert [event.void_id is not None for event in Event.objects.all()] == [True] * 3


@pytest.mark.stack("mysql")
def test_an_import_that_loses_its_lock_writes_nothing_past_its_undoing(desk, monkeypatch):
    monkeypatch.setattr(scratch, "ROWS_IN_A_CHUNK", 1)

    def lose_the_lock(done, total):
        if done == 1:
            lose_the_lease(desk.slug)
            at_once(lambda _: undoing.roll_back_dead(), [0])

    file = desk.save("user_id,points\n" + "".join(f"p{n},1\n" for n in range(20)))
    with (
        checked(ScoreFile(file, FileOptions(desk.slug))) as plan,
        pytest.raises(Refusal, match="has been undone"),
    ):
        apply(plan, "tests", progress=lose_the_lock)
    assert not Event.objects.filter(void_id=None).exists()
