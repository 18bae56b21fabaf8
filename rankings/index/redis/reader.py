"""Reads windows from Redis: any number of seasons and partitions in each round trip."""

from collections.abc import Generator, Sequence
from typing import Any

from rankings.core.refusals import CannotAnswer
from rankings.core.sort_keys import tie_bytes
from rankings.index.redis.layout import Layout, Partition, layouts_of
from rankings.index.redis.plans import first_query, plan_for
from rankings.index.redis.queries import slice_from
from rankings.index.redis.shards import Call, Script, Shards
from rankings.index.store import SeasonWindows
from rankings.index.windows import Contiguous, Slice, Window, assemble, contiguous_parts
from seasons.models import Season

Outcome = list[Slice] | CannotAnswer
# Yields the queries for some partitions, and is sent the slices of each.
_SeasonRead = Generator[list[tuple[Partition, list[bytes]]], list[list[Slice]], list[Slice]]

_READ = Script("read")
_NOT_ASKED = Slice(0)


def read_each(shards: Shards, wanted: Sequence[SeasonWindows], heartbeat: int) -> list[Outcome]:
    """Each season's slices. Given a `heartbeat`, a replica that has seen it is asked first."""
    outcomes: list[Outcome] = [CannotAnswer("not ready")] * len(wanted)
    if heartbeat:
        _read_unanswered(shards, wanted, outcomes, 0, heartbeat)
    for age in range(max((len(layouts_of(season)) for season, _ in wanted), default=0)):
        _read_unanswered(shards, wanted, outcomes, age)
    return outcomes


def _read_unanswered(
    shards: Shards,
    wanted: Sequence[SeasonWindows],
    outcomes: list[Outcome],
    age: int,
    heartbeat: int = 0,
) -> None:
    reads = {
        number: _read_season(season, layouts_of(season)[age], windows)
        for number, (season, windows) in enumerate(wanted)
        if not isinstance(outcomes[number], list) and age < len(layouts_of(season))
    }
    asking = {number: next(read) for number, read in reads.items()}
    while asking:
        calls: list[Call] = []
        for number, round_ in asking.items():
            board = wanted[number][0].board
            head = board.pk, board.revision, tie_bytes(board), heartbeat or b""
            calls += [(partition, (*head, b"".join(queries))) for partition, queries in round_]
        replies = iter(shards.run(_READ, calls, replica=bool(heartbeat)))
        for number, round_ in list(asking.items()):
            own = [next(replies) for _ in round_]
            try:
                asking[number] = reads[number].send([_slices(reply) for reply in own])
            except (StopIteration, CannotAnswer) as end:
                outcomes[number] = end if isinstance(end, CannotAnswer) else end.value
                del asking[number]


def _slices(reply: list[list[Any]] | CannotAnswer) -> list[Slice]:
    if isinstance(reply, CannotAnswer):
        raise reply
    return [slice_from(each) for each in reply]


def _read_season(season: Season, layout: Layout, windows: Sequence[Window]) -> _SeasonRead:
    partitions = layout.partitions
    if len(partitions) == 1:
        (slices,) = yield [(partitions[0], [first_query(layout, window) for window in windows])]
        return slices

    plans = {each: plan_for(season.board, layout, each) for each in contiguous_parts(windows)}
    rounds = {window: next(plan) for window, plan in plans.items()}
    found: dict[Contiguous, Slice] = {}
    while rounds:
        columns = zip(*rounds.values(), strict=True)
        queries = [list(dict.fromkeys(filter(None, column))) for column in columns]
        asked = [
            (partition, each) for partition, each in zip(partitions, queries, strict=True) if each
        ]
        replies = iter((yield asked))
        answers = [dict(zip(each, next(replies), strict=True)) if each else {} for each in queries]
        for window, round_ in list(rounds.items()):
            slices = [a[p] if p else _NOT_ASKED for a, p in zip(answers, round_, strict=True)]
            try:
                rounds[window] = plans[window].send(slices)
            except StopIteration as end:
                found[window] = end.value
                del rounds[window]
    return assemble(windows, found)
