"""Lets django-redis use every kind of REDIS_URL, with keys that no other database shares.

Left to itself it has no cluster client, and `cache.clear()` would flush the ranks as well.
"""

from functools import cache
from typing import Any

import redis
from django.conf import settings
from redis.commands import CoreCommands

from rankings.index.redis.connection import Connection
from rankings.index.redis.namespace import identity


@cache
def _key_prefix() -> str:
    # The braces put all the keys in one slot of a cluster, where `get_many` needs them.
    return f"rostrum-cache:{{{'.'.join(identity())}}}:"


def make_key(key: str, _prefix: str, version: int) -> str:
    """Django's KEY_FUNCTION. A copy of the database gets other keys than the original."""
    return f"{_key_prefix()}{version}:{key}"


class _Client(CoreCommands):
    """Goes through the circuit breaker, so that a silent Redis is a quick miss."""

    def __init__(self, url: str) -> None:
        self._connection = Connection(url)

    def execute_command(self, *command: Any, **_options: Any) -> Any:
        (reply,) = self._connection.send([(_key_prefix(), command)])
        if isinstance(reply, Exception):
            raise redis.ConnectionError(str(reply)) from reply
        return reply

    def flushdb(self, *_args: Any, **_options: Any) -> Any:
        with self._connection.client() as client:
            for key in client.scan_iter(f"{_key_prefix()}*"):
                client.delete(key)


_client = cache(_Client)


class ConnectionFactory:
    """django-redis makes one of these for each thread. They all share a client."""

    def __init__(self, _options: dict[str, Any]) -> None:
        pass

    def connect(self, _location: str) -> _Client:
        return _client(settings.REDIS_URL)
