"""Fills a new generation from the database while the old one, if any, goes on serving.

A part is a range of user ids, which is read once for all the partitions that are being built.
"""

from collections.abc import Collection, Sequence
from contextlib import nullcontext

from rankings.core import catalog
from rankings.core.progress import Progress
from rankings.index import journal
from rankings.index.redis import filling, generations
from rankings.index.redis.filling import Players
from rankings.index.redis.layout import Partition, layouts_of
from rankings.index.redis.shards import Argument, Declined, Script, Shards
from rankings.parts import plans, ranges
from seasons.models import Season

_FINISH = Script("building", "finish_build")
# How long a rebuild in parts may pause, as between two scheduled calls, before it is dropped.
_LONGEST_PAUSE_SECONDS = 1200


def rebuild(
    shards: Shards, season: Season, progress: Progress, missing: Collection[Partition] = ()
) -> int:
    """Builds the board's newest layout, and returns the number of standings read.

    Given `missing` partitions, it builds only those, leaves them to a rebuild under way, and goes
    on with any that has stopped. Otherwise it goes on only with one that the same job began.
    """
    label = f"rebuild {season.index_name}"
    with nullcontext(label) if missing else plans.private(label) as name:
        return _Rebuild(shards, season, missing, name).run(progress)


class _Rebuild:
    def __init__(
        self, shards: Shards, season: Season, missing: Collection[Partition], name: str
    ) -> None:
        self._shards, self._season, self._name = shards, season, name
        self._mode = "defer" if missing else ""
        self._layout = layouts_of(season)[-1]
        every = self._layout.partitions
        self._numbers = [n for n, each in enumerate(every) if not missing or each in missing]
        self._partitions = [every[number] for number in self._numbers]
        self._total = season.standings.count()

    def run(self, progress: Progress) -> int:
        states = generations.inspect(self._shards, self._partitions).values()
        begun = {each.being_built for each in states}
        generation = self._resume(begun) or self._begin(begun)
        # Each write is now either committed, and in the scan, or will be fed to the new generation.
        journal.settled_head()
        self._free_unused()
        try:
            sent = self._fill(generation, progress)
            self._finish(generation, [each.attempt for each in sent])
        except BaseException as reason:
            if isinstance(reason, Declined):
                plans.forget(f"{self._name}/{generation}")
            generations.pause(self._shards, self._partitions, generation)
            raise
        plans.forget(f"{self._name}/{generation}")
        return sum(each.standings for each in sent)

    def _resume(self, begun: set[str]) -> str | None:
        name, *others = begun
        if others or not name or not (self._mode or plans.exists(f"{self._name}/{name}")):
            return None
        generations.resume(self._shards, self._partitions, name, self._mode)
        return name

    def _begin(self, replaced: set[str]) -> str:
        even_share = 0 if self._layout.by_score else self._total // self._layout.size
        kept_for = _LONGEST_PAUSE_SECONDS if plans.is_split(self._total) else 0
        name = generations.begin(self._shards, self._partitions, self._mode, even_share, kept_for)
        # The refill of another partition has its plan under the same name.
        for generation in replaced - {""}:
            plans.forget(f"{self._name}/{generation}")
        return name

    def _fill(self, generation: str, progress: Progress) -> Sequence[filling.Sent]:
        season = self._season
        whole = Players(season.pk, season.board.splits[-1].id, self._numbers, generation, b"", b"")

        def following(previous: Players | None) -> Players | None:
            after = (previous or whole).last
            if after == ranges.ABOVE_ALL_IDS:
                return None
            last = ranges.last_user_id("rankings_standing", after, season_id=season.pk)
            return whole._replace(after=after, last=last)

        name = f"{self._name}/{generation}"
        return list(plans.run(name, filling.send_players, following, self._total, progress))

    def _finish(self, generation: str, attempts: Sequence[str]) -> None:
        now = catalog.current_season(self._season)
        if now is None or now.archived or self._season.board.splits[-1] not in now.board.splits:
            generations.free(self._shards, self._partitions)
            return
        arguments: list[Argument] = [generation, now.board.pk, now.board.revision, *attempts]
        self._shards.run_all(_FINISH, [(each, arguments) for each in self._partitions])
        self._free_unused()

    def _free_unused(self) -> None:
        for partition in self._partitions:
            generations.free_unused(self._shards, partition)
