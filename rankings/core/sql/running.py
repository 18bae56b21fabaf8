"""Sends statements through the driver, and reads their rows."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from rankings.core.sql.dialect import FOR_SHARE, MYSQL, SHARDED, TIDB, is_mariadb, using
from rankings.core.sql.statements import (
    BEGIN,
    COMMIT,
    ROLLBACK,
    ForEachRow,
    Rows,
    Statement,
    Value,
    marks,
)

K = TypeVar("K", int, bytes)

# A frozen server must not keep its locks. MariaDB ends an idle transaction by a setting that each
# connection starts with. On MySQL and TiDB, a limit on an idle connection is set at each BEGIN.
LIMIT_IDLE_CONNECTION = Statement("SET wait_timeout=5")
ALLOW_IDLE_CONNECTION = Statement("SET wait_timeout=DEFAULT")


def run(*statements: Statement) -> list[Rows]:
    """Each statement's rows, in one round trip. An INSERT gives one row: the id that it made."""
    if not MYSQL:
        return _run_on_sqlite(statements)
    if SHARDED:
        return _run_on_shards(statements)
    if is_mariadb():
        return _run_on_mysql(statements)
    before = [LIMIT_IDLE_CONNECTION] if statements[0] is BEGIN else []
    after = [ALLOW_IDLE_CONNECTION] if statements[-1] in (COMMIT, ROLLBACK) else []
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
            if type(statement) is not ForEachRow:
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
        if each in (COMMIT, ROLLBACK) and database.in_transaction:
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
    """Comes between learning of a commit, by the journal or a lock, and reading what it wrote.

    On a sharded database, some shards show a commit before others do. Every FOR UPDATE waits by
    itself, except that of players in a raw statement, since the write path has no need to.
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


def delete_some(table: str, column: str, values: Sequence[int], limit: int) -> int:
    """Deletes up to `limit` rows whose column has one of these values, and counts them."""
    some = f"{column} IN {marks(len(values))} LIMIT {limit}"
    if not MYSQL:
        some = f"rowid IN (SELECT rowid FROM {table} WHERE {some})"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table} WHERE {some}", values)
        return int(cursor.rowcount)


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
    shared = FOR_SHARE if is_mariadb() else " FOR SHARE"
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
