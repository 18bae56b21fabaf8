"""Raw statements for the hot paths, and all that differs between MySQL and SQLite.

The ORM would cost more than the database does here, and cannot send several statements in one
round trip. Values always travel as parameters, never as part of a statement's text.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, lru_cache, wraps
from itertools import chain
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

import msgspec
from django.conf import settings
from django.db import (
    DEFAULT_DB_ALIAS,
    Error,
    IntegrityError,
    InterfaceError,
    OperationalError,
    connection,
    connections,
    transaction,
)
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import DateTimeField, Func

Value = int | str | bytes | None
Rows = Sequence[tuple[Any, ...]]
P = ParamSpec("P")
T = TypeVar("T")
K = TypeVar("K", int, bytes)

_ENGINE = settings.DATABASES["default"]["ENGINE"]
# True of every server that speaks MySQL's protocol.
MYSQL = _ENGINE != "django.db.backends.sqlite3"
SHARDED = _ENGINE == "rankings.sharding"
TIDB = _ENGINE == "leaderboard_site.tidb"
# SQLite has no row locks: BEGIN IMMEDIATE has locked the whole file.
FOR_UPDATE = " FOR UPDATE" if MYSQL else ""
# MariaDB rejects FOR SHARE; MySQL takes both spellings. TiDB has only exclusive locks.
FOR_SHARE = " LOCK IN SHARE MODE" if MYSQL and not TIDB else FOR_UPDATE
# Keeps the tables in the order written, where the planner's guess would scan the wrong one.
ORDERED_JOIN = "STRAIGHT_JOIN" if MYSQL else "CROSS JOIN"
# The server's clock, which every process sees alike. NOW() would follow the session's time zone.
UTC_NOW = Func(6, function="UTC_TIMESTAMP", output_field=DateTimeField())

OUTAGES = (OperationalError, InterfaceError)
# Below MySQL's default packet, for the widest rows.
_ROWS_IN_ONE_INSERT = 1000
# Past some thousands, the planners stop following each key, and scan by its first column alone.
_KEYS_IN_ONE_SELECT = 1000
_DUPLICATE_KEY = 1062
# A deadlock. On TiDB, also a commit that met a conflict, or that a migration overtook.
_ROLLED_BACK = (1213, 8022, 8028, 9007)
_CONNECTION_LOST = (1053, 1927, 2006, 2013, 4031, 1158, 1159, 1160, 1161, 12701)
# No server sees a deadlock that spans shards, so they all wait only briefly for a lock.
_LOCK_WAIT_OVER = (1205,) if SHARDED else ()
_TIME_CAP_REACHED = (1969, 3024, *_LOCK_WAIT_OVER)


class Statement(NamedTuple):
    text: str
    values: Sequence[Value] = ()


class _ForEachRow(Statement):
    """On SQLite, a statement whose `values` are rows, for each of which it is run."""


BEGIN = Statement("BEGIN" if MYSQL else "BEGIN IMMEDIATE")
COMMIT = Statement("COMMIT")
_ROLLBACK = Statement("ROLLBACK")
_ALWAYS = Statement("TRUE")

# A frozen server must not keep its locks. MariaDB ends an idle transaction by a setting that each
# connection starts with. MySQL can only end an idle connection, so that limit is set at each BEGIN.
_LIMIT_IDLE_CONNECTION = Statement("SET wait_timeout=5")
_ALLOW_IDLE_CONNECTION = Statement("SET wait_timeout=DEFAULT")
_ALLOW_IDLE_TRANSACTION = Statement(
    "SET @idle_limit=COALESCE(@idle_limit, @@idle_transaction_timeout), idle_transaction_timeout=0"
)
_LIMIT_IDLE_TRANSACTION = Statement("SET idle_transaction_timeout=CAST(@idle_limit AS SIGNED)")


@cache
def _is_mariadb() -> bool:
    return MYSQL and bool(connection.mysql_is_mariadb)  # type: ignore[attr-defined]


def run(*statements: Statement) -> list[Rows]:
    """Each statement's rows, in one round trip. An INSERT gives one row: the id that it made."""
    if not MYSQL:
        return _run_on_sqlite(statements)
    if SHARDED:
        return _run_on_shards(statements)
    if _is_mariadb():
        return _run_on_mysql(statements)
    before = [_LIMIT_IDLE_CONNECTION] if statements[0] is BEGIN else []
    after = [_ALLOW_IDLE_CONNECTION] if statements[-1] in (COMMIT, _ROLLBACK) else []
    return _run_on_mysql([*before, *statements, *after])[len(before) :][: len(statements)]


