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
    columns: tuple = ()


@dataclass(frozen=True)
class Row:
    rank: int
    position: int
    user_id: str
    score: int
    reached_at: datetime
    columns: tuple = ()


SIGNS = {"high": -1, "low": 1, "none": 0}


def ranked(events, *, rule, order, ties, orders=(), counted=None, min_results=None):
    """`orders` has the order of each column."""

    def badness(points, columns):
        pairs = zip((order, *orders), (points, *columns), strict=True)
        return [SIGNS[its_order] * value for its_order, value in pairs]

    listed = []
    for user_id in {event.user_id for event in events}:
        own = [event for event in set(events) if event.user_id == user_id]
        if len(own) >= (min_results or 0):
            # Events that differ only in columns that do not rank have some order too.
            own.sort(key=lambda event: event.columns, reverse=True)
            own.sort(key=lambda event: (badness(event.points, event.columns), event.at))
            score, columns, at = FOLDS[rule](own[:counted], badness)
            listed.append((badness(score, columns), at, user_id.encode(), score, columns))
    listed.sort()
    in_order = [row[0] for row in listed]
    return [
        Row(
            rank=in_order.index(bad) + 1 if ties == "shared" else position,
            position=position,
            user_id=user_id.decode(),
            score=score,
            reached_at=at,
            columns=columns,
        )
        for position, (bad, at, user_id, score, columns) in enumerate(listed, 1)
    ]


# Each takes a player's events, best first.


def _add(events, badness):
    first = min(event.at for event in events)
    scored = [event.at for event in events if any(badness(event.points, event.columns))]
    sums = tuple(map(sum, zip(*(event.columns for event in events), strict=True)))
    return sum(event.points for event in events), sums, max(scored, default=first)


def _best(events, badness):
    return events[0].points, events[0].columns, events[0].at


def _latest(events, badness):
    versioned = [event for event in events if event.version is not None]
    if versioned:
        newest = min(versioned, key=lambda event: (-event.version, event.at))
    else:
        newest = max(events, key=lambda event: event.at)
    return newest.points, newest.columns, newest.at


FOLDS = {"add": _add, "best": _best, "latest": _latest}
