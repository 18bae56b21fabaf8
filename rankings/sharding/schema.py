"""Migrations: every partition has every table, so each gets every change."""

import re
from collections.abc import Iterable
from types import TracebackType
from typing import Any

from django.db.backends.mysql import introspection, operations, schema

from rankings.sharding import layout, tables
from rankings.sharding.shards import connected, query

_CHANGES_A_DEFINITION = re.compile(r"\s*(CREATE|ALTER|DROP|RENAME)\b", re.IGNORECASE)


class DatabaseSchemaEditor(schema.DatabaseSchemaEditor):
    """Changes definitions on the shards themselves. Changes to rows go through the node."""

    connection: Any

    def execute(self, sql: Any, params: Any = ()) -> None:
        if self.collect_sql or not _CHANGES_A_DEFINITION.match(str(sql)):
            super().execute(sql, params)
            return
        for partition in self.connection.each_partition():
            query(partition, str(sql), params)
        tables.link(self.connection.aside, self.connection.cluster.shards)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        super().__exit__(kind, error, traceback)
        if error is None and not self.collect_sql:
            self.connection.ensure_connection()
            layout.allot_ids(self.connection.cluster.layout, self.connection.cluster.shards)


class DatabaseOperations(operations.DatabaseOperations):
    connection: Any

    def no_limit_value(self) -> int:  # type: ignore[override]
        """Spider adds the offset to it, and the largest number would wrap round to no rows."""
        return 2**60

    def execute_sql_flush(self, sql_list: Iterable[str]) -> None:
        """Empties each partition itself, as only there can foreign keys be switched off."""
        for partition in self.connection.each_partition():
            query(partition, "".join(["BEGIN;", *sql_list, "COMMIT"]))
        layout.allot_ids(self.connection.cluster.layout, self.connection.cluster.shards)


class DatabaseIntrospection(introspection.DatabaseIntrospection):
    """Asks the primary shard about constraints, which the node's tables do not have."""

    connection: Any

    def get_constraints(self, _cursor: Any, table_name: str) -> Any:
        return self._ask_primary("get_constraints", table_name)

    def get_storage_engine(self, _cursor: Any, table_name: str) -> Any:
        return self._ask_primary("get_storage_engine", table_name)

    def _ask_primary(self, method: str, table_name: str) -> Any:
        partition = self.connection.cluster.shards[0].partitions[0]
        with connected(partition) as primary, primary.cursor() as cursor:
            return getattr(primary.introspection, method)(cursor, table_name)