def fetch(text: str, values: Sequence[Value] = ()) -> Rows:
    return run(Statement(text, values))[0]


def _connected() -> BaseDatabaseWrapper:
    """This thread's connection. We use its driver, as Django's cursor costs more than a look-up."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    return database


def _run_on_sqlite(statements: Sequence[Statement]) -> list[Rows]:
    database = _connected()
    driver = database.connection
    results: list[Rows] = []
    with database.wrap_database_errors:
        for statement in statements:
            text, values = statement.text.replace("%s", "?"), statement.values
            if type(statement) is not _ForEachRow:
                cursor = driver.execute(text, values)
            elif driver.in_transaction:
                cursor = driver.executemany(text, values)
            else:
                # Or each row would be a commit.
                with driver:
                    cursor = driver.execute(BEGIN.text).executemany(text, values)
            results.append(cursor.fetchall() if cursor.description else [(cursor.lastrowid,)])
    return results


def _run_on_shards(statements: Sequence[Statement]) -> list[Rows]:
    """The backend begins and ends each transaction, as it has to be an XA transaction."""
    database: Any = _connected()
    results: list[Rows] = []
    unsent: list[Statement] = []

    def send() -> None:
        results.extend(_run_on_mysql(unsent) if unsent else ())
        unsent.clear()

    for each in statements:
        if each in (COMMIT, _ROLLBACK) and database.in_transaction:
            send()
            (database.commit if each is COMMIT else database.rollback)()
            results.append(())
        else:
            text = database.begin() if each is BEGIN else database.adapt(each.text)
            unsent.append(Statement(text, each.values))
            if database.locks_on_primary(text):
                send()
                wait_for_commits()
    send()
    return results


def wait_for_commits() -> None:
    """Comes between learning of a commit, as from the journal, and reading its players' rows.

    On a sharded database, a crash can leave a commit that some shards show before others do.
    FOR UPDATE on a table that is not sharded does this by itself.
    """
    if SHARDED:
        cast(Any, _connected()).cluster.resolver.wait_for_commits()


def _run_on_mysql(
    statements: Sequence[Statement], database: BaseDatabaseWrapper | None = None
) -> list[Rows]:
    database = database or _connected()
    driver = database.connection
    quote = driver.string_literal
    literals = [
        b"%d" % value
        if isinstance(value, int)
        else b"_binary" + quote(value)
        if isinstance(value, bytes)
        else b"NULL"
        if value is None
        else quote(value.encode())
        for statement in statements
        for value in statement.values
    ]
    template = ";".join([statement.text for statement in statements]).encode()
    results: list[Rows] = []
    with database.wrap_database_errors:
        driver.query(template % tuple(literals))
        while True:
            rows = driver.store_result()
            results.append(rows.fetch_row(0) if rows else [(driver.insert_id(),)])
            if driver.next_result():
                return results


@lru_cache(256)
def marks(count: int) -> str:
    """The placeholders after IN. With no values it matches nothing."""
    return f"({','.join(['%s'] * count) or 'NULL'})"


def using(index: str) -> str:
    """An index hint, to follow a table's name. MySQL would weigh every index for each value."""
    return f" FORCE INDEX ({index})" if MYSQL else ""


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
        yield _ForEachRow(f"{beginning}{row}{ending}", cast(Any, rows))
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


def delete_some(table: str, column: str, values: Sequence[int], limit: int) -> int:
    """Deletes up to `limit` rows whose column has one of these values, and counts them."""
    some = f"{column} IN {marks(len(values))} LIMIT {limit}"
    if not MYSQL:
        some = f"rowid IN (SELECT rowid FROM {table} WHERE {some})"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE {some}", values)
        return int(cursor.rowcount)


def time_capped(select: Statement, seconds: float | None) -> Statement:
    """The SELECT, made to fail after this long, so that it cannot wait for a lock any longer."""
    # Spider cannot stop what it has sent to a shard.
    if not MYSQL or SHARDED or seconds is None:
        return select
    if _is_mariadb():
        text = f"SET STATEMENT max_statement_time={seconds:.3f} FOR {select.text}"
    else:
        hint = f"SELECT /*+ MAX_EXECUTION_TIME({seconds * 1000:.0f}) */"
        text = select.text.replace("SELECT", hint, 1)
    return Statement(text, select.values)


def timed_out(error: Error) -> bool:
    """Whether a `time_capped` statement was stopped."""
    return any(code in _TIME_CAP_REACHED for code in error.args[:1])


