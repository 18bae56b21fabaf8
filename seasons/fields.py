"""A column for the bounds of a board's points."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

if TYPE_CHECKING:
    DecimalField = models.DecimalField[Decimal | int | None, Decimal | None]
else:
    DecimalField = models.DecimalField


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
