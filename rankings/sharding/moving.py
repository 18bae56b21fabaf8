"""Moves each player's rows to the partition where Spider will look for them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing

from django.db.backends.base.base import BaseDatabaseWrapper
from MySQLdb.cursors import SSCursor

from rankings.core.progress import Progress
from rankings.sharding import tables
from rankings.sharding.shards import Partition, query

_PLAYERS_IN_A_CHUNK = 2000
_ROWS_IN_AN_INSERT = 2000
_SORTER = "sharding_sorter"


def move_players(
    node: BaseDatabaseWrapper,
    sources: Sequence[Partition],
    targets: Sequence[Partition],
    progress: Progress,
) -> int:
    """Counts the rows moved. Nothing else may be using the database."""
    with ExitStack() as cleanup:
        databases = {
            each: cleanup.enter_context(closing(each.connect(binary_prefix=True)))
            for each in {*sources, *targets}
        }
        query(
            node,
            f"CREATE OR REPLACE TABLE {_SORTER} (user_id VARBINARY(256)) ENGINE=MEMORY"
            f" PARTITION BY KEY (user_id) PARTITIONS {len(targets)}",
        )
        cleanup.callback(query, node, f"DROP TABLE {_SORTER}")
        present = tables.definitions(databases[targets[0]])
        work = [
            (source, table) for source in sources for table in tables.SHARDED if table in present
        ]
        total = sum(_count_players(databases[source], table) for source, table in work)
        done = moved = 0
        for source, table in work:
            for user_ids in _players_in(databases[source], table):
                for target, theirs in zip(
                    targets, _sort(node, user_ids, len(targets)), strict=True
                ):
                    if theirs and target != source:
                        moved += _move(table, theirs, databases[source], databases[target])
                done += len(user_ids)
                progress(min(done, total), total)
        return moved


def _count_players(database: BaseDatabaseWrapper, table: str) -> int:
    return int(query(database, f"SELECT COUNT(DISTINCT user_id) FROM {table}")[0][0])


def _players_in(database: BaseDatabaseWrapper, table: str) -> Iterator[list[bytes]]:
    select = f"SELECT DISTINCT user_id FROM {table} WHERE user_id > %s ORDER BY user_id LIMIT %s"
    last = b""
    while rows := query(database, select, [last, _PLAYERS_IN_A_CHUNK]):
        yield [user_id for (user_id,) in rows]
        last = rows[-1][0]


def _sort(node: BaseDatabaseWrapper, user_ids: list[bytes], partitions: int) -> list[list[bytes]]:
    """The ids of each partition. A table that is partitioned in the same way knows the hash."""
    query(node, f"DELETE FROM {_SORTER}")
    query(node, f"INSERT INTO {_SORTER} VALUES {','.join(['(%s)'] * len(user_ids))}", user_ids)
    return [
        [user_id for (user_id,) in query(node, f"SELECT user_id FROM {_SORTER} PARTITION (p{n})")]
        for n in range(partitions)
    ]


def _move(
    table: str, user_ids: list[bytes], source: BaseDatabaseWrapper, target: BaseDatabaseWrapper
) -> int:
    """Copies, and only then deletes. The rows are streamed, as one player may have millions."""
    moved = 0
    with source.wrap_database_errors, source.connection.cursor(SSCursor) as reader:
        reader.execute(f"SELECT * FROM {table} WHERE user_id IN %s", [user_ids])
        replace = f"REPLACE INTO {table} VALUES ({','.join(['%s'] * len(reader.description))})"
        while rows := reader.fetchmany(_ROWS_IN_AN_INSERT):
            with target.cursor() as writer:
                writer.executemany(replace, rows)
            moved += len(rows)
    query(source, f"DELETE FROM {table} WHERE user_id IN %s", [user_ids])
    return moved
