"""The life of a partition's keys in Redis: begun, put into service, and freed."""

import secrets
from collections.abc import Collection, Iterator, Sequence

from players.profiles import COUNTRY_CODES
from rankings.index.connection import eviction_fault, reaching_redis
from rankings.index.interface import CannotAnswer
from rankings.index.layout import Partition, layouts_of, partitions_of
from rankings.index.scripts import Script
from seasons.models import Season

# As in write.lua; starting with enough buckets only saves it from splitting them.
RECORDS_IN_A_BUCKET = 48
_KEYS_IN_A_CALL = 500
_EVERYONE = "all"

_begin_build = Script("begin_build")
_finish_build = Script("finish_build")


def begin(
    partitions: Collection[Partition], epoch: int, *, players_in_each: int = 0, defer: bool = False
) -> str:
    """Takes over from another builder or, with `defer`, raises CannotAnswer."""
    if fault := eviction_fault():
        raise CannotAnswer(fault)
    name = secrets.token_hex(4)
    arguments = epoch, name, players_in_each // RECORDS_IN_A_BUCKET + 1, "defer" if defer else ""
    _begin_build.on_all([(partition, arguments) for partition in partitions])
    return name


def carry_over(partitions: Collection[Partition], epoch: int) -> None:
    """Lets these go on into a new epoch. One that cannot be reached is rebuilt when it can."""
    _begin_build.on_each([(partition, (epoch, "")) for partition in partitions])


def finish(partitions: Collection[Partition], name: str, board_revision: int, pulse: int) -> None:
    _finish_build.on_all([(partition, (name, board_revision, pulse)) for partition in partitions])


def start_empty(new_seasons: Sequence[Season]) -> None:
    partitions = [partition for season in new_seasons for partition in partitions_of(season)]
    finish(partitions, begin(partitions, epoch=0), board_revision=0, pulse=0)


def withdraw(partitions: Collection[Partition]) -> None:
    """Stops these being served or fed until they are built again."""
    with reaching_redis() as server:
        pipeline = server.pipeline(transaction=False)
        for partition in partitions:
            pipeline.hdel(partition.key, "live", "next", "pulse")
        pipeline.execute()


def with_keys(seasons: Sequence[Season]) -> list[Season]:
    with reaching_redis() as server:
        pipeline = server.pipeline(transaction=False)
        for season in seasons:
            for partition in partitions_of(season):
                pipeline.exists(partition.key)
        found = iter(pipeline.execute())
    return [season for season in seasons if sum(next(found) for _ in partitions_of(season))]


def free(season: Season) -> None:
    free_partitions(partitions_of(season))


def free_partitions(partitions: Sequence[Partition]) -> None:
    withdraw(partitions)
    for partition in partitions:
        free_unused(partition)
        with reaching_redis() as server:
            server.unlink(partition.key)


def free_unused(partition: Partition) -> None:
    key = partition.key
    with reaching_redis() as server:
        mark = server.hgetall(key)
        for field, buckets in mark.items():
            kind, _, name = field.decode().partition(":")
            if kind != "buckets" or name.encode() in (mark.get(b"live"), mark.get(b"next")):
                continue
            endings = [_EVERYONE, *COUNTRY_CODES, *range(int(buckets))]
            for start in range(0, len(endings), _KEYS_IN_A_CALL):
                part = endings[start : start + _KEYS_IN_A_CALL]
                server.unlink(*[f"{key}:{name}:{ending}" for ending in part])
            server.hdel(key, field, f"records:{name}", f"ranked:{name}", f"since:{name}")


class LiveSets:
    """A direct look at the sets being served, by country ("" for everyone), for checking them."""

    def __init__(self, season: Season) -> None:
        with reaching_redis() as server:
            self._prefixes = [
                f"{partition.key}:{(server.hget(partition.key, 'live') or b'').decode()}:"
                for partition in layouts_of(season)[0].partitions
            ]

    def _keys(self, country: str) -> list[str]:
        return [prefix + (country or _EVERYONE) for prefix in self._prefixes]

    def sizes(self) -> dict[str, int]:
        countries = ["", *COUNTRY_CODES]
        with reaching_redis() as server:
            pipeline = server.pipeline(transaction=False)
            for country in countries:
                for key in self._keys(country):
                    pipeline.zcard(key)
            sizes = iter(pipeline.execute())
        return {country: sum(next(sizes) for _ in self._prefixes) for country in countries}

    def has_scores(self, country: str) -> bool:
        """Whether a member's score is other than 0, which takes its set out of byte order."""
        with reaching_redis() as server:
            return any(
                server.zcount(key, "-inf", "(0") or server.zcount(key, "(0", "+inf")
                for key in self._keys(country)
            )

    def walk(self, country: str) -> Iterator[tuple[int, list[bytes]]]:
        """Cards, a chunk at a time, with the number of the partition that holds them."""
        for number, key in enumerate(self._keys(country)):
            after = b"-"
            while True:
                with reaching_redis() as server:
                    found = server.zrangebylex(key, after, b"+", 0, _KEYS_IN_A_CALL)
                if not found:
                    break
                yield number, found
                after = b"(" + found[-1]

    def holds(self, number: int, country: str, card: bytes) -> bool:
        with reaching_redis() as server:
            return server.zscore(self._keys(country)[number], card) is not None
