"""Reads windows from Redis: any number of seasons and partitions in each round trip."""

from collections.abc import Sequence
from typing import Any

from rankings.core.refusals import CannotAnswer
from rankings.core.sort_keys import tie_bytes
from rankings.index.partitions.rounds import read_in_rounds
from rankings.index.redis.layout import layouts_of
from rankings.index.redis.queries import pack, slice_from
from rankings.index.redis.shards import Call, Script, Shards
from rankings.index.store import SeasonWindows
from rankings.index.windows import Slice

Outcome = list[Slice] | CannotAnswer

_READ = Script("read")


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
        number: read_in_rounds(season.board, layouts_of(season)[age], windows)
        for number, (season, windows) in enumerate(wanted)
        if not isinstance(outcomes[number], list) and age < len(layouts_of(season))
    }
    asking = {number: next(read) for number, read in reads.items()}
    while asking:
        calls: list[Call] = []
        for number, round_ in asking.items():
            season = wanted[number][0]
            board, layout = season.board, layouts_of(season)[age]
            head = board.pk, board.revision, tie_bytes(board), heartbeat or b""
            for part, queries in round_.items():
                packed = b"".join([pack(layout.digest, query) for query in queries])
                calls.append((layout.partitions[part], (*head, packed)))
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
