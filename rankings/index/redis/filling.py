"""One part of a rebuild: sends a range of a season's players to the partitions being built.

Each chunk leaves a checkpoint in Redis, from which another attempt at the range goes on.
"""

import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import blake2s
from typing import NamedTuple

from django.conf import settings
from msgspec import msgpack

from rankings.core import catalog
from rankings.core.progress import Progress
from rankings.core.refusals import CannotAnswer
from rankings.index import source
from rankings.index.overlap import overlapping
from rankings.index.redis import writer
from rankings.index.redis.connection import Connection
from rankings.index.redis.layout import RedisLayout, layouts_of
from rankings.index.redis.shards import Argument, Call, Script, Shards
from rankings.parts.taking import Work
from seasons.models import Season

_OPEN, _FILL = Script("building", "open_range"), Script("updates", "building", "fill")


class Players(NamedTuple):
    """Those of a season whose ids are above `after`, up to and with `last`."""

    season_id: int
    split_id: int
    partitions: list[int]
    generation: str
    after: bytes
    last: bytes


class Sent(NamedTuple):
    # By this name, each partition can tell whether it still has all that was sent.
    attempt: str = ""
    standings: int = 0


class _Checkpoint(NamedTuple):
    standing_id: str = ""
    done: int = 0


@cache
def _shards_at(url: str) -> Shards:
    return Shards(Connection(url), None)


@Work
def send_players(players: Players, progress: Progress) -> Sent:
    """Sends nothing if the season, or its split, is no longer in use."""
    if not settings.REDIS_URL:
        raise CannotAnswer("this process has no REDIS_URL")
    shards = _shards_at(settings.REDIS_URL)
    shards.identify()
    shards.connection.follow_failover()
    for season in catalog.seasons_by_id([players.season_id]):
        for split, layout in zip(season.board.splits, layouts_of(season), strict=True):
            if split.id == players.split_id and not season.archived:
                return _Attempt(shards, layout, players).run(season, progress)
    return Sent()


class _Attempt:
    def __init__(self, shards: Shards, layout: RedisLayout, players: Players) -> None:
        self._shards, self._layout, self._players = shards, layout, players
        self._name = secrets.token_hex(6)
        self._range = blake2s(msgpack.encode((players.after, players.last))).hexdigest()[:24]
        self._calls_made: Counter[int] = Counter()

    def run(self, season: Season, progress: Progress) -> Sent:
        start, users = self._open(), (self._players.after, self._players.last)
        done = start.done
        with overlapping(self._send) as send:
            for chunk in source.whole_season(season, start.standing_id, users):
                done += len(chunk)
                reached = _Checkpoint(chunk[-1].standing_id, done)
                send(self._calls(writer.route(self._layout, chunk), reached))
                progress(done, 0)
            send([self._call(number, b"", "complete") for number in self._players.partitions])
        return Sent(self._name, done)

    def _open(self) -> _Checkpoint:
        """Gives the checkpoint that every partition has reached."""
        arguments = self._players.generation, self._name, self._range
        calls = [(self._layout.partitions[n], arguments) for n in self._players.partitions]
        return min(
            msgpack.decode(stored, type=_Checkpoint) if stored else _Checkpoint()
            for (stored,) in self._shards.run_all(_OPEN, calls)
        )

    def _calls(self, routed: Mapping[int, list[bytes]], reached: _Checkpoint) -> list[Call]:
        numbers, checkpoint = self._players.partitions, msgpack.encode(reached)
        calls = [self._call(n, packed) for n in numbers for packed in writer.in_parts(routed[n])]
        return calls + [self._call(n, b"", self._range, checkpoint) for n in numbers]

    def _call(self, number: int, *arguments: Argument) -> Call:
        self._calls_made[number] += 1
        head = self._players.generation, self._name, self._calls_made[number]
        return self._layout.partitions[number], (*head, *arguments)

    def _send(self, calls: Sequence[Call]) -> None:
        # Two at a time: Redis would run a longer pipeline through before it served anyone else.
        for start in range(0, len(calls), 2):
            self._shards.run_all(_FILL, calls[start : start + 2])
