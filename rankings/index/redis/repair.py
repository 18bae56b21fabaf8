"""Goes over every live season's tables in Redis, when a shard has asked for that."""

import logging
import time
from collections.abc import Mapping, Sequence

from rankings.core import catalog
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import CannotAnswer
from rankings.index import journal
from rankings.index.journal import Position
from rankings.index.partitions.changeover import forget_earlier_splits
from rankings.index.redis import generations
from rankings.index.redis.follower import Inspection
from rankings.index.redis.generations import PartitionState
from rankings.index.redis.layout import Partition, layouts_of, partitions_of
from rankings.index.redis.rebuild import rebuild
from rankings.index.redis.shards import Script, Shards, shard
from rankings.index.redis.writer import ShardDelivery
from seasons.models import Board, Season
from seasons.schedule import Schedule

logger = logging.getLogger(__name__)

_UNCLAIMED_SECONDS = 60
_REPAIRED = Script("repaired")


def repair(shards: Shards, progress: Progress = no_progress) -> None:
    """Builds the missing partitions, ends changes of split, and frees what is left over.

    `progress` may raise to stop it. The next repair, in any process, goes on from there.
    """
    inspection, owner = Inspection(shards), shards.identity.owner
    pending = {n: s for n, s in inspection.states.items() if s.repairs and s.owner == owner}
    if not pending:
        return
    turns = {season_id: turn for turn, season_id in enumerate(journal.busy_season_ids())}
    seasons = sorted(catalog.live_seasons(), key=lambda s: (turns.get(s.pk, len(turns)), -s.end))
    states = _inspect(shards, seasons)
    for partition, each in states.items():
        if each.spare_generations:
            generations.free_unused(shards, partition)
    for season in seasons:
        if _missing(season, states):
            _rebuild_missing(shards, season, progress)
    for slug in {season.board.slug for season in seasons if season.board.earlier_splits}:
        retire_earlier_layouts(shards, slug)

    for partition, each in _inspect(shards, catalog.live_seasons()).items():
        if each != PartitionState("ready"):
            pending.pop(shards.number_of(partition), None)
    if pending and not inspection.failure:
        _free_leftovers(shards)
    shards.run(_REPAIRED, [(shard(n), (state.era, state.repairs)) for n, state in pending.items()])


def _inspect(shards: Shards, seasons: Sequence[Season]) -> dict[Partition, PartitionState]:
    return generations.inspect(shards, [p for season in seasons for p in partitions_of(season)])


def _missing(season: Season, states: Mapping[Partition, PartitionState]) -> set[Partition]:
    return {each for each in layouts_of(season)[-1].partitions if states[each].state == "not ready"}


def _rebuild_missing(shards: Shards, known: Season, progress: Progress) -> None:
    # Earlier seasons may have taken minutes, so this one is looked at afresh.
    season = catalog.current_season(known)
    if season and not season.archived and (missing := _missing(season, _inspect(shards, [season]))):
        try:
            players = rebuild(shards, season, progress, missing)
            logger.info("Rebuilt %s in Redis: %d players", season, players)
        except CannotAnswer as reason:
            logger.info("Left the rebuild of %s for later: %s", season, reason)


def retire_earlier_layouts(shards: Shards, slug: str) -> None:
    """Ends a change of `partitions` or `score_ranges`, once every live season has the new one."""
    for schedule in catalog.current_among(Board.objects.filter(slug=slug)):
        _retire_earlier_layouts(shards, schedule)


def _retire_earlier_layouts(shards: Shards, schedule: Schedule) -> None:
    board, states = schedule.board, _inspect(shards, schedule.live_seasons)
    newest = [p for each in schedule.live_seasons for p in layouts_of(each)[-1].partitions]
    if not board.earlier_splits or any(states[each].state != "ready" for each in newest):
        return
    earlier = states.keys() - newest
    # Withdrawn before the commit, after which writers stop feeding them.
    if entry := forget_earlier_splits(board, lambda: generations.withdraw(shards, earlier)):
        ShardDelivery(shards, entry.changes, {}).send(Position(entry.id, entry.token))
        generations.free(shards, earlier)


def _free_leftovers(shards: Shards) -> None:
    """Frees the partitions of no live season, which a crash left or a snapshot brought back."""
    found = shards.stored_partitions()
    # Read afterwards, so that it has each season whose table the scan has seen.
    seasons = [season for schedule in catalog.all_current() for season in schedule.seasons]
    in_use = {each.name for s in seasons if not s.archived for each in partitions_of(s)}
    known = {season.index_name for season in seasons}
    for partition in (each for each in found if each.name not in in_use):
        with shards.connection.client() as server:
            age = time.time() - int(server.hget(shards.key_of(partition), "begun_at") or 0)
        # A season's table is made just before its row.
        if partition.name.partition(":")[0] in known or age > _UNCLAIMED_SECONDS:
            generations.free(shards, [partition])
