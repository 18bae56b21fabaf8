"""Fills a new generation from the database while the old one, if any, goes on serving.

Each chunk leaves a checkpoint in Redis, from which the repair of a missing table can go on.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import msgspec

from rankings.core import catalog
from rankings.core.progress import Progress
from rankings.index import journal, source
from rankings.index.overlap import overlapping
from rankings.index.redis import generations, writer
from rankings.index.redis.layout import Partition, layouts_of
from rankings.index.redis.shards import Call, Script, Shards
from seasons.models import Season

_FILL, _FINISH = Script("updates", "fill"), Script("finish_build")


class _Checkpoint(NamedTuple):
    done: int = 0
    standing_id: str = ""


def rebuild(
    shards: Shards, season: Season, progress: Progress, missing: Collection[Partition] = ()
) -> int:
    """Builds the board's newest layout, and returns the number of standings read.

    Given `missing` partitions, it builds only those, and leaves them to a rebuild under way.
    """
    layout, total = layouts_of(season)[-1], season.standings.count()
    building = {
        n: each for n, each in enumerate(layout.partitions) if not missing or each in missing
    }
    if missing and (stored := _common_checkpoint(shards, [*building.values()])):
        start = msgspec.msgpack.decode(stored, type=_Checkpoint)
        builder = generations.resume(shards, building.values(), stored)
    else:
        start, even_share = _Checkpoint(), 0 if layout.by_score else total // len(layout.partitions)
        mode = "defer" if missing else ""
        builder = generations.begin(shards, building.values(), mode, even_share)
    # Each write is now either committed, and in the scan, or will be fed to the new generation.
    journal.settled_head()
    for partition in building.values():
        generations.free_unused(shards, partition)
    filling = _Filling(shards, builder, building)
    try:
        done = filling.fill(season, start, lambda done: progress(done, max(done, total)))
    except BaseException:
        generations.pause(shards, building.values(), builder)
        raise

    now = catalog.current_season(season)
    if now is None or now.archived or season.board.splits[-1] not in now.board.splits:
        generations.free(shards, building.values())
        return done
    board = now.board.pk, now.board.revision
    shards.run_all(_FINISH, [(p, (builder, filling.chunks[p], *board)) for p in building.values()])
    for partition in building.values():
        generations.free_unused(shards, partition)
    return done


def _common_checkpoint(shards: Shards, partitions: Sequence[Partition]) -> bytes:
    """Empty unless they all have the same, as one scan fills them all."""
    found = {each.checkpoint for each in generations.inspect(shards, partitions).values()}
    return found.pop() if len(found) == 1 else b""


class _Filling:
    def __init__(self, shards: Shards, builder: str, building: Mapping[int, Partition]) -> None:
        self.chunks: Counter[Partition] = Counter()
        self._shards, self._builder, self._building = shards, builder, building

    def fill(self, season: Season, start: _Checkpoint, advance: Callable[[int], None]) -> int:
        done = start.done
        with overlapping(self._send) as send:
            for chunk in source.whole_season(season, start.standing_id):
                done += len(chunk)
                reached = _Checkpoint(done, chunk[-1].standing_id)
                send(self._calls(writer.route(layouts_of(season)[-1], chunk), reached))
                advance(done)
        return done

    def _calls(self, routed: Mapping[int, list[bytes]], reached: _Checkpoint) -> list[Call]:
        calls = [
            self._call(partition, part)
            for number, partition in self._building.items()
            for part in writer.in_parts(routed[number])
        ]
        # Last and together, so that a builder that is killed leaves them all at one checkpoint.
        checkpoint = msgspec.msgpack.encode(reached)
        return calls + [self._call(each, b"", checkpoint) for each in self._building.values()]

    def _call(self, partition: Partition, *arguments: bytes) -> Call:
        self.chunks[partition] += 1
        return partition, (self._builder, self.chunks[partition], *arguments)

    def _send(self, calls: Sequence[Call]) -> None:
        # Two at a time: Redis would run a longer pipeline through before it served anyone else.
        for start in range(0, len(calls), 2):
            self._shards.run_all(_FILL, calls[start : start + 2])
