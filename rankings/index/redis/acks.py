"""Acknowledgements: each write leaves one in its shard, naming the journal entry it delivered.

They are stored with the data, so a Redis that loses a write loses its ack too. A follower
therefore replays exactly the entries that a shard lacks, and none that their writers delivered.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rankings.index.journal import Position


class Ack(NamedTuple):
    entry: Position
    # How many calls the delivery made to this shard, and a bit for each shard that it went to.
    calls: int
    shards: int
    text: str


def write_acks(token: int, shard_numbers: Sequence[int]) -> list[str]:
    """One for each call of a delivery, given the shard that each goes to."""
    calls = Counter(shard_numbers)
    shards = sum(1 << number for number in calls)
    return [f"{token}:{calls[each]}:{shards:x}:{n}" for n, each in enumerate(shard_numbers)]


def read_acks(members_and_scores: Sequence[bytes]) -> list[Ack]:
    acks = []
    for member, score in zip(members_and_scores[::2], members_and_scores[1::2], strict=True):
        token, calls, shards, _ = member.split(b":")
        entry = Position(int(score), int(token))
        acks.append(Ack(entry, int(calls), int(shards, 16), member.decode()))
    return acks


class Deliveries:
    """What the acks of several shards say together."""

    def __init__(self, by_shard: Mapping[int, Iterable[Ack]]) -> None:
        self._shards: dict[Position, int] = {}
        self._held: dict[Position, dict[int, list[Ack]]] = defaultdict(dict)
        for number, acks in by_shard.items():
            for ack in acks:
                self._shards[ack.entry] = ack.shards
                self._held[ack.entry].setdefault(number, []).append(ack)

    def lacking(self, entry: Position, shards: int) -> int:
        """Of the shards with these bits, those that are not known to have their part of it."""
        lacking = shards & self._shards.get(entry, shards)
        for number, acks in self._held.get(entry, {}).items():
            if len(acks) == acks[0].calls:
                lacking &= ~(1 << number)
        return lacking
