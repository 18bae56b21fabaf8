"""The backend itself. Django looks for it in a module of this name."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from django.db import Error, IntegrityError
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.mysql import base, features

from rankings.sharding import cluster, node, routing, statements, tables
from rankings.sharding.schema import DatabaseIntrospection, DatabaseOperations, DatabaseSchemaEditor
from rankings.sharding.shards import Shard, UnfitSetup, connected, partitions_of, query
from rankings.sharding.transactions import Transaction

K = TypeVar("K")

_WHICH_NODE = "SELECT @@hostname, @@port, @@datadir"


class DatabaseFeatures(features.DatabaseFeatures):
    # The node answers these from what it sent, and does not know the ids that a shard gave.
    can_return_columns_from_insert = False
    can_return_rows_from_bulk_insert = False


class DatabaseWrapper(base.DatabaseWrapper):
    """MariaDB's backend, with each transaction committed in two phases over the shards."""

    features_class = DatabaseFeatures
    introspection_class = DatabaseIntrospection
    ops_class = DatabaseOperations
    SchemaEditorClass = DatabaseSchemaEditor

    cluster: cluster.Cluster
    aside: BaseDatabaseWrapper
    _transaction: Transaction | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._execute)
        self._writes = 0
        self._writes_at_savepoint: dict[str, int] = {}
        self._to_ping: dict[Shard, BaseDatabaseWrapper] = {}

    def adapt(self, text: str) -> str:
        """What to send for this statement. Each must come through here, to be counted."""
        self._writes += not statements.is_select(text)
        return statements.adapt(text)

    def locks_on_primary(self, text: str) -> bool:
        return text.removesuffix(")").endswith(" FOR UPDATE") and tables.is_on_primary(text)

    def _execute(self, execute: Callable[..., Any], text: str, *rest: Any) -> Any:
        try:
            result = execute(self.adapt(text), *rest)
        except IntegrityError:
            # One server takes a failed statement back whole. Several may not.
            self._writes -= tables.is_on_primary(text)
            raise
        if text.endswith(" FOR UPDATE"):
            self.cluster.resolver.wait_for_commits()
        return result

    def _savepoint(self, sid: str) -> None:
        self._writes_at_savepoint[sid] = self._writes

    def _savepoint_commit(self, sid: str) -> None:
        self._writes_at_savepoint.pop(sid, None)

    def _savepoint_rollback(self, sid: str) -> None:
        """Spider has no savepoints. A block that has written takes the whole transaction along."""
        if self._writes_at_savepoint.get(sid) != self._writes:
            self.needs_rollback = True

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._transaction, self.aside = None, node.connect()
        try:
            self.cluster = cluster.join(self.aside)
            driver = super().get_new_connection(conn_params)
            cursor = driver.cursor()
            cursor.execute(node.SET_UP_SESSION)
            cursor.execute(_WHICH_NODE)
            if list(cursor.fetchall()) != query(self.aside, _WHICH_NODE):
                raise UnfitSetup("It must name one Spider node, not a balancer in front of several")
        except BaseException:
            self.aside.close()
            raise
        return driver

    def _close(self) -> None:
        self._transaction = None
        for other in (self.aside, *self._to_ping.values()):
            other.close()
        self._to_ping.clear()
        super()._close()  # type: ignore[misc]

    @property
    def in_transaction(self) -> bool:
        return self._transaction is not None

    def by_partition(
        self, select: str, keys: list[K], user_id: Callable[[K], bytes]
    ) -> list[list[K]]:
        """The keys that each partition of this statement's table holds."""
        if tables.is_on_primary(select):
            return [keys]
        self.ensure_connection()
        return routing.by_partition(keys, user_id, len(partitions_of(self.cluster.shards)))

    def each_partition(self) -> Iterator[BaseDatabaseWrapper]:
        """A direct connection to each in turn, the primary first."""
        self.ensure_connection()
        for partition in partitions_of(self.cluster.shards):
            with connected(partition) as database:
                yield database

    def ping_shards(self, seconds: int) -> None:
        """Raises if a shard does not answer in time. The node answers whatever they do."""
        for shard in self.cluster.shards:
            if shard not in self._to_ping:
                self._to_ping[shard] = shard.connect(connect_timeout=seconds, read_timeout=seconds)
            query(self._to_ping[shard], "SELECT 1")

    def ask_primary(self, text: str) -> list[Any]:
        """The name of the primary shard's database, and then its own answer to this statement."""
        primary = self.cluster.shards[0].partitions[0]
        with connected(primary) as database:
            return [primary.database, *query(database, text)]

    def begin(self) -> str:
        """The statement that begins a transaction, which the caller must send."""
        self._transaction = Transaction(self.cluster.layout.token)
        return self._transaction.start

    def _start_transaction_under_autocommit(self) -> None:
        self._send(self.begin())

    def _commit(self) -> None:
        transaction, self._transaction = self._transaction, None
        try:
            if transaction:
                transaction.commit(self._send, self.aside)
        except BaseException:
            self.close()
            raise

    def _rollback(self) -> None:
        transaction, self._transaction = self._transaction, None
        try:
            if transaction:
                transaction.roll_back(self._send)
        except Error:
            self.close()

    def _send(self, text: str) -> None:
        with self.wrap_database_errors:
            self.connection.query(text)
            while not self.connection.next_result():
                pass
