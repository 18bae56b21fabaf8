"""Sends some shards the present state of the standings that journal entries name."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from operator import attrgetter

from rankings.core.refusals import CannotAnswer
from rankings.index import source
from rankings.index.journal import Change, Position
from rankings.index.overlap import overlapping
from rankings.index.redis.shards import Shards
from rankings.index.redis.writer import ShardDelivery

# Redis serves nobody else while it takes one.
CHANGES_IN_A_CHUNK = 1800


class Replay:
    """Afterwards it has, by shard, the acks that it should hold and why a call to it failed."""

    def __init__(self, shards: Shards, numbers: Collection[int], last_entry_id: int) -> None:
        self.acks: dict[int, list[str]] = defaultdict(list)
        self.failed: dict[int, CannotAnswer] = {}
        self._shards, self._numbers, self._last_entry_id = shards, numbers, last_entry_id

    def send(self, changes: Sequence[Change]) -> None:
        # A player's changes then share a chunk and a read. Those of boards, with no id, come last.
        ordered = sorted(changes, key=attrgetter("user_id"), reverse=True)
        with overlapping(self._send) as send:
            for start in range(0, len(ordered), CHANGES_IN_A_CHUNK):
                if self.failed.keys() >= set(self._numbers):
                    break
                chunk = ordered[start : start + CHANGES_IN_A_CHUNK]
                updates = source.by_live_season(source.updates_for(chunk))
                delivery = ShardDelivery(self._shards, chunk, updates)
                delivery.limit_to(self._numbers)
                send(delivery)

    def _send(self, delivery: ShardDelivery) -> None:
        # Under a token of its own, so that its acks are not taken for the last entry's.
        delivery.send(Position(self._last_entry_id, -secrets.randbits(52)), probing=True)
        self.failed |= delivery.failed
        for number, acks in delivery.acks.items():
            self.acks[number] += acks
