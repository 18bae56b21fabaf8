"""Compares Cassandra with standings that are known to be right, while writes go on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rankings.core import catalog, sort_keys
from rankings.core.refusals import CannotAnswer
from rankings.index import journal, source
from rankings.index.cassandra.follower import Follower
from rankings.index.cassandra.partition import Partition, ranking_prefix, tree_keys
from rankings.index.cassandra.registry import Table
from rankings.index.cassandra.tables import Tables, layout_of, route
from rankings.index.store import Report, Stretch, Updates
from rankings.index.windows import Update
from seasons.models import Season

_KEYS_IN_A_LOOK = 500
_PREFIX_BYTES = len(ranking_prefix(""))


class CassandraComparison:
    """A `Comparison`. It looks no further at a season once that is found wrong."""

    def __init__(self, tables: Tables, follower: Follower, report: Report) -> None:
        self._tables, self._follower, self._report = tables, follower, report
        self._wrong_seasons: set[Season] = set()

    def compare(self, chunk: Updates) -> None:
        for season, updates in chunk.items():
            if not season.archived and season not in self._wrong_seasons:
                with self._noting_failure(season):
                    self._compare(season, updates)

    def finish(self) -> None:
        """Each chunk was compared at once."""

    def suspect_stretches(self, season: Season, ranked: Mapping[str, int]) -> list[Stretch]:
        """Every standing was found, so trees of the expected size hold nothing else.

        A stretch is a whole partition, whose tree has each player once more under their country.
        """
        expected = 2 * sum(ranked.values()) - ranked.get("", 0)
        with self._noting_failure(season):
            sizes = list(map(_size, self._tables.partitions(self._table(season))))
            if sum(sizes) != expected:
                return [Stretch(season.pk, n, "", b"", b"", size) for n, size in enumerate(sizes)]
        return []

    def look_for_extra_members(self, season: Season, stretch: Stretch) -> None:
        with self._noting_failure(season):
            table, number = self._table(season), stretch.partition

            def partition() -> Partition:
                return self._tables.partitions(table)[number]

            # The board may have been split anew since the stretch was chosen.
            for keys in _walk(partition) if number < table.size else ():
                if suspects := _without_standing(season, table, number, keys):
                    self._table(season)
                    still_there = _held(partition(), suspects)
                    for key in _without_standing(season, table, number, still_there):
                        what = "Cassandra holds an entry that no standing has"
                        self._note(season, what, _owner(season, key))

    def _note(self, season: Season, what: str, user_id: str = "") -> None:
        self._wrong_seasons.add(season)
        self._report(season, what, user_id)

    @contextmanager
    def _noting_failure(self, season: Season) -> Iterator[None]:
        try:
            yield
        except CannotAnswer as reason:
            # The season may also have been archived or deleted meanwhile.
            if (current := catalog.current_season(season)) and not current.archived:
                self._note(season, str(reason))

    def _table(self, season: Season) -> Table:
        """The season's table, with all that has been committed so far."""
        tables = self._follower.reach(journal.head().id, [season.index_name]).tables
        if season.index_name not in tables:
            raise CannotAnswer("Cassandra has no complete copy")
        return tables[season.index_name]

    def _compare(self, season: Season, updates: Sequence[Update]) -> None:
        table = self._table(season)
        partitions = self._tables.partitions(table)

        def not_held(number: int, own: Mapping[bytes, Update]) -> list[Update]:
            items, partition = list(own.items()), partitions[number]
            parts = (items[n : n + _KEYS_IN_A_LOOK] for n in range(0, len(items), _KEYS_IN_A_LOOK))
            return [update for part in parts for update in _not_held(partition, dict(part))]

        found = self._tables.in_each(route(layout_of(season, table), updates), not_held)
        suspects = [update for each in found for update in each]
        # A standing that has moved since it was read is no difference.
        stored = source.of_standings(season.pk, [update.standing_id for update in suspects])
        for update in suspects:
            if stored.get(update.standing_id) == update:
                self._note(season, "Cassandra differs from the standing", update.user_id)


def _size(partition: Partition) -> int:
    last = sort_keys.ABOVE_ALL
    return partition.at_one_instant(lambda: partition.tree().counts_below([last])[last])


def _held(partition: Partition, keys: Sequence[bytes]) -> list[bytes]:
    return sorted(partition.at_one_instant(lambda: partition.tree().held(keys)))


def _not_held(partition: Partition, updates: Mapping[bytes, Update]) -> list[Update]:
    keys = {digest: tree_keys(update.member) for digest, update in updates.items()}

    def look() -> list[Update]:
        records = partition.records(updates)
        held = partition.tree().held(key for each in keys.values() for key in each)
        return [
            update
            for digest, update in updates.items()
            if records[digest].member != update.member
            or records[digest].revision > update.revision
            or not held.issuperset(keys[digest])
        ]

    return partition.at_one_instant(look)


def _walk(opened: Callable[[], Partition]) -> Iterator[list[bytes]]:
    """Every key of a partition's tree, a chunk at a time, each from a new look."""
    start = sort_keys.BELOW_ALL
    while keys := _keys_from(opened(), start):
        yield keys
        start = keys[-1] + b"\0"


def _keys_from(partition: Partition, start: bytes) -> list[bytes]:
    def look() -> list[bytes]:
        tree = partition.tree()
        below = tree.counts_below([start, sort_keys.ABOVE_ALL])
        stop = min(below[start] + _KEYS_IN_A_LOOK, below[sort_keys.ABOVE_ALL])
        return list(tree.members_at(range(below[start], stop)).values())

    return partition.at_one_instant(look)


def _owner(season: Season, key: bytes) -> str:
    return sort_keys.owner_of(season.board, key[_PREFIX_BYTES:]).decode(errors="replace")


def _without_standing(
    season: Season, table: Table, number: int, keys: Sequence[bytes]
) -> list[bytes]:
    """The keys that no standing puts in that partition."""
    stored = list(source.of_players(season.pk, {_owner(season, key) for key in keys}))
    own = route(layout_of(season, table), stored)[number].values()
    expected = {key for update in own for key in tree_keys(update.member)}
    return [key for key in keys if key not in expected]
