"""A league's rules: its tiers, the groups within them, and who goes up or down."""

import re
from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

MOST_TIERS = 100
LARGEST_GROUP = 1000

Zone = Literal["promotion", "relegation"]

_TIER = re.compile(r"[a-z0-9_-]{1,40}")
_NUMBER = re.compile(r"[1-9][0-9]{0,11}")


class League(Struct, frozen=True, forbid_unknown_fields=True):
    """Rostrum seats players in groups, and moves them between tiers from season to season."""

    tiers: Annotated[
        tuple[str, ...], Meta(min_length=1, max_length=MOST_TIERS, description="Lowest first")
    ]
    size: Annotated[int, Meta(ge=2, le=LARGEST_GROUP, description="Seats in a group")]
    promote: Annotated[int, Meta(ge=0, description="How many of a group go up")] = 0
    relegate: Annotated[int, Meta(ge=0, description="How many of a group go down")] = 0

    def __post_init__(self) -> None:
        for number, tier in enumerate(self.tiers):
            if not _TIER.fullmatch(tier):
                raise ValueError(f"tier {tier[:50]!r} must be 1 to 40 of a-z, 0-9, _ and -")
            if tier in self.tiers[:number]:
                raise ValueError(f"tiers has {tier!r} twice")
        if self.promote + self.relegate > self.size:
            raise ValueError("promote and relegate must add up to no more than size")

    def __str__(self) -> str:
        moves = f"{self.promote} up, {self.relegate} down"
        return f"{'/'.join(self.tiers)} in groups of {self.size} ({moves})"

    def group_for(self, tier: str, seats_taken: int) -> str:
        """The group of a tier's next seat. Groups fill one after another."""
        return f"{tier}-{seats_taken // self.size + 1}"

    def has_group(self, group: str) -> bool:
        """Whether a season with enough players would have this group."""
        tier, _, number = group.rpartition("-")
        return tier in self.tiers and bool(_NUMBER.fullmatch(number))

    def groups_for(self, seats: int) -> int:
        """How many groups a tier with so many seats has."""
        return -(-seats // self.size)

    def zone(self, tier: str, position: int, total: int) -> Zone | None:
        """Where a position leads, in a group with so many ranked players."""
        if position <= self.promote:
            return "promotion" if tier != self.tiers[-1] else None
        if total >= self.promote + self.relegate and position > total - self.relegate:
            return "relegation" if tier != self.tiers[0] else None
        return None

    def zones(self, tier: str, total: int) -> tuple[Zone | None, ...]:
        """The zone of each position of a group."""
        return _zones(self, tier, total)

    def next_tier(self, tier: str, position: int, total: int) -> str:
        """The tier of a player who ended a season at this position."""
        zone = self.zone(tier, position, total)
        step = 1 if zone == "promotion" else -1 if zone else 0
        return self.tiers[self.tiers.index(tier) + step]


@lru_cache(1024)
def _zones(league: League, tier: str, total: int) -> tuple[Zone | None, ...]:
    return tuple(league.zone(tier, position, total) for position in range(1, total + 1))


def tier_of(group: str) -> str:
    """The tier of one of a league's groups."""
    return group.rpartition("-")[0]
