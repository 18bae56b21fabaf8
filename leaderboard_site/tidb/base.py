"""Django's MySQL backend, with the sessions and tables under which TiDB keeps our promises.

TiDB runs what is in a `/*T! */` comment and MySQL skips it, so this backend can be tried on both.
How our own statements differ on TiDB is in `rankings.core.sql`.
"""

from typing import Any

from django.db import OperationalError
from django.db.backends.mysql import base, schema
from django.db.models import Field, Model

_SET_UP_SESSION = (
    # Ids are taken from one counter, and a step would leave a gap after each journal entry.
    "SET auto_increment_increment=1"
    # Otherwise no statement waits for a lock, and none sees what was committed after BEGIN.
    " /*T! , tidb_txn_mode='pessimistic' */"
    # An insert must lock its key at once: that is how a follower waits for a journal entry.
    " /*T! , tidb_constraint_check_in_place_pessimistic=ON */"
)
_ONE_COUNTER = "AUTO_ID_CACHE=1 "
_JOURNAL = "rankings_journalentry"


class DatabaseSchemaEditor(schema.DatabaseSchemaEditor):
    # By default each TiDB server hands out ids from a range of its own, and text has a case.
    sql_create_table = (
        f"CREATE TABLE %(table)s (%(definition)s) COLLATE=utf8mb4_general_ci /*T! {_ONE_COUNTER}*/"
    )
    # TiDB cannot add a column and its foreign key in one statement, or give long text a default.
    sql_create_column_inline_fk = None  # type: ignore[assignment]
    _supports_limited_data_type_defaults = False

    def add_field(self, model: type[Model], field: "Field[Any, Any]") -> None:
        """Django fills in such text itself, unless its default is None, stored as JSON."""
        super().add_field(model, field)
        if field.default is None and not field.null:
            table, column = self.quote_name(model._meta.db_table), self.quote_name(field.column)
            self.execute(f"UPDATE {table} SET {column} = %s", [self.effective_default(field)])


class DatabaseWrapper(base.DatabaseWrapper):
    display_name = "TiDB"
    SchemaEditorClass = DatabaseSchemaEditor

    def init_connection_state(self) -> None:
        try:
            with self.cursor() as cursor:
                cursor.execute(_SET_UP_SESSION)
            if self.settings_dict["NAME"] and "TiDB" in self.connection.get_server_info():
                self._require_one_counter()
        except BaseException:
            # Django would otherwise keep the connection, and use it for the next statement.
            self.close()
            raise
        super().init_connection_state()

    def _require_one_counter(self) -> None:
        """A rank store that follows ids which are out of order would miss scores."""
        with self.cursor() as cursor:
            if cursor.execute("SHOW TABLES LIKE %s", [_JOURNAL]):
                cursor.execute(f"SHOW CREATE TABLE {_JOURNAL}")
                if _ONE_COUNTER not in cursor.fetchone()[1]:
                    raise OperationalError(
                        "Its tables lack AUTO_ID_CACHE=1, which TiDB cannot add later."
                        " Make them with `rostrum migrate` in an empty database"
                    )
