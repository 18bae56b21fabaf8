"""Model fields for those options of a board that Django has none for."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

import msgspec
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from seasons.columns import Columns

if TYPE_CHECKING:
    DecimalField = models.DecimalField[Decimal | int | None, Decimal | None]
    TextField = models.Field[Columns, Columns]
else:
    DecimalField, TextField = models.DecimalField, models.TextField


class ExactDecimalField(DecimalField):
    """A decimal kept as its digits: SQLite would round a numeric column to a double."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_db_prep_value(
        self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False
    ) -> str | None:
        return None if value is None else f"{Decimal(value):f}"

    def from_db_value(self, value: str | None, *_context: object) -> Decimal | None:
        return None if value is None else Decimal(value)


class ColumnsField(TextField):
    """A board's columns, as JSON."""

    def get_prep_value(self, value: Columns) -> str:
        return msgspec.json.encode(value).decode()

    def from_db_value(self, value: str, *_context: object) -> Columns:
        return msgspec.json.decode(value, type=Columns)
