"""How a player's events become one score.

Each rule picks a deciding event by a total order, so tallies combine to the same result in
whatever order they arrive.
"""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from seasons.models import Board


class Tally(Struct, frozen=True, gc=False):
    """A score and the event that decided it. A single event's score is its points."""

    score: int
    points: int
    at: int
    version: int | None
    is_correction: bool
    # Only if the event has metadata to look up. A row that keeps its size is updated in place.
    event_id: str


def _last_to_score(event: Tally, merit: int) -> tuple[int, ...]:
    return (1, event.at, merit) if event.points else (0, -event.at)


def _first_to_be_best(event: Tally, merit: int) -> tuple[int, ...]:
    return merit, -event.at


def _newest(event: Tally, merit: int) -> tuple[int, ...]:
    if event.version is None:
        return -1, 0, event.at, merit
    # A repeat of a version changes nothing, unless it is there to correct that version.
    if event.is_correction:
        return event.version, 1, event.at, merit
    return event.version, 0, -event.at, merit


_PRECEDENCE: dict[str, Callable[[Tally, int], tuple[int, ...]]] = {
    "add": _last_to_score,
    "best": _first_to_be_best,
    "latest": _newest,
}


def combine(board: Board, held: Tally | None, event: Tally) -> Tally:
    """The tally after one more event, under the board's rule."""
    if held is None:
        return event
    precedence = _PRECEDENCE[board.rule]
    sign = 1 if board.order == "high" else -1
    held_order = precedence(held, sign * held.points), held.event_id
    event_order = precedence(event, sign * event.points), event.event_id
    decider = event if event_order > held_order else held
    return replace(decider, score=held.score + event.score) if board.rule == "add" else decider


def overruling(held: Tally, correction: Tally) -> Tally:
    """The correction, given the version and time that it needs to win on a `latest` board."""
    versions = [each.version for each in (held, correction) if each.version is not None]
    return replace(
        correction, version=max(versions, default=None), at=max(correction.at, held.at + 1)
    )
