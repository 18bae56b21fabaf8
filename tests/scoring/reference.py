"""The ranking rules written the plainest way, sharing no code with the product."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Event:
    user_id: str
    event_id: str
    points: int
    at: datetime
    version: int | None


@dataclass(frozen=True)
class Row:
    rank: int
    position: int
    user_id: str
    score: int
    reached_at: datetime


def ranked(events, *, rule, order, ties):
    sign = -1 if order == "high" else 1
    standings = {
        user_id: FOLDS[rule]([event for event in set(events) if event.user_id == user_id], sign)
        for user_id in {event.user_id for event in events}
    }
    listed = sorted(
        (sign * score, at, user_id.encode()) for user_id, (score, at) in standings.items()
    )
    signed_scores = [signed for signed, _, _ in listed]
    return [
        Row(
            rank=signed_scores.index(signed) + 1 if ties == "shared" else position,
            position=position,
            user_id=user_id.decode(),
            score=sign * signed,
            reached_at=at,
        )
        for position, (signed, at, user_id) in enumerate(listed, 1)
    ]


def _add(events, sign):
    first = min(event.at for event in events)
    reached_at = max((event.at for event in events if event.points), default=first)
    return sum(event.points for event in events), reached_at


def _best(events, sign):
    best = min(events, key=lambda event: (sign * event.points, event.at))
    return best.points, best.at


def _latest(events, sign):
    versioned = [event for event in events if event.version is not None]
    if versioned:
        newest = min(versioned, key=lambda event: (-event.version, event.at, sign * event.points))
    else:
        newest = max(events, key=lambda event: (event.at, -sign * event.points))
    return newest.points, newest.at


FOLDS = {"add": _add, "best": _best, "latest": _latest}
