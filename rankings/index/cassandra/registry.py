"""The partition that says how far along the journal Cassandra is, and which tables serve."""

import secrets
import time
from collections.abc import Collection
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from rankings.core.refusals import CannotAnswer
from rankings.index import journal, ownership
from rankings.index.cassandra.connection import Changes, Connection
from rankings.index.journal import Position
from seasons.models import Season

PARTITION = "registry"
# A database that has not used the keyspace for this long is taken to be gone.
OWNER_SECONDS = 6
# So is a builder that has not finished a chunk.
BUILDER_SECONDS = 30

_HEAD, _OWNER = b"head", b"owner"
_encode = msgspec.msgpack.encode


class Head(Struct, frozen=True, array_like=True):
    """How far the tables are along the journal."""

    # A table of another era is void. One begins when the journal cannot be followed.
    era: str
    # New whenever a table joins or leaves, which voids the steps that are under way.
    epoch: str
    # Every table has all entries up to this one.
    position: Position
    # None has any after this one. A database that lacks it has been restored, or is another.
    begun: Position
    # The process that is taking a step, if any.
    leader: str = ""


class Table(Struct, frozen=True, array_like=True):
    """One copy of a season. A rebuild makes another."""

    season: str
    id: str
    size: int
    era: str
    made_at: int

    @classmethod
    def new(cls, season: Season, era: str) -> "Table":
        return cls(season.index_name, new_name(), size_of(season), era, int(time.time()))

    @property
    def partitions(self) -> list[str]:
        return [f"{self.season}:{self.id}:{number}" for number in range(self.size)]


class Snapshot(NamedTuple):
    """The head, and by `index_name` the tables of some seasons, at one instant."""

    head: Head | None
    serving: dict[str, Table]
    building: dict[str, Table]


class Taken(CannotAnswer):
    """The keyspace is another database's."""


def size_of(season: Season) -> int:
    """Always by hash, which is exact: `score_ranges` gives only the number of partitions."""
    split = season.board.splits[-1]
    return len(split.score_ranges) + 1 if split.score_ranges else split.partitions


def new_name() -> str:
    return secrets.token_hex(6)


class Registry:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._renew_at = 0.0

    def look(self, names: Collection[str] = ()) -> Snapshot:
        keys = [key(name) for name in names for key in (_serving, _building)]
        rows = self._connection.read(PARTITION, [_HEAD, _OWNER, *keys])
        self._own(rows.pop(_OWNER, None))
        if _HEAD not in rows:
            return Snapshot(None, {}, {})
        head = msgspec.msgpack.decode(rows.pop(_HEAD), type=Head)
        snapshot = Snapshot(head, {}, {})
        for key, row in rows.items():
            table = msgspec.msgpack.decode(row, type=Table)
            if table.era == head.era:
                kind = snapshot.serving if key == _serving(table.season) else snapshot.building
                kind[table.season] = table
        return snapshot

    def _own(self, held: bytes | None) -> None:
        own = ownership.owner().encode()
        if held == own and time.monotonic() < self._renew_at:
            return
        while held in (None, own):
            if self._connection.swap(PARTITION, _OWNER, held, own, None, OWNER_SECONDS):
                self._renew_at = time.monotonic() + OWNER_SECONDS / 3
                return
            held = self._connection.read(PARTITION, [_OWNER]).get(_OWNER)
        raise Taken("Another database uses this keyspace of Cassandra; give each its own")

    def move(self, old: Head | None, new: Head, others: Changes | None = None) -> bool:
        """Says whether the head was still `old`."""
        before = _encode(old) if old else None
        return self._connection.swap(PARTITION, _HEAD, before, _encode(new), others)

    def begin_era(self, old: Head | None) -> None:
        position = journal.settled_head()
        self.move(old, Head(new_name(), new_name(), position, position))

    def add_empty(self, table: Table) -> None:
        """For a season that has no row yet, so that no step can have passed it by."""
        self._connection.swap(PARTITION, _serving(table.season), None, _encode(table))

    def begin_build(self, table: Table, *, taking_over: bool) -> bool:
        """Says whether this builder may go on. Without `taking_over`, it yields to another."""
        key = _building(table.season)
        other = self._connection.read(PARTITION, [key]).get(key) if taking_over else None
        return self._connection.swap(PARTITION, key, other, _encode(table), None, BUILDER_SECONDS)

    def keep_building(self, table: Table) -> None:
        key, row = _building(table.season), _encode(table)
        if not self._connection.swap(PARTITION, key, row, row, None, BUILDER_SECONDS):
            raise CannotAnswer("another rebuild has taken over")

    def end_build(self, table: Table) -> None:
        self._connection.swap(PARTITION, _building(table.season), _encode(table), None)

    def install(self, head: Head, table: Table, position: Position) -> bool:
        """Has a table serve, and takes the head back to its position so that it gets the rest."""
        rewound = Head(head.era, new_name(), position, max(head.begun, journal.head()))
        return self.move(head, rewound, {_serving(table.season): _encode(table)})

    def withdraw(self, table: Table) -> None:
        """Stops a table serving, unless another has taken its place."""
        while (snapshot := self.look([table.season])).serving.get(table.season) == table:
            assert snapshot.head
            moved = replace(snapshot.head, epoch=new_name(), leader="")
            self.move(snapshot.head, moved, {_serving(table.season): None})


def _serving(name: str) -> bytes:
    return f"serving:{name}".encode()


def _building(name: str) -> bytes:
    return f"building:{name}".encode()
