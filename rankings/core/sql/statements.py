"""Builds statements. Values always travel as parameters, never as part of a statement's text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple, cast

import msgspec

from rankings.core.sql.dialect import MYSQL, ORDERED_JOIN, SHARDED, is_mariadb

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


def select_by_key(
    select: str, key: Sequence[str], wanted: Iterable[Sequence[Value]], where: Statement = _ALWAYS
) -> Statement:
    """`select`, narrowed to the rows whose composite key is one of `wanted`: integers and ids.

    The keys are constants in the statement, so a sharded database asks only the shards with them.
    """
    keys = {tuple([v.encode() if isinstance(v, str) else v for v in each]) for each in wanted}
    columns = dict(zip(key, map(set, zip(*keys, strict=True)), strict=True))
    if sum(len(values) > 1 for values in columns.values()) <= 1:
        among = " AND ".join([f"{name} IN {marks(len(each))}" for name, each in columns.items()])
        values = [*chain(*columns.values()), *where.values]
        return Statement(f"{select} WHERE {among} AND {where.text}", values)
    return (_by_row_values if MYSQL else _by_json_list)(select, key, list(keys), where)


def _by_row_values(select: str, key: Sequence[str], keys: Rows, where: Statement) -> Statement:
    start, row = f"{select} WHERE ({','.join(key)}) IN", marks(len(key))
    parts = [keys[n : n + _KEYS_IN_ONE_SELECT] for n in range(0, len(keys), _KEYS_IN_ONE_SELECT)]
    selects = [f"{start} ({','.join([row] * len(part))}) AND {where.text}" for part in parts]
    values = [value for part in parts for value in chain(*part, where.values)]
    return Statement(" UNION ALL ".join(selects), values)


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
