"""Model fields for those options of a board that Django has none for."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import msgspec
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from seasons.columns import Columns
from seasons.leagues import League
from seasons.rewards import Rewards

T = TypeVar("T")

if TYPE_CHECKING:
    DecimalField = models.DecimalField[Decimal | int | None, Decimal | None]
    TextField = models.Field[Any, Any]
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


class _StructField(TextField, Generic[T]):
    """A value of the type `kind`, as JSON."""

    kind: ClassVar[Any]

    if TYPE_CHECKING:

        def __get__(self, instance: Any, owner: Any) -> T: ...  # type: ignore[override]

    def get_prep_value(self, value: T) -> str:
        return msgspec.json.Encoder(decimal_format="number").encode(value).decode()

    def from_db_value(self, value: str, *_context: object) -> Any:
        return msgspec.json.decode(value, type=self.kind)


class ColumnsField(_StructField[Columns]):
    kind = Columns


class LeagueField(_StructField[League | None]):
    kind = League | None


class RewardsField(_StructField[Rewards]):
    kind = Rewards
