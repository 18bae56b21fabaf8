"""Fills a new generation from the database while the old one, if any, goes on serving."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from rankings.core import catalog
from rankings.core.progress import Progress
from rankings.index import journal, source
from rankings.index.redis import generations, writer
from rankings.index.redis.layout import Partition, layouts_of
from rankings.index.redis.overlap import overlapping
from rankings.index.redis.shards import Call, Script, Shards
from seasons.models import Season

_FILL, _FINISH = Script("updates", "fill"), Script("finish_build")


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
    even_share = 0 if layout.by_score else total // len(layout.partitions)
    name = generations.begin(shards, building.values(), "defer" if missing else "", even_share)
    # Each write is now either committed, and in the scan, or will be fed to the new generation.
    journal.settled_head()
    for partition in building.values():
        generations.free_unused(shards, partition)
    filling = _Filling(shards, name, building)
    done = filling.fill(season, lambda done: progress(done, max(done, total)))

    now = catalog.current(season.board.slug).by_id.get(season.pk)
    if now is None or now.archived or season.board.splits[-1] not in now.board.splits:
        generations.free(shards, building.values())
        return done
    board = now.board.pk, now.board.revision
    shards.run_all(_FINISH, [(p, (name, filling.chunks[p], *board)) for p in building.values()])
    for partition in building.values():
        generations.free_unused(shards, partition)
    return done


class _Filling:
    def __init__(self, shards: Shards, generation: str, building: Mapping[int, Partition]) -> None:
        self.chunks: Counter[Partition] = Counter()
        self._shards, self._generation, self._building = shards, generation, building

    def fill(self, season: Season, advance: Callable[[int], None]) -> int:
        done = 0
        with overlapping(self._send) as send:
            for chunk in source.whole_season(season):
                send(self._calls(writer.route(layouts_of(season)[-1], chunk)))
                done += len(chunk)
                advance(done)
        return done

    def _calls(self, routed: Mapping[int, list[bytes]]) -> list[Call]:
        calls: list[Call] = []
        for number, partition in self._building.items():
            # Even with no updates, so that the partition knows that its builder is alive.
            for part in writer.in_parts(routed[number] or [b""]):
                self.chunks[partition] += 1
                calls.append((partition, (self._generation, self.chunks[partition], part)))
        return calls

    def _send(self, calls: Sequence[Call]) -> None:
        # Two at a time: Redis would run a longer pipeline through before it served anyone else.
        for start in range(0, len(calls), 2):
            self._shards.run_all(_FILL, calls[start : start + 2])
