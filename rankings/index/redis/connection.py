"""A client for one Redis, Sentinel or a cluster, which lets each node fail on its own."""

import time
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.exceptions import RedisClusterException
from redis.retry import Retry
from redis.sentinel import MasterNotFoundError, Sentinel

from rankings.core.refusals import CannotAnswer
from rankings.index.redis.address import parse_address

TIMEOUT_SECONDS = 1.0
# After a time-out, requests leave that node alone for this long rather than each wait in turn.
BREAKER_SECONDS = 2.0

_ERRORS = (redis.RedisError, RedisClusterException)
# A key that the command touches, and the command.
Command = tuple[str, Sequence[bytes | str | int]]


class Connection:
    """Has a circuit breaker for each node. Only a `probing` caller gets past an open one."""

    def __init__(self, url: str, *, replica: bool = False) -> None:
        self.address = parse_address(url)
        self.is_cluster = self.address.kind == "cluster"
        # How often a connection that was open has had to be made again.
        self.reconnections = 0
        self._is_replica = replica
        self._once_open: weakref.WeakSet[Any] = weakref.WeakSet()
        self._open_until: dict[str, float] = {}

    @cached_property
    def _client(self) -> Any:
        address = self.address
        # Left to itself, redis-py spends four seconds retrying a dead server.
        prompt: dict[str, Any] = {
            "socket_timeout": TIMEOUT_SECONDS,
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "retry": Retry(NoBackoff(), 1 if self.is_cluster else 0),
            "protocol": 2,
        }
        options: dict[str, Any] = (
            prompt | address.options | {"redis_connect_func": self._on_connect}
        )
        if address.kind == "sentinel":
            sentinels: Any = Sentinel(
                address.hosts, sentinel_kwargs=prompt | address.sentinel_options, **options
            )
            client_for = sentinels.slave_for if self._is_replica else sentinels.master_for
            return client_for(address.service)
        if self.is_cluster:
            options.pop("db", None)
            nodes = [ClusterNode(*host) for host in address.hosts]  # type: ignore[no-untyped-call]
            return RedisCluster(startup_nodes=nodes, require_full_coverage=False, **options)
        return redis.Redis(*address.hosts[0], **options)

    def _on_connect(self, link: Any) -> None:
        if not self.is_cluster:
            link.on_connect()
        self.reconnections += link in self._once_open
        self._once_open.add(link)

    @contextmanager
    def client(self) -> Iterator[Any]:
        """redis-py's own client, whose errors become CannotAnswer."""
        try:
            yield self._client
        except _ERRORS as error:
            raise failure(error) from error

    def send(self, commands: Sequence[Command], *, probing: bool = False) -> list[Any]:
        """Each command's reply, or the exception in its place. It takes one round trip."""
        try:
            if self.is_cluster:
                return self._send_to_cluster(commands, probing)
            return self._send_to("", commands, probing)
        except _ERRORS as error:
            return [error] * len(commands)

    def _send_to(self, node: str, commands: Sequence[Command], probing: bool) -> list[Any]:
        if self._open_until and not probing and time.monotonic() < self._open_until.get(node, 0):
            return [redis.TimeoutError("it has just timed out")] * len(commands)
        try:
            replies = self._execute(commands)
        except _ERRORS as error:
            replies = [error] * len(commands)
        is_silent = isinstance(replies[0], redis.TimeoutError | MasterNotFoundError)
        # Each failure in a cluster has redis-py pause, and ask the others about the slots.
        if is_silent or (node and isinstance(replies[0], redis.ConnectionError)):
            self._open_until[node] = time.monotonic() + BREAKER_SECONDS
        elif self._open_until:
            self._open_until.pop(node, None)
        return replies

    def _execute(self, commands: Sequence[Command]) -> list[Any]:
        if len(commands) == 1:
            return [self._client.execute_command(*commands[0][1])]
        pipeline = self._client.pipeline(transaction=False)
        for _, command in commands:
            pipeline.execute_command(*command)
        return list(pipeline.execute(raise_on_error=False))

    def _send_to_cluster(self, commands: Sequence[Command], probing: bool) -> list[Any]:
        """All nodes at once while they answer, and one by one after that has failed."""
        if not self._open_until:
            with suppress(*_ERRORS):
                replies = self._execute(commands)
                lost = redis.ConnectionError | redis.TimeoutError
                if not any(isinstance(reply, lost) for reply in replies):
                    return replies
        by_node = defaultdict(list)
        for number, (key, _) in enumerate(commands):
            by_node[self._node_of(key)].append(number)
        found: dict[int, Any] = {}
        for node, numbers in by_node.items():
            replies = self._send_to(node, [commands[number] for number in numbers], probing)
            found.update(zip(numbers, replies, strict=True))
        for node, until in list(self._open_until.items()):
            # A node whose replica has taken its slots is never sent anything again.
            if until < time.monotonic() - BREAKER_SECONDS:
                self._open_until.pop(node, None)
        return [found[number] for number in range(len(commands))]

    def _node_of(self, key: str) -> str:
        try:
            return str(self._client.get_node_from_key(key).name)
        except RedisClusterException:
            return "none"

    def follow_failover(self) -> None:
        """Asks the Sentinels, since an old primary that is still up goes on answering."""
        if self.address.kind == "sentinel":
            with self.client() as server:
                server.connection_pool.get_master_address()

    def eviction_policies(self) -> set[str]:
        """Those that the primaries report. One that is down, or will not say, is left out."""
        with self.client() as server:
            primaries = server.get_primaries() if self.is_cluster else []
            answering = [each for each in primaries if each.name not in self._open_until]
            nodes = map(server.get_redis_connection, answering) if primaries else [server]
        policies = set()
        for node in nodes:
            with suppress(*_ERRORS, KeyError):
                policies.add(node.info("memory")["maxmemory_policy"])
        return policies


def failure(error: Exception) -> CannotAnswer:
    return CannotAnswer(f"Redis cannot answer: {error}")
