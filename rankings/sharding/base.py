"""The backend itself. Django looks for it in a module of this name."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db import Error
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.mysql import base, features

from rankings.sharding import cluster, node, tables
from rankings.sharding.schema import DatabaseIntrospection, DatabaseOperations, DatabaseSchemaEditor
from rankings.sharding.shards import UnfitSetup, connected, partitions_of, query
from rankings.sharding.transactions import Transaction

_WHICH_NODE = "SELECT @@hostname, @@port, @@datadir"


class DatabaseFeatures(features.DatabaseFeatures):
    # Spider has none. A block that fails within another then fails the whole transaction.
    uses_savepoints = False
    # The node answers these from what it sent, and does not know the ids that a shard gave.
    can_return_columns_from_insert = False
    can_return_rows_from_bulk_insert = False


class DatabaseWrapper(base.DatabaseWrapper):
    """MariaDB's backend, with each transaction committed in two phases over the shards."""

    features_class = DatabaseFeatures
    introspection_class = DatabaseIntrospection
    ops_class = DatabaseOperations
    SchemaEditorClass = DatabaseSchemaEditor

    adapt = staticmethod(node.adapt)
    locks_on_primary = staticmethod(tables.locks_on_primary)

    cluster: cluster.Cluster
    aside: BaseDatabaseWrapper
    _transaction: Transaction | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._execute)

    def _execute(self, execute: Callable[..., Any], text: str, *rest: Any) -> Any:
        result = execute(self.adapt(text), *rest)
        if self.locks_on_primary(text):
            self.cluster.resolver.wait_for_commits()
        return result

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
        self.aside.close()
        super()._close()  # type: ignore[misc]

    @property
    def in_transaction(self) -> bool:
        return self._transaction is not None

    def each_partition(self) -> Iterator[BaseDatabaseWrapper]:
        """A direct connection to each in turn, the primary first."""
        self.ensure_connection()
        for partition in partitions_of(self.cluster.shards):
            with connected(partition) as database:
                yield database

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

    def _send(self, statements: str) -> None:
        with self.wrap_database_errors:
            self.connection.query(statements)
            while not self.connection.next_result():
                pass
