"""Columns: the numbers that a score has beside its points."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import starmap
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from players.profiles import clean_line
from seasons.points import MOST_DECIMALS, Format, Number, from_scaled

MOST_COLUMNS = 8
LONGEST_LABEL = 30
TEXT_FORM = "NAME[:ORDER[:DECIMALS[:FORMAT[:LABEL]]]]"

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,29}")
# Files have these headings beside the columns' own.
_RESERVED = {
    *("at", "avatar_url", "board", "columns", "correction", "country", "event_id", "group"),
    *("metadata", "points", "position", "rank", "score", "season", "user_id", "user_name"),
    *("time_of_day", "version"),
}


class Column(Struct, frozen=True, cache_hash=True, forbid_unknown_fields=True):
    """A number beside the points. Those that rank break ties, in the order given."""

    name: Annotated[str, Meta(description="Its key in scores: a letter, then letters, digits or _")]
    label: Annotated[str, Meta(max_length=LONGEST_LABEL, description="Its heading on pages")] = ""
    order: Annotated[
        Literal["high", "low", "none"], Meta(description="Which end wins; none is only shown")
    ] = "high"
    decimals: Annotated[int, Meta(ge=0, le=MOST_DECIMALS)] = 0
    format: Format = "number"

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            form = "a letter and then up to 29 letters, digits or _"
            raise ValueError(f"column name {self.name[:40]!r} must be {form}")
        if self.name.lower() in _RESERVED:
            raise ValueError(f"column name {self.name!r} is taken by one of a score's own fields")
        clean_line(self.label, f"the label of column {self.name}", LONGEST_LABEL)

    @classmethod
    def parse(cls, text: str) -> "Column":
        """From TEXT_FORM, in which an empty part takes its default."""
        parts = zip(("name", "order", "decimals", "format", "label"), text.split(":", 4))  # noqa: B905
        given = {key: part.strip() for key, part in parts if part.strip() or key == "name"}
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            raise ValueError(f"{text[:80]!r} is not {TEXT_FORM}: {error}") from None

    def __str__(self) -> str:
        details = f":{self.decimals}:{self.format}:{self.label}"
        return f"{self.name}:{self.order}{details.removesuffix(':0:number:')}".removesuffix(":")

    @property
    def heading(self) -> str:
        return self.label.strip() or self.name

    @property
    def ranks(self) -> bool:
        return self.order != "none"


Columns = tuple[Column, ...]


def check_columns(columns: Columns) -> None:
    """A file may head a column by its name or its label, so no two columns may share either."""
    if len(columns) > MOST_COLUMNS:
        raise ValueError(f"columns has {len(columns)} items; the limit is {MOST_COLUMNS}")
    taken: set[str] = set()
    for column in columns:
        own = {column.name.casefold(), column.heading.casefold()}
        if shared := own & taken:
            raise ValueError(f"columns has {min(shared)!r} twice, as a name or a label")
        taken |= own


def score_alike(old: Columns, new: Columns) -> bool:
    """Whether they differ in nothing but how pages show them."""
    was, now = ([(c.name, c.order, c.decimals) for c in each] for each in (old, new))
    return was == now


class ColumnValues(Struct, gc=False):
    """One score's columns, in the board's order. As JSON it is an object by name.

    It is a struct, since a dict for each entry would add half to the cost of a page.
    """

    def __iter__(self) -> Iterator[Number]:
        return iter(msgspec.structs.astuple(self))


# The field `columns` of an answer. A board with none leaves it out.
ShownColumns = Annotated[
    Any,
    Meta(
        description="By name, on a board that has columns",
        extra_json_schema={"type": "object", "additionalProperties": {"type": "number"}},
    ),
]


def shown_columns(columns: Columns, scaled: Sequence[int]) -> Any:
    """The values for a `ShownColumns` field."""
    return next(shown_columns_of_all(columns, [scaled])) if columns and scaled else msgspec.UNSET


def shown_columns_of_all(columns: Columns, rows: Iterable[Sequence[int]]) -> Iterator[ColumnValues]:
    values_type, decimals = _values_type(columns)
    if any(decimals):
        return (values_type(*map(from_scaled, row, decimals)) for row in rows)
    return starmap(values_type, rows)


@lru_cache(1024)
def _values_type(columns: Columns) -> tuple[Any, list[int]]:
    names = {f"column_{number}": column.name for number, column in enumerate(columns)}
    values_type = msgspec.defstruct("Columns", list(names), bases=(ColumnValues,), rename=names)
    return values_type, [column.decimals for column in columns]
