"""The rank store that every process shares: sorted sets in Redis."""

import time
from collections.abc import Sequence
from contextlib import suppress

from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import CannotAnswer
from rankings.index.journal import JournalEntry, Position
from rankings.index.partitions.receipts import ranks_as_written
from rankings.index.redis import generations, reader, repair
from rankings.index.redis.comparison import RedisComparison
from rankings.index.redis.connection import Connection
from rankings.index.redis.follower import Inspection, ShardFollower
from rankings.index.redis.generations import STATES
from rankings.index.redis.layout import layouts_of, partitions_of
from rankings.index.redis.rebuild import rebuild
from rankings.index.redis.shards import Declined, Shards, shard
from rankings.index.redis.writer import ShardDelivery
from rankings.index.store import Health, Ranks, Report, SeasonWindows, Updates
from rankings.index.wakeup import store_is_behind
from rankings.index.windows import Slice
from seasons.models import Season


class RedisStore:
    """A writer sends its own commit at once. The follower sends whatever a shard lacks."""

    name = "Redis"
    is_shared = True

    def __init__(self, url: str, replica_url: str = "") -> None:
        primary = Connection(url)
        replica_url = replica_url or (url if primary.address.kind == "sentinel" else "")
        replica = Connection(replica_url, replica=True) if replica_url else None
        self.shards = Shards(primary, replica)
        self._follower = ShardFollower(self.shards)
        self._next_repair_at = 0.0

    def read(
        self, wanted: Sequence[SeasonWindows], *, may_lag: bool = False
    ) -> list[list[Slice] | CannotAnswer]:
        use_replica = may_lag and self.shards.replica and not self.shards.lacks_entries
        heartbeat = self._follower.fresh_heartbeat() if use_replica else 0
        outcomes = reader.read_each(self.shards, wanted, heartbeat)
        if any(isinstance(each, Declined) and str(each) == "behind" for each in outcomes):
            store_is_behind.set()
        return outcomes

    def write(self, entry: JournalEntry, updates: Updates, *, ranked: bool = False) -> Ranks:
        delivery = ShardDelivery(self.shards, entry.changes, updates, ranked=ranked)
        ranks = delivery.send(Position(entry.id, entry.token))
        for number in delivery.failed:
            self.shards.note_undelivered(number, entry.id)
            store_is_behind.set()
        if ranked and len(ranks) < len(updates):
            unranked = {season: each for season, each in updates.items() if season not in ranks}
            ranks |= ranks_as_written(self.read, unranked)
        return ranks

    def note_undelivered(self, entry: JournalEntry) -> None:
        for number in self.shards.numbers:
            self.shards.note_undelivered(number, entry.id)
        store_is_behind.set()

    def create(self, seasons: Sequence[Season]) -> None:
        """Nobody can write to a season before its row exists, so an empty table is complete."""
        partitions = [partition for season in seasons for partition in partitions_of(season)]
        with suppress(CannotAnswer):
            try:
                generations.begin(self.shards, partitions, "empty")
            except Declined:
                self.catch_up()
                generations.begin(self.shards, partitions, "empty")

    def drop(self, season: Season) -> None:
        with suppress(CannotAnswer):
            generations.free(self.shards, partitions_of(season))

    def start_serving(self) -> None:
        """There is nothing to load."""

    def catch_up(self, *, overdue_only: bool = False, progress: Progress = no_progress) -> None:
        self.shards.connection.follow_failover()
        if reason := self.unfit_reason():
            with self.shards.connection.client() as server:
                server.unlink(*[self.shards.key_of(shard(n)) for n in self.shards.numbers])
            raise CannotAnswer(reason)
        self._follower.catch_up(overdue_only=overdue_only, progress=progress)

    def repair(self, progress: Progress = no_progress) -> None:
        if self._follower.wants_repair and time.monotonic() >= self._next_repair_at:
            started = time.thread_time()
            repair.repair(self.shards, progress)
            # While it waits for another process's rebuild, going over many boards adds up.
            self._next_repair_at = time.monotonic() + min(time.thread_time() - started, 1) * 5

    def rebuild(self, season: Season, progress: Progress) -> int:
        self.catch_up()
        players = rebuild(self.shards, season, progress)
        repair.retire_earlier_layouts(self.shards, season.board.slug)
        return players

    def comparison(self, report: Report) -> RedisComparison:
        self.catch_up()
        return RedisComparison(self.shards, report, self.states)

    def health(self) -> Health:
        inspection, owner = Inspection(self.shards), self.shards.identity.owner
        states = inspection.states.values()
        position = min((each.entry_id for each in states if each.era), default=None)
        if inspection.failure:
            return Health("unreachable", position)
        is_ready = all(s.owner == owner and not (s.is_behind or s.incomplete) for s in states)
        return Health("ready" if is_ready else "catching up", position)

    def states(self, seasons: Sequence[Season]) -> list[str]:
        """A layout is as good as its worst partition, and a season as its best layout."""
        found = generations.inspect(self.shards, [p for s in seasons for p in partitions_of(s)])
        badness = {partition: STATES.index(each.state) for partition, each in found.items()}
        return [
            STATES[min(max(badness[p] for p in layout.partitions) for layout in layouts_of(season))]
            for season in seasons
        ]

    def unfit_reason(self) -> str | None:
        """Evicting a bucket would leave the metadata, and the board would be served in part."""
        for policy in self.shards.connection.eviction_policies():
            if policy.startswith("allkeys"):
                return (
                    f"REDIS_URL names a server whose maxmemory-policy is {policy}, which can evict"
                    " ranks; set it to noeviction"
                )
        return None
