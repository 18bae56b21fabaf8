"""Django's cache, on every kind of Redis and on none."""

import pytest
from django.core.cache import cache

from leaderboard_site import cache as redis_cache
from rankings.index.redis.namespace import Identity
from rankings.tokens.limits import RateLimit
from tests import servers
from tests.servers import topologies

pytestmark = pytest.mark.usefixtures("site")


def test_it_keeps_what_it_is_given_until_it_is_cleared():
    cache.set("page", {"rows": [1]}, 60)
    assert not cache.add("page", "another", 60)
    assert cache.get_many(["page", "other"]) == {"page": {"rows": [1]}}
    cache.clear()
    assert cache.get("page") is None


@pytest.mark.stack("mysql")
def test_another_database_shares_no_entry_and_clears_only_its_own(redis_client, monkeypatch):
    cache.set("page", "ours", 60)
    redis_client.set("ranks", "kept")
    with monkeypatch.context() as patch:
        patch.setattr(redis_cache, "identity", lambda: Identity("same", "a copy"))
        patch.setattr(redis_cache, "_key_prefix", redis_cache._key_prefix.__wrapped__)
        assert cache.get("page") is None
        cache.clear()
    assert (cache.get("page"), redis_client.get("ranks")) == ("ours", b"kept")


@pytest.mark.stack("mysql")
@pytest.mark.parametrize(
    "url", ["redis://{}/0", "redis+cluster://{}", "redis+sentinel://{}/primary/0"]
)
def test_a_redis_that_is_away_is_a_miss(settings, url):
    settings.REDIS_URL = url.format(f"{servers.HOST}:{servers.free_port()}")
    # Changing this setting makes Django connect afresh.
    settings.CACHES = dict(settings.CACHES)
    assert cache.get_or_set("page", "made afresh", 60) == "made afresh"
    assert cache.get("page") is None


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("start", [topologies.sentinels, topologies.cluster])
def test_it_works_with_sentinels_and_in_a_cluster(settings, tmp_path, start):
    with start(tmp_path) as topology:
        settings.REDIS_URL, settings.CACHES = topology.url, dict(settings.CACHES)
        test_it_keeps_what_it_is_given_until_it_is_cleared()
        # Two limits of one label share a count only through Redis.
        uses = [(name, 1) for name in "abcdef"]
        assert not any(RateLimit("shared", seconds=60).take(uses, most=1))
        assert all(RateLimit("shared", seconds=60).take(uses, most=1))
