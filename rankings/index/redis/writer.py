"""Sends updates to the partitions where they belong."""

import struct
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from rankings.core.refusals import CannotAnswer
from rankings.core.sort_keys import group_bytes, tie_bytes
from rankings.index.journal import Change, Position
from rankings.index.redis.acks import write_acks
from rankings.index.redis.layout import RedisLayout, layouts_of
from rankings.index.redis.shards import Call, Declined, Reply, Script, Shards, shard
from rankings.index.store import Ranks, Updates, takes_ranks
from rankings.index.windows import Update
from seasons.models import Season

# Keeps one script call, during which Redis does nothing else, to about ten milliseconds.
UPDATES_IN_A_CALL = 500

# For each partition's number, the packed updates that go to it.
_Routed = dict[int, list[bytes]]

_WRITE = Script("updates", "write")
_BOARD = Script("board")
# The changes after which a shard may hold tables that are no longer needed.
_FREEING = ("split", "season.archived", "board.deleted")
_TWO_BYTES = struct.Struct(">H").pack


class ShardDelivery:
    """The calls that take some updates, and any changes to boards, to their shards."""

    def __init__(
        self, shards: Shards, changes: Sequence[Change], updates: Updates, *, ranked: bool = False
    ) -> None:
        self._shards, self._updates = shards, updates
        self._arrivals: list[Call] = []
        self._departures: list[Call] = []
        self._boards = _board_calls(shards, changes)
        # The write script itself ranks a season that is one partition and takes one call.
        self._ranked_by_call: dict[int, Season] = {}
        for season, each in updates.items():
            for layout in layouts_of(season):
                self._add(season, layout, each, ranked and takes_ranks(season))
        # By shard: the acks that it should now hold, and whether a call to it has failed.
        self.acks: dict[int, list[str]] = defaultdict(list)
        self.failed: dict[int, CannotAnswer] = {}

    def _add(
        self, season: Season, layout: RedisLayout, updates: Sequence[Update], ranked: bool
    ) -> None:
        ranking = 0, 0
        if ranked and len(layout.partitions) == 1 and 0 < len(updates) <= UPDATES_IN_A_CALL:
            self._ranked_by_call[len(self._arrivals)] = season
            ranking = tie_bytes(season.board), group_bytes(season.board)
        for number, packed in route(layout, updates).items():
            self._arrivals += [(layout.partitions[number], (*ranking, p)) for p in in_parts(packed)]
        for number, packed in _route_departures(layout, updates).items():
            self._departures += [(layout.partitions[number], (0, 0, p)) for p in in_parts(packed)]

    def limit_to(self, shard_numbers: Collection[int]) -> None:
        for calls in (self._arrivals, self._departures, self._boards):
            calls[:] = [c for c in calls if self._shards.number_of(c[0]) in shard_numbers]

    def send(self, entry: Position, *, probing: bool = False) -> Ranks:
        """Returns the ranks that the write script gave."""
        calls = [*self._arrivals, *self._departures, *self._boards]
        numbers = [self._shards.number_of(partition) for partition, _ in calls]
        acks = zip(numbers, write_acks(entry.token, numbers), strict=True)

        def send_round(script: Script, round_: list[Call]) -> list[Reply]:
            own = [next(acks) for _ in round_]
            signed: list[Call] = [
                (partition, (entry.id, ack, *arguments))
                for (partition, arguments), (_, ack) in zip(round_, own, strict=True)
            ]
            replies = self._shards.run(script, signed, probing=probing)
            for (number, ack), reply in zip(own, replies, strict=True):
                self.acks[number].append(ack)
                if isinstance(reply, CannotAnswer) and not isinstance(reply, Declined):
                    self.failed[number] = reply
            return replies

        replies = send_round(_WRITE, self._arrivals)
        if self._departures and self.failed:
            # Each would take a player from a range whom no other range is sure to have.
            self.failed = dict.fromkeys(numbers, next(iter(self.failed.values())))
        elif self._departures or self._boards:
            # Only now, so that a player who changes range is never in neither.
            send_round(_WRITE, self._departures)
            send_round(_BOARD, self._boards)
        return {
            season: dict(zip([u.standing_id for u in self._updates[season]], reply, strict=True))
            for number, season in self._ranked_by_call.items()
            if isinstance(reply := replies[number], list)
        }


def _board_calls(shards: Shards, changes: Sequence[Change]) -> list[Call]:
    """A reader's script compares the revision of its copy of a board with the one sent here."""
    of_boards = [change for change in changes if change.board_id and not change.user_id]
    if not of_boards:
        return []
    needs_repair = any(change.type in _FREEING for change in of_boards)
    revisions = {change.board_id: change.revision for change in of_boards}
    arguments = int(needs_repair), *(each for pair in revisions.items() for each in pair)
    return [(shard(number), arguments) for number in shards.numbers]


def in_parts(packed: Sequence[bytes]) -> list[bytes]:
    """Packed updates, joined into as few calls' worth as can be."""
    starts = range(0, len(packed), UPDATES_IN_A_CALL)
    return [b"".join(packed[start : start + UPDATES_IN_A_CALL]) for start in starts]


def _pack(
    layout: RedisLayout, digest: bytes, user_id: bytes, update: Update, member: bytes
) -> bytes:
    record = update.revision.to_bytes(7)
    if member:
        record += member[: layout.place_bytes] + update.country.encode()
    sizes = len(record).to_bytes(), _TWO_BYTES(len(user_id)), _TWO_BYTES(len(member))
    return b"".join((digest, sizes[0], record, sizes[1], user_id, sizes[2], member))


def homes(layout: RedisLayout, update: Update) -> Iterator[tuple[int, bytes]]:
    """The numbers of the partitions that hold an update, each with its packed form."""
    user_id = update.user_id.encode()
    digest = layout.digest(update.standing_id.encode() if update.group else user_id)
    packed = _pack(layout, digest, user_id, update, update.member)
    if update.group:
        yield layout.number_for_group(update.group), packed
    elif not layout.by_score:
        yield layout.number_for_digest(digest), packed
    elif update.member:
        yield layout.number_for_key(update.member), packed
    else:
        yield from ((number, packed) for number in range(len(layout.partitions)))


def route(layout: RedisLayout, updates: Sequence[Update]) -> _Routed:
    routed: _Routed = defaultdict(list)
    for update in updates:
        for number, packed in homes(layout, update):
            routed[number].append(packed)
    return routed


def _route_departures(layout: RedisLayout, updates: Sequence[Update]) -> _Routed:
    """A removal for the range that a player has left; for every other, if that is not known."""
    routed: _Routed = defaultdict(list)
    for update in updates if layout.by_score else ():
        if not update.member or update.previous_key == b"":
            continue
        left = set(range(len(layout.partitions)))
        if update.previous_key is not None:
            left = {layout.number_for_key(update.previous_key)}
        user_id = update.user_id.encode()
        for number in left - {layout.number_for_key(update.member)}:
            routed[number].append(_pack(layout, layout.digest(user_id), user_id, update, b""))
    return routed
