"""A place in a season's order, with all that it takes to go on ranking from there.

The database can count its way from one cursor to a later one in the index alone. So the parts of
a final table start from exact ranks without waiting for each other.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from rankings.core import sort_keys, sql
from rankings.index.ties import RankCounter
from seasons.models import Season

# Rows by country, and under "" in all.
Counts = dict[str, int]


class Cursor(Struct, frozen=True):
    """The last row passed, and the rows up to it: all, those with its score, those of its group."""

    key: bytes = sort_keys.BELOW_ALL
    group: bytes = b""
    totals: Counts = {}
    tied: Counts = {}
    in_group: Counts = {}

    @property
    def position(self) -> int:
        return self.totals.get("", 0)

    def counter(self, season: Season, country: str) -> RankCounter:
        """Gives the shared ranks of the next keys of one country, or of all."""
        length, before = sort_keys.score_bytes(season.board), self.totals.get(country, 0)
        return RankCounter(
            length, before, before - self.tied.get(country, 0) + 1, self.key[:length]
        )

    def past(self, season: Season, standings: sql.Rows) -> "Cursor":
        """The cursor after the next standings, each a key, a country and a group."""
        if not standings:
            return self
        key, _, group = standings[-1]
        keys, countries, _ = zip(*standings, strict=True)
        starts = (bisect_left(keys, prefix) for prefix in _prefixes(season, key))
        return self._moved(season, key, group, [Counter(countries[start:]) for start in starts])

    def counted_to(self, season: Season, key: bytes, group: bytes) -> "Cursor":
        """The cursor at a later standing."""
        _, *prefixes = _prefixes(season, key)
        rows = sql.fetch(
            "SELECT country, COUNT(*), SUM(sort_key >= %s), SUM(sort_key >= %s)"
            f" FROM rankings_standing{sql.using('standing_in_order')}"
            " WHERE season_id = %s AND sort_key > %s AND sort_key <= %s GROUP BY country",
            [*prefixes, season.pk, self.key, key],
        )
        counts = [{row[0]: int(row[column]) for row in rows} for column in (1, 2, 3)]
        return self._moved(season, key, group, counts)

    def _moved(
        self, season: Season, key: bytes, group: bytes, counts: Sequence[Mapping[str, int]]
    ) -> "Cursor":
        """Each count goes on if the new key has the old one's prefix, and else starts again."""
        before = self.totals, self.tied, self.in_group
        sums = []
        for prefix, old, new in zip(_prefixes(season, key), before, counts, strict=True):
            kept = Counter(old if self.key.startswith(prefix) else {})
            sums.append(dict(kept + Counter({**new, "": sum(new.values())})))
        return Cursor(key, group, *sums)


def _prefixes(season: Season, key: bytes) -> tuple[bytes, bytes, bytes]:
    """What a key shares with all, with those of its score, and with those of its group."""
    board = season.board
    return b"", key[: sort_keys.score_bytes(board)], key[: sort_keys.group_bytes(board)]
