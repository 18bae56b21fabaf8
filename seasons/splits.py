"""How a board is split over Redis, as its options give it."""

from decimal import Decimal, InvalidOperation
from typing import NamedTuple

MOST_PARTITIONS = 256


class Split(NamedTuple):
    """One way of dividing a board: by player hash into `partitions`, or at `score_ranges`."""

    # The board's revision when it was chosen, so that no two splits ever share keys.
    id: int
    partitions: int
    score_ranges: tuple[Decimal, ...]


def parse_ranges(text: str) -> tuple[Decimal, ...]:
    """The boundaries in "100,200,300", lowest first."""
    try:
        boundaries = [Decimal(part) for part in text.split(",")] if text.strip() else []
    except InvalidOperation:
        raise ValueError("score_ranges must be numbers between commas, as in 100,200,300") from None
    if not all(boundary.is_finite() for boundary in boundaries):
        raise ValueError("score_ranges must be finite numbers")
    if len(set(boundaries)) < len(boundaries) or len(boundaries) >= MOST_PARTITIONS:
        raise ValueError(f"score_ranges must be at most {MOST_PARTITIONS - 1} different numbers")
    return tuple(sorted(boundaries))
