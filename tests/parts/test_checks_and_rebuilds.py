"""Checks and rebuilds in parts, and the jobs that go on with them after being cut short."""

import threading

import pytest

from rankings.consistency import tasks
from rankings.consistency.check import Check
from rankings.core.progress import no_progress
from rankings.index import source
from rankings.index.redis import repair
from rankings.index.redis.layout import partitions_of
from rankings.index.redis.rebuild import rebuild
from rankings.index.stores import rank_store
from rankings.jobs import running
from rankings.jobs.running import Interrupted, run_here, take_parts
from rankings.models import Standing
from rankings.parts.models import Part
from tests.index.model import PlayedBoard
from tests.index.test_resuming import stop
from tests.parts.calls import ShortCall, run_in_short_calls
from tests.reconciling import reconcile

pytestmark = pytest.mark.usefixtures("small_parts")
needs_redis = pytest.mark.stack("mysql")


def played(**options):
    board = PlayedBoard(**options)
    board.play(300, players=50)
    reconcile()
    return board


@pytest.fixture
def rows_read(monkeypatch):
    """The standings that rebuilds have read."""
    read, whole_season = [], source.whole_season

    def noting(*arguments):
        for chunk in whole_season(*arguments):
            read.extend(chunk)
            yield chunk

    monkeypatch.setattr(source, "whole_season", noting)
    return read


def test_a_check_in_parts_finds_what_a_whole_one_does(monkeypatch):
    board = played()
    ids = sorted(board.held)
    wrong = [ids[0], ids[6], ids[7], ids[-1]]
    Standing.objects.filter(player__in=wrong).update(score=1000)
    in_parts = Check().run()
    monkeypatch.setattr("rankings.parts.plans.ROWS_IN_A_PART", 1000)
    assert in_parts == Check().run()
    assert [each.user_id for each in in_parts.player_examples][:4] == wrong
    assert in_parts.standings_checked == len(ids)


def test_a_repair_goes_on_over_more_calls_than_a_job_may_fail(monkeypatch):
    monkeypatch.setattr(running, "MOST_ATTEMPTS", 2)
    board = played()
    Standing.objects.filter(player=max(board.held)).update(score=1000)
    run = tasks.check_index.ask(repair=True)
    run_in_short_calls(run)
    assert run.attempts > 10
    assert run.outcome.startswith("Differences found: 1. All are repaired.")


@needs_redis
@pytest.mark.parametrize("place", [0, 7, -1])
def test_a_check_finds_an_extra_member_in_any_stretch(redis_client, place):
    played()
    (key,) = redis_client.keys("*:SE")
    redis_client.zadd(key, {redis_client.zrange(key, place, place)[0] + b"-ghost": 0})
    assert Check(repair=True).run().differences == 1
    assert Check().run().differences == 0


@needs_redis
def test_a_missing_copy_is_one_difference_however_many_parts_see_it(redis_client):
    played()
    redis_client.flushall()
    found = [each for each in Check().run().examples if each.season.startswith("played")]
    assert [each.what for each in found] == ["Redis has no complete copy"]


@needs_redis
@pytest.mark.parametrize("split", [{}, {"partitions": 3}, {"score_ranges": [0, 9]}], ids=str)
def test_a_rebuild_goes_on_over_many_calls_and_reads_each_standing_once(rows_read, split):
    board = played(**split)
    run = tasks.rebuild_index.ask(board="played")
    run_in_short_calls(run, lambda: (board.play(10, players=50), reconcile()))
    assert (run.state, run.attempts > 3) == ("done", True)
    assert sorted(each.user_id for each in rows_read) == sorted(board.held)
    board.assert_read_right(count=3)
    assert Check().run().examples == []


@needs_redis
def test_other_workers_refill_a_lost_partition(redis_client, rows_read):
    board, shards = played(partitions=3), rank_store().shards
    redis_client.delete(lost := shards.key_of(partitions_of(board.season)[1]))
    rank_store().read([(board.season, [window for window, _, _ in board.windows(1)])])
    with pytest.raises(Interrupted):
        repair.repair(shards, stop)
    take_parts(threading.Event())
    assert len(rows_read) == len(board.held)
    redis_client.hincrby(lost, "next_fed_at", -10)
    reconcile()
    assert (len(rows_read), Part.objects.count()) == (len(board.held), 0)
    board.assert_read_right(count=3)


@needs_redis
def test_a_rebuild_is_not_served_if_redis_has_lost_a_finished_part(redis_client):
    board = played()
    (served,) = redis_client.keys("*:all")
    run = tasks.rebuild_index.ask(board="played")
    run_here(run, ShortCall())
    take_parts(threading.Event())
    (scans,) = redis_client.keys("*:scans")
    redis_client.hdel(scans, next(k for k, v in redis_client.hgetall(scans).items() if v == b"-1"))
    run.refresh_from_db()
    run_in_short_calls(run)
    assert (run.state, "Redis lost part" in run.outcome) == ("failed", True)
    assert redis_client.exists(served)
    board.assert_read_right(count=3)


@needs_redis
def test_the_refill_of_one_partition_leaves_that_of_another_its_plan(redis_client):
    board, shards = played(partitions=3), rank_store().shards
    first, second = partitions_of(board.season)[:2]
    redis_client.delete(shards.key_of(first), shards.key_of(second))
    rank_store().read([(board.season, [window for window, _, _ in board.windows(1)])])
    with pytest.raises(Interrupted):
        rebuild(shards, board.season, stop, {first})
    begun = set(Part.objects.all())
    rebuild(shards, board.season, no_progress, {second})
    assert set(Part.objects.all()) == begun != set()
    reconcile()
    assert not Part.objects.exists()
    board.assert_read_right(count=3)
