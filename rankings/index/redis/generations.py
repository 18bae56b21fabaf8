"""The life of a partition's keys in Redis: begun, put into service, and freed."""

import secrets
from collections.abc import Collection, Sequence
from typing import NamedTuple

from players.profiles import COUNTRY_CODES
from rankings.core.refusals import CannotAnswer
from rankings.index.redis.layout import Partition
from rankings.index.redis.shards import Script, Shards

# As in updates.lua; starting with enough buckets only saves it from splitting them.
RECORDS_IN_A_BUCKET = 48
KEYS_IN_A_CALL = 500
EVERYONE = "all"
# From best to worst.
STATES = ("ready", "behind", "building", "not ready", "unreachable")

_BEGIN = Script("begin_build")
_RESUME, _PAUSE = Script("building", "resume_build"), Script("building", "pause_build")
_INSPECT, _WITHDRAW = Script("inspect_partition"), Script("withdraw")


class PartitionState(NamedTuple):
    state: str
    # Those that are not served: one being built, or ones to be freed.
    spare_generations: int = 0
    being_built: str = ""


def inspect(shards: Shards, partitions: Sequence[Partition]) -> dict[Partition, PartitionState]:
    replies = shards.run(_INSPECT, [(partition, ()) for partition in partitions])
    return {
        partition: PartitionState("unreachable")
        if isinstance(reply, CannotAnswer)
        else PartitionState(reply[0].decode(), reply[1], reply[2].decode())
        for partition, reply in zip(partitions, replies, strict=True)
    }


def begin(
    shards: Shards,
    partitions: Collection[Partition],
    mode: str = "",
    players_in_each: int = 0,
    kept_for: int = 0,
) -> str:
    """Starts a generation in each, and returns its name. See `lua/begin_build.lua`."""
    name = secrets.token_hex(4)
    arguments = name, players_in_each // RECORDS_IN_A_BUCKET + 1, mode, kept_for
    for reply in shards.run(_BEGIN, [(partition, arguments) for partition in partitions]):
        if isinstance(reply, CannotAnswer):
            raise reply
    return name


def resume(shards: Shards, partitions: Collection[Partition], name: str, mode: str) -> None:
    """Takes over a generation that is being built."""
    shards.run_all(_RESUME, [(partition, (name, mode)) for partition in partitions])


def pause(shards: Shards, partitions: Collection[Partition], name: str) -> None:
    """Lets another builder take over at once, where it would wait for this one's silence."""
    shards.run(_PAUSE, [(partition, (name,)) for partition in partitions])


def withdraw(shards: Shards, partitions: Collection[Partition]) -> None:
    """Stops these being served or fed until they are built again. Raises if they are not ours."""
    shards.run_all(_WITHDRAW, [(partition, ()) for partition in partitions])


def free(shards: Shards, partitions: Collection[Partition]) -> None:
    withdraw(shards, partitions)
    for partition in partitions:
        free_unused(shards, partition)
        with shards.connection.client() as server:
            server.unlink(shards.key_of(partition))


def free_unused(shards: Shards, partition: Partition) -> None:
    """Frees the generations that are neither served nor being built."""
    key = shards.key_of(partition)
    with shards.connection.client() as server:
        metadata = server.hgetall(key)
        for field, buckets in metadata.items():
            kind, _, name = field.decode().partition(":")
            if kind != "buckets" or name.encode() in (metadata.get(b"live"), metadata.get(b"next")):
                continue
            endings = [EVERYONE, "scans", *COUNTRY_CODES, *range(int(buckets))]
            for start in range(0, len(endings), KEYS_IN_A_CALL):
                part = endings[start : start + KEYS_IN_A_CALL]
                server.unlink(*[f"{key}:{name}:{ending}" for ending in part])
            server.hdel(key, field, f"records:{name}", f"ranked:{name}", f"since:{name}")
