"""Reads and writes a season's table, in all its partitions at once."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from rankings.core.sort_keys import tie_bytes
from rankings.index.cassandra.answers import answer
from rankings.index.cassandra.connection import Connection
from rankings.index.cassandra.node_cache import NodeCache
from rankings.index.cassandra.partition import Partition, Record
from rankings.index.cassandra.registry import Table
from rankings.index.cassandra.tree import ROOT
from rankings.index.partitions.layout import Layout
from rankings.index.partitions.rounds import read_in_rounds
from rankings.index.windows import Slice, Update, Window
from seasons.models import Season
from seasons.splits import Split

S = TypeVar("S")
T = TypeVar("T")

_STATEMENTS_IN_FLIGHT = 32


def layout_of(season: Season, table: Table) -> Layout:
    return Layout(season, Split(0, table.size, ()))


def route(layout: Layout, updates: Sequence[Update]) -> dict[int, dict[bytes, Update]]:
    """By the number of its partition and its digest, the newest update of each standing."""
    routed: dict[int, dict[bytes, Update]] = defaultdict(dict)
    for update in updates:
        digest = layout.digest(update.standing_id.encode())
        group = update.group
        own = routed[layout.number_for_group(group) if group else layout.number_for_digest(digest)]
        if own.setdefault(digest, update).revision < update.revision:
            own[digest] = update
    return routed


class Tables:
    """Each method raises Lost for a table that is not whole."""

    def __init__(self, connection: Connection, cache: NodeCache) -> None:
        self._connection, self._cache = connection, cache
        self._threads = ThreadPoolExecutor(_STATEMENTS_IN_FLIGHT, "cassandra")

    def partitions(self, table: Table) -> list[Partition]:
        return [Partition(self._connection, self._cache, name) for name in table.partitions]

    def create(self, table: Table) -> None:
        for partition in self.partitions(table):
            partition.create()

    def free(self, table: Table) -> None:
        for name in table.partitions:
            self._connection.free(name)

    def read(self, season: Season, table: Table, windows: Sequence[Window]) -> list[Slice]:
        layout, partitions = layout_of(season, table), self.partitions(table)
        ties, reading = tie_bytes(season.board), read_in_rounds(season.board, layout, windows)
        if table.size > 1 and not season.board.has_groups:
            # Every partition will be asked, and often the cache has all that lies below its root.
            roots = self._connection.read_each(table.partitions, ROOT)
            for name, partition in zip(table.partitions, partitions, strict=True):
                if name in roots:
                    partition.start_from(roots[name])
        try:
            round_ = next(reading)
            while True:
                slices = self.in_each(round_, lambda n, q: answer(partitions[n], layout, ties, q))
                round_ = reading.send(slices)
        except StopIteration as end:
            return list(end.value)

    def apply(self, season: Season, table: Table, updates: Sequence[Update]) -> None:
        partitions = self.partitions(table)

        def apply(number: int, own: Mapping[bytes, Update]) -> None:
            partitions[number].apply({d: Record(u.revision, u.member) for d, u in own.items()})

        self.in_each(route(layout_of(season, table), updates), apply)

    def in_each(self, shares: Mapping[int, S], work: Callable[[int, S], T]) -> list[T]:
        """Does some partitions' work side by side, and returns once all of it has ended."""
        if len(shares) < 2:
            return [work(*each) for each in shares.items()]
        try:
            futures = [self._threads.submit(work, *each) for each in shares.items()]
        except RuntimeError:
            # The interpreter is exiting, and a server's last requests may still be in hand.
            return [work(*each) for each in shares.items()]
        wait(futures)
        return [future.result() for future in futures]
