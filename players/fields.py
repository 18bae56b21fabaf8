"""Columns that compare by their bytes, whatever the database's collation."""

from typing import TYPE_CHECKING, Any

from django.db import migrations, models
from django.db.backends.base.base import BaseDatabaseWrapper

if TYPE_CHECKING:
    CharField = models.CharField[str, str]
    BinaryField = models.BinaryField[bytes | None, Any]
else:
    CharField, BinaryField = models.CharField, models.BinaryField

MOST_BYTES_IN_A_CHARACTER = 4


def _binary_column(connection: BaseDatabaseWrapper, size: int) -> str:
    return f"varbinary({size})" if connection.vendor == "mysql" else "blob"


class BytesField(BinaryField):
    """Short bytes. Django's own BinaryField is a longblob on MySQL, which no index can hold."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return _binary_column(connection, self.max_length or 0)


class WidenBytesField(migrations.AlterField):
    """Changes the length of a BytesField. SQLite has none to change, and would copy the table."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        if schema_editor.connection.vendor == "mysql":
            super().database_forwards(app_label, schema_editor, *states)


class ExactTextField(CharField):
    """Text kept as UTF-8 bytes: even utf8mb4_bin would take "a" and "a " for the same."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return _binary_column(connection, MOST_BYTES_IN_A_CHARACTER * (self.max_length or 0))

    def to_python(self, value: Any) -> Any:
        """On MySQL, Django runs an update that has a join by handing back the keys as stored."""
        return super().to_python(value.decode() if isinstance(value, bytes) else value)

    def get_db_prep_value(
        self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False
    ) -> bytes | None:
        text = super().get_db_prep_value(value, connection, prepared)
        return None if text is None else str(text).encode()

    def from_db_value(self, value: bytes | None, *_context: object) -> str | None:
        return None if value is None else value.decode()
