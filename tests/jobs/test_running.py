import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from rankings.consistency import tasks
from rankings.core import sql
from rankings.index import journal
from rankings.jobs import running
from rankings.jobs.models import Run
from rankings.jobs.registry import all_jobs, job
from rankings.jobs.running import JobRunner, Slots, claim, claimable_runs
from rankings.jobs.schedule import Lease, Scheduler, run_what_is_due
from rankings.models import JournalEntry, Standing
from tests.jobs.waiting import eventually
from tests.statements import statements_run

AFTER_THE_LEASE = running.LEASE_TIME + timedelta(seconds=1)


@pytest.fixture
def declare(site):
    jobs = all_jobs()
    before = dict(jobs)
    jobs.clear()
    yield lambda work, **options: job("A test", **options)(work)
    jobs.clear()
    jobs.update(before)


def later(by):
    return time_machine.travel(timezone.now() + by)


def count(progress, to=3):
    progress(to, to)
    return f"Counted to {to}."


def test_a_run_keeps_its_progress_and_outcome(declare):
    run = declare(count).ask(asked_by="ann", to=7)
    run_what_is_due()
    run.refresh_from_db()
    assert (run.state, run.done, run.total, run.outcome) == ("done", 7, 7, "Counted to 7.")


def test_of_each_kind_one_run_waits_and_one_runs(declare):
    counting = declare(count)
    first = counting.ask()
    assert counting.ask() == first
    assert claim(first)
    second, other = counting.ask(), counting.ask(to=4)
    assert claimable_runs() == [other]
    assert not claim(second)
    JobRunner(first, threading.Event()).run_to_end()
    assert claim(second)


@pytest.mark.stack("mysql")
def test_a_waiting_run_does_not_start_before_all_who_asked_for_it_have_committed(declare):
    def claim_impatiently():
        with closing(connection):
            sql.fetch("SET innodb_lock_wait_timeout=1")
            return claim(run)

    counting = declare(count)
    run = counting.ask()
    with transaction.atomic(), ThreadPoolExecutor() as runner:
        assert counting.ask() == run
        with pytest.raises(OperationalError, match="Lock wait"):
            runner.submit(claim_impatiently).result()
    assert claim(run)


def test_a_silent_runner_loses_its_run_and_cannot_finish_it(declare):
    silent = declare(count).ask()
    assert claim(silent)
    assert not claim(Run.objects.get())
    with later(AFTER_THE_LEASE):
        (again,) = claimable_runs()
        assert claim(again)
    JobRunner(silent, threading.Event()).run_to_end()
    assert Run.objects.get().finished_at is None


def test_a_runner_that_is_stopping_hands_its_run_back(declare):
    run, stopping = declare(count).ask(), threading.Event()
    claim(run)
    stopping.set()
    JobRunner(run, stopping).run_to_end()
    assert claimable_runs() == [run]


def test_a_run_that_keeps_killing_its_runner_is_given_up(declare):
    declare(count).ask()
    Run.objects.update(attempts=running.MOST_ATTEMPTS)
    run_what_is_due()
    assert Run.objects.get().state == "failed"


def test_long_jobs_leave_room_for_short_ones(declare):
    def quick(progress):
        pass

    slots, counting = Slots(), declare(count)
    taken = [slots.take(counting.ask(to=n)) for n in range(running.LONG_SLOTS + 1)]
    assert taken == [True] * running.LONG_SLOTS + [False]
    assert slots.take(declare(quick, short=True).ask())


def test_a_failed_periodic_job_rests_and_then_runs_again(declare):
    def fail(progress):
        raise ValueError("no luck")

    declare(fail, due=lambda: True)
    run_what_is_due()
    run_what_is_due()
    assert [(run.state, run.outcome) for run in Run.objects.all()] == [
        ("failed", "ValueError: no luck")
    ]
    with later(timedelta(minutes=1)):
        run_what_is_due()
    assert Run.objects.filter(job="fail").count() == 2


def test_only_the_newest_runs_are_kept(declare, monkeypatch):
    monkeypatch.setattr(running, "RUNS_KEPT", 2)
    counting = declare(count)
    runs = [counting.ask(to=n) for n in range(4)]
    run_what_is_due()
    assert list(Run.objects.order_by("pk")) == runs[2:]


def test_an_idle_schedule_only_reads(site):
    with statements_run() as statements:
        assert Scheduler().tick() == []
    unprefixed = (re.sub(r"^SET STATEMENT .*? FOR ", "", text) for text in statements)
    assert {text.split()[0] for text in unprefixed} == {"SELECT"}


def test_one_worker_keeps_the_schedule_until_it_falls_silent(site):
    first, second = Lease(), Lease()
    assert (first.acquire(), second.acquire(), first.acquire()) == (True, False, True)
    with later(AFTER_THE_LEASE):
        assert (second.acquire(), first.acquire()) == (True, False)
        second.release()
        assert first.acquire()


def test_the_nightly_check_repairs_once_however_many_nights_were_missed(django_api):
    board = django_api.new_board()
    board.send("ann", 5)
    Standing.objects.update(score=6)
    noon = datetime(timezone.now().year + 2, 1, 1, 12, tzinfo=UTC)
    for hours, checks in [(0, 1), (14, 1), (16, 2)]:
        with time_machine.travel(noon + timedelta(hours=hours)):
            run_what_is_due()
        assert Run.objects.filter(job="nightly_check").count() == checks
    assert "All are repaired" in Run.objects.filter(job="nightly_check").first().outcome
    assert Standing.objects.get().score == 5


@pytest.mark.stack("mysql")
def test_the_rebuild_fills_an_empty_redis(django_api, redis_client):
    django_api.new_board().fill({"ann": 5, "bo": 3})
    redis_client.flushall()
    tasks.check_index.ask()
    tasks.rebuild_index.ask()
    tasks.check_index.ask(repair=False)
    run_what_is_due()
    runs = Run.objects.filter(job__endswith="_index").order_by("pk")
    assert [run.state for run in runs] == ["failed", "done", "done"]


def test_the_journal_is_pruned_when_its_entries_have_expired(site):
    for _ in range(3):
        journal.append([])
    JournalEntry.objects.update(at=0)
    run_what_is_due()
    assert JournalEntry.objects.count() == 1


@pytest.mark.stack("sqlite")
def test_serve_runs_the_jobs_when_there_is_no_broker(start_server):
    run = tasks.check_index.ask()
    start_server()
    eventually(lambda: Run.objects.get(pk=run.pk).state == "done")


@pytest.mark.stack("sqlite")
def test_a_worker_without_a_broker_says_so(rostrum):
    result = rostrum("worker")
    assert result.returncode == 1
    assert "CELERY_BROKER_URL is not set" in result.stderr
    assert "Traceback" not in result.stderr
