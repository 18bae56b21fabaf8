"""Redis is only a copy: whatever happens to it, no write is lost and no read is wrong."""

import pytest
import redis

from tests import servers
from tests.client import columns, ok, refusal
from tests.servers import wait_until

pytestmark = pytest.mark.stack("mysql")


class Game:
    """A board on a running server, beside the scores that it has acknowledged."""

    def __init__(self, api, redis_client):
        self.board = api.new_board()
        self.redis = redis_client
        self.scores = {f"p{number}": number for number in range(50)}
        self.board.fill(self.scores)

    def play(self):
        """One known and one new player score. Both writes must be taken."""
        for user_id in ["p0", f"p{len(self.scores)}"]:
            self.scores[user_id] = self.scores.get(user_id, 0) + 100
            assert self.board.send(user_id, 100)["score"] == self.scores[user_id]

    def listed_scores(self):
        """None if the server says that it cannot answer."""
        response = self.board.get(limit=1000)
        if response.status_code == 503:
            assert refusal(response) == (503, "unavailable")
            assert "Retry-After" in response.headers
            return None
        listing = ok(response)
        assert listing["total"] == len(listing["data"])
        return dict(columns(listing, "user_id", "score"))

    def assert_right_or_unavailable(self):
        assert self.listed_scores() in (self.scores, None)

    def is_indexed(self):
        sizes = [self.redis.zcard(name) for name in self.redis.scan_iter(_type="zset")]
        return len(self.scores) in sizes and self.listed_scores() == self.scores

    def wait_for_refill(self):
        def refilled():
            self.assert_right_or_unavailable()
            return self.is_indexed()

        wait_until(refilled, "Redis is refilled")


@pytest.fixture
def redis_server(tmp_path):
    with servers.redis(tmp_path) as server:
        yield server


@pytest.fixture
def server(redis_server, start_server):
    return start_server(REDIS_URL=redis_server.url)


@pytest.fixture
def game(server, redis_server, connect, rostrum):
    with redis.Redis.from_url(redis_server.url) as client:
        game = Game(connect(server), client)
        game.wait_for_refill()
        yield game
    wait_until(
        lambda: rostrum("check_index", REDIS_URL=redis_server.url).returncode == 0,
        "check_index is content",
    )


def test_writes_are_taken_while_redis_is_down(game, redis_server):
    redis_server.kill()

    game.play()
    game.assert_right_or_unavailable()

    redis_server.start()
    game.wait_for_refill()


def test_writes_that_a_frozen_redis_missed_reach_it_when_it_thaws(game, redis_server):
    redis_server.freeze()

    game.play()
    game.assert_right_or_unavailable()

    redis_server.thaw()
    # The contract lets reads lag for a moment here: those writes' ranks were null.
    wait_until(game.is_indexed, "Redis has caught up")


def test_an_emptied_redis_never_shows_a_partial_board(game):
    for _ in range(2):
        game.redis.flushall()

        game.play()

        game.wait_for_refill()


def test_a_redis_back_from_an_old_snapshot_is_not_believed(game, redis_server):
    game.redis.save()
    game.play()

    redis_server.kill()
    redis_server.start()

    assert "DB loaded from disk" in redis_server.output()
    game.wait_for_refill()


def test_a_redis_that_begins_to_evict_is_not_used_until_it_stops(game, server):
    game.redis.config_set("maxmemory", "100mb", "maxmemory-policy", "allkeys-lru")
    wait_until(lambda: "allkeys-lru" in server.output(), "the server says why")
    for name in game.redis.scan_iter(_type="zset"):
        game.redis.delete(name)

    game.play()
    game.assert_right_or_unavailable()

    game.redis.config_set("maxmemory-policy", "noeviction")
    game.wait_for_refill()


def test_a_redis_that_may_evict_stops_start_up(rostrum, tmp_path):
    policy = ("--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru")
    with servers.redis(tmp_path, *policy) as evicting:
        result = rostrum("serve", "--port", servers.free_port(), REDIS_URL=evicting.url)

    assert result.returncode != 0
    assert "maxmemory-policy" in result.stderr


def test_a_server_starts_and_takes_writes_without_its_redis(redis_server, start_server, connect):
    redis_server.stop()

    with redis.Redis.from_url(redis_server.url) as client:
        game = Game(connect(start_server(REDIS_URL=redis_server.url)), client)
        game.assert_right_or_unavailable()

        redis_server.start()
        game.wait_for_refill()
