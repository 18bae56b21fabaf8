"""One partition of a season: the nodes of a tree, and a record of each standing.

A write changes records, leaves and counts in one batch, on condition that the root is as it was
read. A read takes several statements, and starts again if the stamps show a write between them.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from rankings.core import sort_keys
from rankings.core.refusals import CannotAnswer
from rankings.index.cassandra.connection import Connection
from rankings.index.cassandra.node_cache import NodeCache
from rankings.index.cassandra.tree import ROOT, Link, Node, Tree, new_node

T = TypeVar("T")

# Keeps a batch far below the 16 MiB that Cassandra takes.
RECORDS_IN_A_BATCH = 500
_ATTEMPTS = 30

_encode = msgspec.msgpack.encode
_decode_node = msgspec.msgpack.Decoder(Node).decode


class Record(NamedTuple):
    """What is held of a standing. One that is not ranked keeps its revision, and no member."""

    revision: int = 0
    member: bytes = b""


_decode_record = msgspec.msgpack.Decoder(Record).decode


class Lost(CannotAnswer):
    """The partition has been freed, or lacks rows."""


class _Changed(Exception):
    """Somebody has written to the partition since its root was read."""


def ranking_prefix(country: str) -> bytes:
    """The tree has each member behind the prefix of everyone, and again behind their country's."""
    return country.encode().ljust(2, b"\0")


def tree_keys(member: bytes) -> list[bytes]:
    countries = {"", sort_keys.country_of(member)} if member else ()
    return [ranking_prefix(country) + member for country in countries]


class Partition:
    """For one thread and one task. It keeps to the state that it first saw, while it can."""

    def __init__(self, connection: Connection, cache: NodeCache, name: str) -> None:
        self._connection, self._cache, self._name = connection, cache, name
        # All of one state of the partition. None stands for a row that is not there.
        self._rows: dict[bytes, bytes | None] = {}
        self._nodes: dict[int, Node] = {}
        # The rows that the work in hand has had to fetch.
        self._needed: set[bytes] = set()
        self._is_writing = False

    def create(self) -> None:
        self._connection.swap(self._name, ROOT, None, _encode(new_node([], [])))

    def start_from(self, root: bytes) -> None:
        """Spares it reading the root, which its caller just has."""
        self._rows, self._nodes = {ROOT: root}, {}

    def at_one_instant(self, work: Callable[[], T]) -> T:
        """Runs `work`, which may use `tree` and `records`, until all that it read is of one state.

        Each new attempt fetches in one statement all that the last needed, so it gets further.
        """
        self._needed = set()
        for _ in range(_ATTEMPTS):
            try:
                return work()
            except _Changed:
                root = self._rows[ROOT]
                self._rows, self._nodes = {}, {}
                self._fetch(self._needed)
                is_at_rest = self._rows[ROOT] == root
        if is_at_rest:
            raise Lost("Cassandra has lost rows of this season")
        raise CannotAnswer("the partition keeps changing")

    def tree(self) -> Tree:
        self._fetch([ROOT])
        return Tree(self._decoded(self._rows[ROOT], _decode_node), self._load)

    def records(self, digests: Collection[bytes]) -> dict[bytes, Record]:
        """A standing that was never there has an empty one."""
        self._fetch([b"s" + digest for digest in digests])
        rows = ((digest, self._rows[b"s" + digest]) for digest in digests)
        return {d: self._decoded(row, _decode_record) if row else Record() for d, row in rows}

    def apply(self, records: Mapping[bytes, Record]) -> None:
        """Takes those that are newer than what it has, so repeats and reordering do no harm."""
        items = list(records.items())
        # A record has no stamp to show that it is as new as the root, so it is read serially.
        self._rows = {key: row for key, row in self._rows.items() if key == ROOT}
        self._is_writing = True
        for start in range(0, len(items), RECORDS_IN_A_BATCH):
            batch = dict(items[start : start + RECORDS_IN_A_BATCH])
            self.at_one_instant(lambda: self._write(batch))  # noqa: B023

    def _write(self, records: Mapping[bytes, Record]) -> None:
        held = self.records(records)
        newer = {d: each for d, each in records.items() if each.revision > held[d].revision}
        if not newer:
            return
        before = {key for digest in newer for key in tree_keys(held[digest].member)}
        after = {key for each in newer.values() for key in tree_keys(each.member)}
        nodes = self.tree().edit(before - after, after - before)
        rows = {key: _encode(node) if node else None for key, node in nodes.items()}
        rows |= {b"s" + digest: _encode(each) for digest, each in newer.items()}
        root = rows.pop(ROOT)
        if not self._connection.swap(self._name, ROOT, self._rows[ROOT], root, rows):
            raise _Changed
        self._rows, self._nodes = {ROOT: root}, {}
        for key, node in nodes.items():
            if node and (row := rows.get(key)):
                self._cache.put(node.stamp, row)

    def _load(self, links: Sequence[Link]) -> list[Node]:
        new = [link for link in links if link.stamp not in self._nodes]
        cached = {link.id: self._cache.get(link.stamp) for link in new}
        self._fetch([key for key, row in cached.items() if not row], stamped=True)
        for link in new:
            if not (row := cached[link.id] or self._rows[link.id]):
                raise _Changed
            node = self._decoded(row, _decode_node)
            if (node.stamp, node.count) != (link.stamp, link.count):
                raise _Changed
            self._nodes[link.stamp] = node
            self._cache.put(link.stamp, row)
        return [self._nodes[link.stamp] for link in links]

    def _fetch(self, keys: Collection[bytes], *, stamped: bool = False) -> None:
        """The root comes too, as proof of the state, unless the rows' own stamps will show it."""
        self._needed.update(keys)
        missing = {key for key in keys if key not in self._rows}
        if not missing and ROOT in self._rows:
            return
        wanted = missing if stamped else missing | {ROOT}
        found = self._connection.read(self._name, wanted, serial=self._is_writing and not stamped)
        if not stamped:
            if ROOT not in found:
                raise Lost("Cassandra does not have this season")
            if self._rows.setdefault(ROOT, found[ROOT]) != found[ROOT]:
                raise _Changed
        self._rows |= {key: found.get(key) for key in missing}

    @staticmethod
    def _decoded(row: bytes | None, decode: Callable[[bytes], T]) -> T:
        try:
            return decode(row or b"")
        except msgspec.DecodeError as error:
            raise Lost("Cassandra has a damaged row of this season") from error
