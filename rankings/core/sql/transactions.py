"""Transactions and snapshots, and the limit on how long one may be left idle."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from django.db import Error, connection, transaction

from rankings.core.sql.dialect import MYSQL, SHARDED, SHARDS_IDLE_SECONDS, TIDB, is_mariadb
from rankings.core.sql.errors import disconnect
from rankings.core.sql.running import ALLOW_IDLE_CONNECTION, LIMIT_IDLE_CONNECTION, fetch, run
from rankings.core.sql.statements import COMMIT, ROLLBACK, Statement

_ALLOW_IDLE_TRANSACTION = Statement(
    "SET @idle_limit=COALESCE(@idle_limit, @@idle_transaction_timeout), idle_transaction_timeout=0"
    + (", spider_wait_timeout=3600" if SHARDED else "")
)
_LIMIT_IDLE_TRANSACTION = Statement(
    "SET idle_transaction_timeout=CAST(@idle_limit AS SIGNED)"
    + (f", spider_wait_timeout={SHARDS_IDLE_SECONDS}" if SHARDED else "")
)


def roll_back() -> None:
    _run_or_disconnect(ROLLBACK)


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
    """Django's durable transaction, which MySQL too ends if it is left idle.

    Use it for any that locks what a write needs: a player, a board, a season or a group.
    """
    mysql_8 = MYSQL and not is_mariadb()
    limit = _between(LIMIT_IDLE_CONNECTION, ALLOW_IDLE_CONNECTION, only_if=mysql_8)
    with limit, transaction.atomic(durable=True):
        yield


def no_idle_limit() -> AbstractContextManager[None]:
    """Goes around a long transaction that pauses, and that holds no lock which a write needs."""
    return _between(_ALLOW_IDLE_TRANSACTION, _LIMIT_IDLE_TRANSACTION, only_if=is_mariadb())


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
