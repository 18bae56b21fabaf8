"""How fast guests may be made, and tokens may write."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from leaderboard_site.server import batcher
from leaderboard_site.server.exchange import OVERLOADED
from players.models import Player
from rankings.api.wire import Call
from rankings.tokens import limits
from tests.api.holders import FOR_PLAYERS, guest, player
from tests.client import bearer, ok, refusal
from tests.concurrency import at_once, wait_until
from tests.factories import KeyFactory
from tests.scoring.test_held_locks import held

TOO_MANY = (429, "too_many_requests")


def test_each_score_and_rename_counts_and_a_refused_batch_does_not(django_api, settings):
    settings.TOKEN_WRITES_PER_MINUTE = 5
    arcade, ann = django_api.new_board(**FOR_PLAYERS), player(django_api)
    score = {"board": arcade.slug, "points": 1}
    ok(ann.batch(score, score, score))
    assert refusal(ann.batch(score, score, score)) == TOO_MANY
    ok(ann.put(user_name="Ann"))
    ok(ann.post(arcade))

    # A new token brings no new allowance.
    for refused in (ann.post(arcade), ann.put(user_name="X"), player(django_api).post(arcade)):
        assert refusal(refused) == TOO_MANY
        assert 1 <= int(refused.headers["Retry-After"]) <= 60
        assert refused.headers["Access-Control-Expose-Headers"] == "Retry-After"
    # Other players, other keys' tokens and servers go on.
    ok(player(django_api, "bo").post(arcade))
    ok(player(django_api, key=KeyFactory()).post(arcade))
    assert arcade.send("ann", 1)["score"] == 6


def test_an_allowance_comes_back(site):
    limit = limits.RateLimit("brief", seconds=1)
    assert limit.take([("ann", 2), ("ann", 1), ("bo", 1)], most=2) == [0, 1, 0]
    wait_until(lambda: limit.take([("ann", 2)], most=2) == [0], "the window has ended")


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        ("192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"),
        ("2001:db8::1", "2001:db8::ffff:2", "2001:db8:0:1::1"),
    ],
)
def test_guests_are_counted_for_each_subscriber(site, settings, first, same, other):
    settings.GUESTS_PER_HOUR = 1
    limits.count_guest(first)
    limits.count_guest(other)
    with pytest.raises(limits.TooManyRequests):
        limits.count_guest(same)


@pytest.mark.stack("mysql")
def test_servers_that_share_a_redis_share_the_limits(start_server, connect):
    low = {"ROSTRUM_TOKEN_WRITES_PER_MINUTE": "10", "ROSTRUM_GUESTS_PER_HOUR": "3"}
    apis = [connect(start_server("--workers=1", **low)) for _ in range(2)]
    arcade = apis[0].new_board(**FOR_PLAYERS)
    visitor = guest(apis[0])
    score, headers = {"board": arcade.slug, "points": 1}, bearer(visitor.token)

    writes = at_once(lambda n: apis[n % 2].post("/v1/scores", score, headers), range(30))
    guests = at_once(lambda n: apis[n % 2].post("/v1/guests", {}, {}), range(6))

    assert sorted(each.status_code for each in writes) == [200] * 10 + [429] * 20
    assert sorted(each.status_code for each in guests) == [200] * 2 + [429] * 4
    assert arcade.standing(visitor.user_id)["score"] == 10

    # A write that waits for a lock is tried many times, and counts once.
    ann = player(apis[0])
    ok(ann.batch(*[score] * 9))
    with ThreadPoolExecutor() as pool:
        with held(lambda: Player.objects.select_for_update().get(pk="ann")):
            waiting = pool.submit(ann.post, arcade)
            time.sleep(0.5)
        assert ok(waiting.result())["score"] == 10


@pytest.mark.stack("mysql")
def test_a_redis_that_fails_leaves_each_process_to_count(site, redis_client):
    limit = limits.RateLimit("while failing", seconds=60)
    redis_client.config_set("maxmemory", 1)
    try:
        waits = limit.take([("ann", 1), ("ann", 1)], most=1)
    finally:
        redis_client.config_set("maxmemory", 0)
    assert waits == [0, 60]
    assert redis_client.keys("*limit*") == []


def test_tokens_cannot_take_the_whole_queue_of_writes(monkeypatch):
    monkeypatch.setattr(batcher, "MOST_WAITING", 8)
    started, released = threading.Event(), threading.Event()

    def answer(calls):
        started.set()
        released.wait(30)
        return ["done"] * len(calls)

    def ask(share):
        exchange = Mock(**{"is_overdue.return_value": False})
        writes.ask(Call("score"), exchange, share)
        return exchange.answer

    writes = batcher.RequestBatcher(answer, workers=1, most_workers=1)
    ask(1)
    assert started.wait(30)
    answers = [ask(share) for share in (0.25, 0.25, 0.25, 1)]
    released.set()
    wait_until(lambda: all(each.called for each in answers), "all are answered")
    assert [each.call_args.args[0] for each in answers] == ["done", "done", OVERLOADED, "done"]
