"""The options for reading a file, each with its flag and its words for the admin's form."""

from dataclasses import dataclass, field
from typing import Literal

from seasons.models import DEFAULT_BOARD

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]
CountryCodes = Literal["iso", "ioc"]


@dataclass(frozen=True)
class FileOptions:
    """How to read a file. All but `board` settle something that a file may leave open."""

    # For rows that name none.
    board: str = DEFAULT_BOARD
    encoding: str = "utf-8-sig"
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheet: str | None = None
    # The heading of a field's column, or "" where no column is to be taken for it.
    columns: dict[str, str] = field(default_factory=dict)
    skip_bad_rows: bool = False
    similar_names: Literal["merge", "keep"] | None = None
    country_codes: CountryCodes | None = None
    summary_rows: Literal["skip", "keep"] | None = None
    namesakes: Literal["split", "merge"] | None = None
    unfinished: Literal["skip", "keep"] | None = None
    units: Literal["convert", "ignore"] | None = None
    positions: Literal["check", "ignore"] | None = None


@dataclass(frozen=True)
class ReadingOption:
    """A field of FileOptions as people set it: a switch, one of `choices`, or else text."""

    name: str
    label: str
    help: str
    # Each value, and what it means.
    choices: dict[str, str] = field(default_factory=dict)
    is_switch: bool = False

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"


# `board` and `columns` have controls of their own.
READING_OPTIONS = (
    ReadingOption(
        "skip_bad_rows",
        "Skip bad rows",
        "Import the rows that can be read, and list the others",
        is_switch=True,
    ),
    ReadingOption(
        "similar_names",
        "Similar names",
        "For names that differ only in case, accents or punctuation",
        {"merge": "one player", "keep": "separate players"},
    ),
    ReadingOption(
        "namesakes",
        "Namesakes",
        "For one name with two clubs, ages or the like",
        {"split": "separate players", "merge": "one player"},
    ),
    ReadingOption(
        "unfinished",
        "Unfinished results",
        "For a result beside DNF or an empty round, where the lowest wins",
        {"skip": "leave them out", "keep": "rank them"},
    ),
    ReadingOption(
        "positions",
        "Positions",
        "For a file whose own positions disagree with its points",
        {"check": "stop", "ignore": "rank by the points"},
    ),
    ReadingOption(
        "units",
        "Units",
        "For a heading such as Time (min), or a column of mixed units",
        {"convert": "turn times into seconds", "ignore": "take the numbers as they are"},
    ),
    ReadingOption(
        "summary_rows",
        "Summary rows",
        "For rows with a name such as Total or Average",
        {"skip": "leave them out", "keep": "they are players"},
    ),
    ReadingOption(
        "decimal",
        "Decimal mark",
        "For numbers such as 1,250",
        {"point": "1,250.5", "comma": "1.250,5"},
    ),
    ReadingOption(
        "date_order",
        "Date order",
        "For dates such as 03/04/2027",
        {"dmy": "day first", "mdy": "month first", "ymd": "year first"},
    ),
    ReadingOption(
        "country_codes",
        "Country codes",
        "For three-letter codes that name two countries, such as BRN",
        {"iso": "ISO 3166", "ioc": "Olympic and other sports"},
    ),
    ReadingOption("encoding", "Encoding", "If not UTF-8. Excel often uses cp1252"),
    ReadingOption(
        "sheet", "Sheet", "For a workbook with several sheets, or JSON with several lists"
    ),
)
