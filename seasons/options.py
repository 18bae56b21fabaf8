"""A board's options as users give them, to the API, to `create_board` and in the admin."""

import re
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from players.profiles import clean_name
from seasons.calendar import Reset
from seasons.columns import Column, check_columns
from seasons.leagues import League
from seasons.points import MOST_DECIMALS, Format
from seasons.rewards import Reward, check_rewards
from seasons.splits import MOST_PARTITIONS

SLUG = re.compile(r"[a-z0-9_-]{1,50}")
LONGEST_GRACE = 366 * 24 * 3600
MOST_COUNTED = 100
MOST_DAYS_KEPT = 36_500
MOST_RESULTS = 1_000_000_000
# Changing one of these would change what the events already in the ledger mean.
FIXED_BY_EVENTS = (
    *("rule", "order", "decimals", "rounding", "period", "timezone", "reset"),
    *("columns", "counted", "min_results", "max_results", "grouped", "teams_of", "league"),
)

RuleName = Literal["add", "best", "latest"]
Order = Literal["high", "low"]
Ties = Literal["shared", "earliest"]
Period = Literal["monthly", "weekly", "daily", "quarterly", "yearly", "none", "manual"]
Rounding = Literal["none", "nearest", "down"]
# From the most visible to the least.
Visibility = Literal["public", "unlisted", "private"]
Writers = Literal["servers", "players"]

# Typed as Decimal, msgspec would also take "5", and typed as float it would lose digits.
JsonNumber = Annotated[Any, Meta(extra_json_schema={"type": "number"})]
_Bound = Annotated[Any, Meta(extra_json_schema={"type": ["number", "null"]})]
_Counted = Annotated[int, Meta(ge=1, le=MOST_COUNTED)] | None
_Results = Annotated[int, Meta(ge=1, le=MOST_RESULTS)] | None
_Days = Annotated[int, Meta(ge=1, le=MOST_DAYS_KEPT)] | None
_Ranges = Annotated[
    Any, Meta(extra_json_schema={"type": ["array", "string", "null"], "items": {"type": "number"}})
]


def check_number(value: object, field: str) -> None:
    if type(value) is not int and not (type(value) is Decimal and value.is_finite()):
        raise ValueError(f"{field} must be a number")


@cache
def timezones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime"})


class BoardOptions(Struct, forbid_unknown_fields=True):
    """An option that is left out keeps its value, or on a new board takes its default."""

    name: Annotated[str, Meta(description="The title on pages")] | UnsetType = UNSET
    rule: Annotated[RuleName, Meta(description="Sum, keep the best or the newest")] | UnsetType = (
        UNSET
    )
    order: Annotated[Order, Meta(description="Which end wins")] | UnsetType = UNSET
    ties: Annotated[Ties, Meta(description="How equal scores rank")] | UnsetType = UNSET
    period: Annotated[Period, Meta(description="The length of a season")] | UnsetType = UNSET
    timezone: Annotated[str, Meta(description="Where midnight is (IANA)")] | UnsetType = UNSET
    reset: (
        Annotated[str, Meta(description="When a season starts: 18:00; weekly, thu 18:00")]
        | UnsetType
    ) = UNSET
    decimals: (
        Annotated[int, Meta(ge=0, le=MOST_DECIMALS, description="Decimal places")] | UnsetType
    ) = UNSET
    rounding: Annotated[Rounding, Meta(description="For further decimals")] | UnsetType = UNSET
    format: Annotated[Format, Meta(description="How pages show a score")] | UnsetType = UNSET
    columns: (
        Annotated[tuple[Column, ...], Meta(description="Numbers beside the points")] | UnsetType
    ) = UNSET
    counted: Annotated[_Counted, Meta(description="Sum only so many best results")] | UnsetType = (
        UNSET
    )
    min_results: (
        Annotated[_Results, Meta(description="Results needed to be ranked")] | UnsetType
    ) = UNSET
    max_results: (
        Annotated[_Results, Meta(description="Results allowed in a season")] | UnsetType
    ) = UNSET
    grouped: Annotated[bool, Meta(description="Each score names its group")] | UnsetType = UNSET
    teams_of: (
        Annotated[str | None, Meta(description="Ranks the groups of this grouped board")]
        | UnsetType
    ) = UNSET
    league: (
        Annotated[League | None, Meta(description="Seats players in groups, by tier")] | UnsetType
    ) = UNSET
    rewards: (
        Annotated[tuple[Reward, ...], Meta(description="What final ranks win; the first reached")]
        | UnsetType
    ) = UNSET
    visibility: Annotated[Visibility, Meta(description="Who may find and read it")] | UnsetType = (
        UNSET
    )
    writers: (
        Annotated[Writers, Meta(description="Whether players' tokens may write too")] | UnsetType
    ) = UNSET
    public_metadata: (
        Annotated[bool, Meta(description="Anyone may read metadata; pages link replays")]
        | UnsetType
    ) = UNSET
    grace: (
        Annotated[int, Meta(ge=0, le=LONGEST_GRACE, description="Seconds for late results")]
        | UnsetType
    ) = UNSET
    min_points: Annotated[_Bound, Meta(description="The least that one event may give")] = UNSET
    max_points: Annotated[_Bound, Meta(description="The most that one event may give")] = UNSET
    keep_events: (
        Annotated[_Days, Meta(description="Days until events are pruned, and cannot be voided")]
        | UnsetType
    ) = UNSET
    partitions: (
        Annotated[int, Meta(ge=1, le=MOST_PARTITIONS, description="Split by player hash")]
        | UnsetType
    ) = UNSET
    score_ranges: Annotated[_Ranges, Meta(description="Split at scores: 100,200,300")] = UNSET

    def __post_init__(self) -> None:
        if isinstance(self.score_ranges, list):
            for boundary in self.score_ranges:
                check_number(boundary, "each of score_ranges")
        elif not isinstance(self.score_ranges, str | UnsetType | None):
            raise ValueError("score_ranges must be a list of numbers")
        if self.name is not UNSET:
            clean_name(self.name, "name")
        if self.timezone is not UNSET and self.timezone not in timezones():
            raise ValueError("timezone must be an IANA name, such as Europe/Berlin")
        if self.reset is not UNSET:
            self.reset = str(Reset.parse(self.reset)) if self.reset.strip() else ""
        if self.columns is not UNSET:
            check_columns(self.columns)
        if self.rewards is not UNSET:
            check_rewards(self.rewards)
        if self.teams_of == "":
            self.teams_of = None
        for field in ("min_points", "max_points"):
            if getattr(self, field) not in (UNSET, None):
                check_number(getattr(self, field), field)


# Each option's JSON Schema, from which the flags and the admin's form are made.
OPTION_SCHEMAS = msgspec.json.schema_components([BoardOptions])[1]["BoardOptions"]["properties"]
