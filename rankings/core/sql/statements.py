"""Builds statements. Values always travel as parameters, never as part of a statement's text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar, cast

import msgspec
from django.db import connection

from rankings.core.sql.dialect import MYSQL, ORDERED_JOIN, SHARDED, is_mariadb

K = TypeVar("K")
Value = int | str | bytes | None
Rows = Sequence[tuple[Any, ...]]
# Below MySQL's default packet, for the widest rows.
_ROWS_IN_ONE_INSERT = 1000
# Past some thousands, the planners stop following each key, and scan by its first column alone.
_KEYS_IN_ONE_SELECT = 1000


class Statement(NamedTuple):
    text: str
    values: Sequence[Value] = ()


class ForEachRow(Statement):
    """On SQLite, a statement whose `values` are rows, for each of which it is run."""


BEGIN = Statement("BEGIN" if MYSQL else "BEGIN IMMEDIATE")
COMMIT = Statement("COMMIT")
ROLLBACK = Statement("ROLLBACK")
_ALWAYS = Statement("TRUE")


@lru_cache(256)
def marks(count: int) -> str:
    """The placeholders after IN. With no values it matches nothing."""
    return f"({','.join(['%s'] * count) or 'NULL'})"


def union(selects: Sequence[Statement]) -> Statement:
    """One statement for the rows of all these. Only MySQL's dialect has reason to give several."""
    if len(selects) == 1:
        return selects[0]
    text = " UNION ALL ".join([f"({each.text})" for each in selects])
    return Statement(text, [value for each in selects for value in each.values])


def by_partition(select: str, keys: list[K], user_id: Callable[[K], bytes]) -> list[list[K]]:
    """The keys in groups, for a `union` in which no shard is asked for another's players."""
    if not (SHARDED and keys):
        return [keys]
    return cast(list[list[K]], cast(Any, connection).by_partition(select, keys, user_id))


def select_by_key(
    select: str, key: Sequence[str], wanted: Iterable[Sequence[Value]], where: Statement = _ALWAYS
) -> Statement:
    """`select`, narrowed to the rows whose composite key is one of `wanted`: integers and ids.

    The keys are constants in the statement, so a sharded database asks only the shards with them.
    """
    keys = list({tuple([v.encode() if isinstance(v, str) else v for v in each]) for each in wanted})
    groups = [keys]
    if "user_id" in key:
        groups = by_partition(select, keys, itemgetter(key.index("user_id")))
    return union([each for group in groups for each in _narrowed(select, key, group, where)])


def _narrowed(select: str, key: Sequence[str], keys: Rows, where: Statement) -> list[Statement]:
    columns = dict(zip(key, map(set, zip(*keys, strict=True)), strict=True))
    if sum(len(values) > 1 for values in columns.values()) <= 1:
        among = " AND ".join([f"{name} IN {marks(len(each))}" for name, each in columns.items()])
        values = [*chain(*columns.values()), *where.values]
        return [Statement(f"{select} WHERE {among} AND {where.text}", values)]
    if not MYSQL:
        return [_by_json_list(select, key, keys, where)]
    parts = [keys[n : n + _KEYS_IN_ONE_SELECT] for n in range(0, len(keys), _KEYS_IN_ONE_SELECT)]
    return [_by_row_values(select, key, part, where) for part in parts]


def _by_row_values(select: str, key: Sequence[str], keys: Rows, where: Statement) -> Statement:
    rows = ",".join([marks(len(key))] * len(keys))
    text = f"{select} WHERE ({','.join(key)}) IN ({rows}) AND {where.text}"
    return Statement(text, [*chain(*keys), *where.values])


def _by_json_list(select: str, key: Sequence[str], keys: Rows, where: Statement) -> Statement:
    """SQLite would scan the table for a list of row values, and takes only so many parameters."""
    columns, _, table = select.partition(" FROM ")
    conditions = []
    for n, (name, example) in enumerate(zip(key, keys[0], strict=True)):
        value = f"json_extract(wanted.value, '$[{n}]')"
        conditions.append(f"{name} = {value if type(example) is int else f'CAST({value} AS BLOB)'}")
    listed = [[each.decode() if isinstance(each, bytes) else each for each in row] for row in keys]
    return Statement(
        f"{columns} FROM (SELECT value FROM json_each(%s)) wanted {ORDERED_JOIN} {table}"
        f" WHERE {' AND '.join(conditions)} AND {where.text}",
        [msgspec.json.encode(listed).decode(), *where.values],
    )


def insert(
    table: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Value]],
    *,
    replacing_by: int = 0,
    adding: bool = False,
    keeping_existing: bool = False,
) -> Iterator[Statement]:
    """The statements that insert these rows.

    With `replacing_by`, that many leading columns are a key, whose row may be updated. With
    `adding` too, the other values are added to the row's.
    With `keeping_existing`, a row whose key is taken is left out.
    """
    if not rows:
        return
    beginning, ending = _insert_around(table, tuple(columns), replacing_by, adding)
    if keeping_existing:
        beginning = beginning.replace("INTO", "IGNORE INTO" if MYSQL else "OR IGNORE INTO", 1)
    row = marks(len(columns))
    if not MYSQL:
        # For a statement of many rows, SQLite would copy each page that it changes to a file.
        yield ForEachRow(f"{beginning}{row}{ending}", cast(Any, rows))
        return
    for start in range(0, len(rows), _ROWS_IN_ONE_INSERT):
        part = rows[start : start + _ROWS_IN_ONE_INSERT]
        yield Statement(f"{beginning}{','.join([row] * len(part))}{ending}", list(chain(*part)))


@cache
def _insert_around(
    table: str, columns: tuple[str, ...], replacing_by: int, adding: bool
) -> tuple[str, str]:
    ending = ""
    key, rest = columns[:replacing_by], columns[replacing_by:]
    settings = {c: f"{c}={c}+" if adding else f"{c}=" for c in rest}
    if key and MYSQL:
        ending = " ON DUPLICATE KEY UPDATE " + ",".join([f"{settings[c]}VALUES({c})" for c in rest])
    elif key:
        updates = ",".join([f"{settings[c]}excluded.{c}" for c in rest])
        ending = f" ON CONFLICT ({','.join(key)}) DO UPDATE SET {updates}"
    return f"INSERT INTO {table} ({','.join(columns)}) VALUES ", ending


def time_capped(select: Statement, seconds: float | None) -> Statement:
    """The SELECT, made to fail after this long, so that it cannot wait for a lock any longer."""
    # Spider cannot stop what it has sent to a shard.
    if not MYSQL or SHARDED or seconds is None:
        return select
    if is_mariadb():
        text = f"SET STATEMENT max_statement_time={seconds:.3f} FOR {select.text}"
    else:
        hint = f"SELECT /*+ MAX_EXECUTION_TIME({seconds * 1000:.0f}) */"
        text = select.text.replace("SELECT", hint, 1)
    return Statement(text, select.values)
