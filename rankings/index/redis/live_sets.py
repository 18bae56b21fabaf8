"""Reads the sorted sets that are being served directly, for a check."""

from collections.abc import Iterator
from itertools import pairwise

from players.profiles import COUNTRY_CODES
from rankings.core import sort_keys
from rankings.index.redis.generations import EVERYONE, KEYS_IN_A_CALL
from rankings.index.redis.layout import layouts_of
from rankings.index.redis.shards import Shards
from rankings.index.store import Stretch
from seasons.models import Season


class LiveSets:
    """A direct look at the sets being served, by country ("" for everyone), for checking them."""

    def __init__(self, shards: Shards, season: Season) -> None:
        self._connection = shards.connection
        self._season_id = season.pk
        keys = [shards.key_of(partition) for partition in layouts_of(season)[0].partitions]
        with self._connection.client() as server:
            self._prefixes = [
                f"{key}:{(server.hget(key, 'live') or b'').decode()}:" for key in keys
            ]

    def _keys(self, country: str) -> list[str]:
        return [prefix + (country or EVERYONE) for prefix in self._prefixes]

    def sizes(self) -> dict[str, int]:
        countries = ["", *COUNTRY_CODES]
        with self._connection.client() as server:
            pipeline = server.pipeline(transaction=False)
            for country in countries:
                for key in self._keys(country):
                    pipeline.zcard(key)
            sizes = iter(pipeline.execute())
        return {country: sum(next(sizes) for _ in self._prefixes) for country in countries}

    def has_scores(self, country: str) -> bool:
        """Whether a member's score is other than 0, which takes its set out of byte order."""
        with self._connection.client() as server:
            return any(
                server.zcount(key, "-inf", "(0") or server.zcount(key, "(0", "+inf")
                for key in self._keys(country)
            )

    def stretches(self, country: str, most: int) -> Iterator[Stretch]:
        """Cuts a country's sets up. The last stretch of each has an empty `high`, and no end."""
        for number, key in enumerate(self._keys(country)):
            with self._connection.client() as server:
                size = server.zcard(key)
                firsts = [m for n in range(most, size, most) for m in server.zrange(key, n, n)]
            # They are stored, so without names and avatars. A stray member may have no key.
            cuts = sorted(set(map(sort_keys.key_of, firsts)) - {b""})
            for low, high in pairwise([b"", *cuts, b""]) if size else ():
                yield Stretch(self._season_id, number, country, low, high, size // (len(cuts) + 1))

    def walk(self, stretch: Stretch) -> Iterator[list[bytes]]:
        """Its members, a chunk at a time."""
        key = self._keys(stretch.country)[stretch.partition]
        low, high = b"[" + stretch.low, b"(" + stretch.high if stretch.high else b"+"
        while True:
            with self._connection.client() as server:
                found = server.zrangebylex(key, low, high, 0, KEYS_IN_A_CALL)
            if not found:
                return
            yield found
            low = b"(" + found[-1]

    def holds(self, number: int, country: str, member: bytes) -> bool:
        with self._connection.client() as server:
            return server.zscore(self._keys(country)[number], member) is not None
