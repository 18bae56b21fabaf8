"""The shards of a Redis, and running the scripts in `lua/` on them.

A shard is the keys under one hash tag, which a script can use together. It follows the journal from
a position of its own. One server is one shard; a cluster has 256, spread evenly over its slots.
"""

import threading
from binascii import crc_hqx
from collections.abc import Sequence
from functools import cache
from hashlib import sha1
from importlib.resources import files
from itertools import count
from typing import Any

from redis.exceptions import NoScriptError

from rankings.core.refusals import CannotAnswer
from rankings.index.redis.connection import Connection, failure
from rankings.index.redis.layout import BANDS, Partition
from rankings.index.redis.namespace import Identity, identity

_SLOTS = 16384
# In place of the id of an entry that a shard lacks: it may lack any, as after a failover.
_UNKNOWN_ENTRIES = -1

Argument = bytes | str | int
Call = tuple[Partition, Sequence[Argument]]
Reply = list[Any] | CannotAnswer


class Declined(CannotAnswer):
    """The script ran, and said why it has no answer. Any other CannotAnswer is a failure."""


class Script:
    """These files of `lua/`, end to end, after the prelude."""

    def __init__(self, *names: str) -> None:
        folder = files(__package__) / "lua"
        self.source = b"".join(
            (folder / f"{each}.lua").read_bytes() for each in ("prelude", *names)
        )
        self.digest = sha1(self.source, usedforsecurity=False).hexdigest().encode()


class Shards:
    """Also remembers what this process failed to deliver, and tells each shard at the next call."""

    def __init__(self, connection: Connection, replica: Connection | None) -> None:
        self.connection, self.replica = connection, replica
        self.numbers = range(BANDS if connection.is_cluster else 1)
        # Whether scripts may not call INFO, and so cannot see a failover by themselves.
        self.is_info_barred = False
        self._identity: Identity | None = None
        self._keys: list[str] = []
        self._lock = threading.Lock()
        self._lacking: dict[int, int] = {}
        self._reconnections = 0

    @property
    def identity(self) -> Identity:
        return self._identity or self.identify()

    def identify(self) -> Identity:
        """Asks the database afresh which keys are its own."""
        if (found := identity()) != self._identity:
            tags = _tags() if self.connection.is_cluster else [0] * BANDS
            self._keys = [f"rostrum:{found.namespace}:{{{tag}}}" for tag in tags]
            self._identity = found
        return found

    def number_of(self, partition: Partition) -> int:
        return partition.band if self.connection.is_cluster else 0

    def key_of(self, partition: Partition) -> str:
        """The key of a partition's metadata, or of the shard's for one with no name."""
        _ = self.identity
        shard = self._keys[partition.band]
        return f"{shard}:{partition.name}" if partition.name else shard

    def stored_partitions(self) -> list[Partition]:
        """Every partition that has metadata. It scans all keys."""
        with self.connection.client() as server:
            keys = server.scan_iter(f"rostrum:{self.identity.namespace}:*.*", 5000)
            parts = {tuple(key.decode().rsplit(":", 2)) for key in keys if key.count(b":") == 4}
        return [Partition(self._keys.index(key), ":".join(name)) for key, *name in parts]

    def note_undelivered(self, number: int, entry_id: int) -> None:
        with self._lock:
            known = self._lacking.get(number, 0)
            is_unknown = _UNKNOWN_ENTRIES in (known, entry_id)
            self._lacking[number] = _UNKNOWN_ENTRIES if is_unknown else max(known, entry_id)

    @property
    def lacks_entries(self) -> bool:
        return bool(self._lacking)

    def run_all(self, script: Script, calls: Sequence[Call]) -> list[list[Any]]:
        """Raises unless every call is answered."""
        answers = []
        for reply in self.run(script, calls, probing=True):
            if isinstance(reply, CannotAnswer):
                raise reply
            answers.append(reply)
        return answers

    def run(
        self, script: Script, calls: Sequence[Call], *, replica: bool = False, probing: bool = False
    ) -> list[Reply]:
        """Each call's reply, in one round trip. Every script is safe to run twice."""
        if not calls:
            return []
        lacking = {} if replica else self._lacking.copy()
        connection = (replica and self.replica) or self.connection
        replies = self._send(connection, script, calls, lacking, probing)
        if self._reconnections != self.connection.reconnections:
            self._reconnections = self.connection.reconnections
            if self.is_info_barred:
                for number in self.numbers:
                    self.note_undelivered(number, _UNKNOWN_ENTRIES)
                return self.run(script, calls, replica=replica, probing=probing)
        for (partition, _), reply in zip(calls, replies, strict=True) if lacking else ():
            number = self.number_of(partition)
            with self._lock:
                is_told = not isinstance(reply, Exception) and number in lacking
                if is_told and self._lacking.get(number) == lacking[number]:
                    del self._lacking[number]
        return [reply if isinstance(reply, list) else _refusal(reply) for reply in replies]

    def _send(
        self,
        connection: Connection,
        script: Script,
        calls: Sequence[Call],
        lacking: dict[int, int],
        probing: bool,
    ) -> list[Any]:
        owner, commands = self.identity.owner, []
        for partition, arguments in calls:
            shard, lacks = self._keys[partition.band], lacking.get(self.number_of(partition), 0)
            head = "EVALSHA", script.digest, 1, shard, owner, lacks, partition.name
            commands.append((shard, (*head, *arguments)))
        replies = connection.send(commands, probing=probing)
        # A server learns a script by running it, and a cluster has many servers.
        if unknown := [n for n, reply in enumerate(replies) if isinstance(reply, NoScriptError)]:
            whole = [
                (commands[n][0], ("EVAL", script.source, *commands[n][1][2:])) for n in unknown
            ]
            for number, reply in zip(unknown, connection.send(whole, probing=probing), strict=True):
                replies[number] = reply
        return replies


def shard(number: int) -> Partition:
    """What a call that is about a shard itself is addressed to."""
    return Partition(number, "")


def _refusal(reply: bytes | Exception) -> CannotAnswer:
    return Declined(reply.decode()) if isinstance(reply, bytes) else failure(reply)


@cache
def _tags() -> list[int]:
    """A hash tag in each band of slots. Nodes hold ranges of slots, so each gets its share."""
    tags: dict[int, int] = {}
    numbers = count()
    while len(tags) < BANDS:
        tag = next(numbers)
        tags.setdefault(crc_hqx(b"%d" % tag, 0) % _SLOTS * BANDS // _SLOTS, tag)
    return [tags[band] for band in range(BANDS)]
