"""Rewards: what each rank of a final table wins."""

from decimal import Decimal
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from players.profiles import clean_id

MOST_REWARDS = 20
_PERCENT_DECIMALS = 6


class Reward(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A reward for the ranks down to `top`, or for the best `top_percent` of a table."""

    name: Annotated[str, Meta(description="How grants name it: 1 to 64 characters")]
    top: Annotated[int, Meta(ge=1, le=2**31 - 1)] | None = None
    top_percent: Annotated[Any, Meta(extra_json_schema={"type": ["number", "null"]})] = None

    def __post_init__(self) -> None:
        clean_id(self.name, "a reward's name")
        if (self.top is None) == (self.top_percent is None):
            raise ValueError(f"reward {self.name!r} must have either top or top_percent")
        if self.top_percent is not None:
            force_setattr(self, "top_percent", _clean_percent(self.top_percent))

    def __str__(self) -> str:
        return f"{self.name}:{self.top or f'{self.top_percent}%'}"

    def last_rank(self, total: int) -> int:
        """The worst rank that reaches it, in a table of so many."""
        return self.top or last_rank_within(self.top_percent, total)

    def covers(self, other: "Reward") -> bool:
        """Whether every rank that reaches the other reaches this one, in a table of any size."""
        if other.top:
            return self.last_rank(other.top) >= other.top
        return self.top is None and bool(self.top_percent >= other.top_percent)


Rewards = tuple[Reward, ...]


def last_rank_within(percent: Decimal, total: int) -> int:
    """The worst rank in the best so many percent: rounded up, with no floating-point error."""
    numerator, denominator = percent.as_integer_ratio()
    return -(-total * numerator // (100 * denominator))


def _clean_percent(given: object) -> Decimal:
    if type(given) in (int, float, Decimal):
        percent = Decimal(str(given))
        is_in_range = percent.is_finite() and 0 < percent <= 100
        if is_in_range and percent == round(percent, _PERCENT_DECIMALS):
            return percent
    raise ValueError(
        f"top_percent must be a number above 0, up to 100, with up to {_PERCENT_DECIMALS} decimals"
    )


def check_rewards(rewards: Rewards) -> None:
    if len(rewards) > MOST_REWARDS:
        raise ValueError(f"rewards has {len(rewards)} items; the limit is {MOST_REWARDS}")
    for number, reward in enumerate(rewards):
        if any(reward.name == earlier.name for earlier in rewards[:number]):
            raise ValueError(f"rewards has {reward.name!r} twice")
        for earlier in rewards[:number]:
            if earlier.covers(reward):
                raise ValueError(
                    f"rewards has {reward.name!r} after {earlier.name!r}, which takes all its"
                    " ranks, so nobody can win it; list the best first"
                )


def reward_for(rewards: Rewards, rank: int, total: int) -> Reward | None:
    """The first reward that a rank reaches."""
    for reward in rewards:
        if rank <= reward.last_rank(total):
            return reward
    return None
