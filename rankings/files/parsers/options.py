"""The options for reading a file, each with its flag and its words for the admin's form."""

# ruff: noqa: RUF009 (`_option` returns a `field`)
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from rankings.files.faults import Option
from seasons.models import DEFAULT_BOARD

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]
CountryCodes = Literal["iso", "ioc"]


def _option(label: str, help: str, default: object = None, **choices: str) -> Any:
    """A field that the command and the admin offer. `choices` say what each value means."""
    return field(default=default, metadata={"label": label, "help": help, "choices": choices})


@dataclass(frozen=True)
class FileOptions:
    """How to read a file. All but the first two settle something that a file may leave open."""

    # For rows that name none.
    board: str = DEFAULT_BOARD
    # For all the rows, on a grouped board.
    group: str = ""
    # The heading of a field's column, or "" where no column is to be taken for it.
    columns: dict[str, str] = field(default_factory=dict)
    skip_bad_rows: bool = _option(
        "Skip bad rows", "Import the rows that can be read, and list the others", False
    )
    similar_names: str | None = _option(
        "Similar names",
        "For names that differ only in case, accents or punctuation",
        merge="one player",
        keep="separate players",
    )
    namesakes: str | None = _option(
        "Namesakes",
        "For one name with two clubs, ages or the like",
        split="separate players",
        merge="one player",
    )
    unfinished: str | None = _option(
        "Unfinished results",
        "For a result beside DNF, an empty round or too few laps, where the lowest wins",
        skip="leave them out",
        keep="rank them",
    )
    positions: str | None = _option(
        "Positions",
        "For a file whose own positions disagree with its points",
        check="stop",
        ignore="rank by the points",
    )
    units: str | None = _option(
        "Units",
        "For a heading such as Time (min), a column of mixed units, or 25:10:00 typed as 25:10",
        convert="turn times into seconds",
        ignore="take the numbers as they are",
    )
    summary_rows: str | None = _option(
        "Summary rows",
        "For rows with a name such as Total or Average",
        skip="leave them out",
        keep="they are players",
    )
    decimal: DecimalMark | None = _option(
        "Decimal mark", "For numbers such as 1,250", point="1,250.5", comma="1.250,5"
    )
    date_order: DateOrder | None = _option(
        "Date order",
        "For dates such as 03/04/2027",
        dmy="day first",
        mdy="month first",
        ymd="year first",
    )
    country_codes: CountryCodes | None = _option(
        "Country codes",
        "For three-letter codes that name two countries, such as BRN",
        iso="ISO 3166",
        ioc="Olympic and other sports",
    )
    encoding: str = _option("Encoding", "If not UTF-8. Excel often uses cp1252", "utf-8-sig")
    sheet: str | None = _option(
        "Sheet", "For a workbook with several sheets, or JSON with several lists"
    )


class ReadingOption(NamedTuple):
    """A field of FileOptions as people set it: a switch, one of `choices`, or else text."""

    name: str
    flag: str
    is_switch: bool
    label: str
    help: str
    choices: dict[str, str]


# `board`, `group` and `columns` have controls of their own.
READING_OPTIONS = [
    ReadingOption(each.name, str(Option(each.name)), each.default is False, **each.metadata)
    for each in fields(FileOptions)
    if each.metadata
]