def locked_keys(table: str, column: str, keys: Collection[K], **leading: int) -> set[K]:
    """Those of these primary keys whose rows another transaction has locked to change them.

    `leading` gives the columns before this one, in a composite key. TiDB cannot tell, as it has
    neither READ UNCOMMITTED nor SKIP LOCKED.
    """
    if TIDB:
        return set()
    conditions = [*(f"{name} = %s" for name in leading), f"{column} IN {marks(len(keys))}"]
    text = f"SELECT {column} FROM {table}{using('PRIMARY')} WHERE {' AND '.join(conditions)}"
    select = Statement(text, [*leading.values(), *keys])
    shared = FOR_SHARE if _is_mariadb() else " FOR SHARE"
    # One read misses a row that is being added, and the other a row that is being deleted.
    statements = (
        select,
        Statement("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED"),
        select,
        Statement(f"{text}{shared} SKIP LOCKED", select.values),
    )
    # Spider would not pass SKIP LOCKED on.
    servers = cast(Any, _connected()).each_partition() if SHARDED else [_connected()]
    locked: set[K] = set()
    for server in servers:
        committed, _, uncommitted, free = _run_on_mysql(statements, server)
        locked |= {row[0] for row in chain(committed, uncommitted)} - {row[0] for row in free}
    return locked


def disconnect() -> None:
    """Closes the connection after a failure, so that the next statement opens a new one."""
    if not connection.in_atomic_block:
        connection.close()


def roll_back() -> None:
    _run_or_disconnect(_ROLLBACK)


def _run_or_disconnect(statement: Statement) -> None:
    """Runs a statement that resets the session. If it fails, a new connection does as well."""
    try:
        run(statement)
    except Error:
        disconnect()


@contextmanager
def _between(first: Statement, last: Statement, *, only_if: bool) -> Iterator[None]:
    if only_if:
        run(first)
    try:
        yield
    finally:
        if only_if and connection.connection is not None:
            _run_or_disconnect(last)


@contextmanager
def atomic() -> Iterator[None]:
    """Django's durable transaction, which MySQL too ends if it is left idle."""
    mysql_8 = MYSQL and not _is_mariadb()
    limit = _between(_LIMIT_IDLE_CONNECTION, _ALLOW_IDLE_CONNECTION, only_if=mysql_8)
    with limit, transaction.atomic(durable=True):
        yield


def no_idle_limit() -> AbstractContextManager[None]:
    """Goes around a long transaction that pauses, and that holds no lock which a write needs."""
    return _between(_ALLOW_IDLE_TRANSACTION, _LIMIT_IDLE_TRANSACTION, only_if=_is_mariadb())


@contextmanager
def own_transaction() -> Iterator[None]:
    """Rolls back if the block fails. The block sends BEGIN and COMMIT with its other statements."""
    if connection.in_atomic_block:
        raise RuntimeError("This must commit by itself, so it cannot run in another transaction.")
    try:
        yield
    except BaseException:
        roll_back()
        raise


@contextmanager
def snapshot(*, brief: bool = False) -> Iterator[None]:
    """Every read in the block, raw or by the ORM, sees the database at one moment.

    It locks nothing, so it may pause for any time. A `brief` one may not, and costs less.
    """
    with nullcontext() if brief else no_idle_limit(), own_transaction():
        if MYSQL:
            repeatable = Statement("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            # TiDB refuses READ ONLY. An optimistic transaction there reads as of its start.
            start = "BEGIN /*T! OPTIMISTIC */" if TIDB else "START TRANSACTION READ ONLY"
            run(repeatable, Statement(start))
        else:
            fetch("BEGIN DEFERRED")
        yield
        run(COMMIT)


def lost_a_race(error: Error) -> bool:
    """Whether another transaction got in the way, so that trying again can succeed."""
    if isinstance(error.__cause__, sqlite3.Error):
        return False
    if any(code in _LOCK_WAIT_OVER for code in error.args[:1]):
        return True
    codes = (_DUPLICATE_KEY,) if isinstance(error, IntegrityError) else _ROLLED_BACK
    return any(code in codes for code in error.args[:1])


def lost_connection(error: Error) -> bool:
    return isinstance(error, InterfaceError) or any(c in _CONNECTION_LOST for c in error.args[:1])


def reconnecting(repeatable: Callable[P, T]) -> Callable[P, T]:
    """Calls again if the connection was lost: a thread learns of a restart only by asking."""

    @wraps(repeatable)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return repeatable(*args, **kwargs)
        except OUTAGES as error:
            if connection.in_atomic_block or not lost_connection(error):
                raise
            disconnect()
            return repeatable(*args, **kwargs)

    return call
