"""The record, in every partition, of which shards the database is laid out on."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.backends.base.base import BaseDatabaseWrapper

from rankings.sharding.shards import Shard, connected, partitions_of, query
from rankings.sharding.tables import SHARDED

TABLE = "sharding_layout"
# Of ids, for one partition: 55 years at 2,500 a second. 2,048 ranges fit in JavaScript's integers.
_RANGE = 2**42


class Layout(NamedTuple):
    # Tells this database's partitions and transactions from another's.
    token: str
    # Their addresses, with spaces between.
    shards: str
    # Partition n takes its ids from range `first_range + n`, which no earlier layout has used.
    first_range: int
    # False while players are being moved.
    ready: bool
    # The address of the shard that holds this record, which tells it from a copy.
    held_by: str


def addresses(shards: Sequence[Shard]) -> str:
    return " ".join(map(str, shards))


def exists(database: BaseDatabaseWrapper) -> bool:
    """Whether this is a partition, or a Spider node's view of them."""
    return bool(query(database, "SHOW TABLES LIKE %s", [TABLE.replace("_", r"\_")]))


def read(database: BaseDatabaseWrapper) -> Layout | None:
    rows = (
        query(database, f"SELECT {','.join(Layout._fields)} FROM {TABLE}")
        if exists(database)
        else []
    )
    return Layout(*rows[0]) if rows else None


def write(database: BaseDatabaseWrapper, layout: Layout) -> None:
    columns = "token CHAR(8) PRIMARY KEY, shards TEXT, first_range INT, ready BOOL, held_by TEXT"
    query(database, f"CREATE TABLE IF NOT EXISTS {TABLE} ({columns}) ENGINE=InnoDB")
    query(database, f"REPLACE INTO {TABLE} VALUES (%s, %s, %s, %s, %s)", layout)


def allot_ids(layout: Layout, shards: Sequence[Shard]) -> None:
    """Moves each partition's counters up into its range, so that no two give out the same id."""
    counters = (
        "SELECT table_name FROM information_schema.tables"
        " WHERE table_schema = DATABASE() AND table_name IN %s AND auto_increment < %s"
    )
    for number, partition in enumerate(partitions_of(shards), layout.first_range):
        with connected(partition) as database:
            for (table,) in query(database, counters, [SHARDED, number * _RANGE]):
                query(database, f"ALTER TABLE {table} AUTO_INCREMENT = {number * _RANGE}")
