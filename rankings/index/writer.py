"""Sends updates to the partitions where they belong."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from rankings.cards import PLACE_BYTES
from rankings.index.connection import skip_if_resting
from rankings.index.interface import Around, CannotAnswer, Update
from rankings.index.layout import Layout, Partition, layouts_of
from rankings.index.reader import read_each
from rankings.index.scripts import Argument, Call, Declined, Reply, Script
from seasons.models import Season

# Keeps one script call, during which Redis does nothing else, to about ten milliseconds.
UPDATES_IN_A_CALL = 500

Ranks = dict[Season, dict[str, int]]
# For each partition's number, the packed updates that go to it.
_Routed = dict[int, list[bytes]]

_write = Script("write")
_inspect = Script("inspect")
_TWO_BYTES = struct.Struct(">H").pack


def _pack(digest: bytes, user_id: bytes, update: Update, card: bytes) -> bytes:
    record = update.revision.to_bytes(7)
    if card:
        record += card[:PLACE_BYTES] + update.country.encode()
    sizes = len(record).to_bytes(), _TWO_BYTES(len(user_id)), _TWO_BYTES(len(card))
    return b"".join((digest, sizes[0], record, sizes[1], user_id, sizes[2], card))


def _homes(layout: Layout, update: Update) -> Iterator[tuple[int, bytes]]:
    """The partitions that hold an update, each with its packed form."""
    user_id = update.user_id.encode()
    digest = layout.digest(user_id)
    packed = _pack(digest, user_id, update, update.card)
    if not layout.by_score:
        yield layout.number_for_digest(digest), packed
    elif update.card:
        yield layout.number_for_key(update.card), packed
    else:
        yield from ((number, packed) for number in range(len(layout.partitions)))


def _route(layout: Layout, updates: Sequence[Update]) -> _Routed:
    routed: _Routed = defaultdict(list)
    for update in updates:
        for number, packed in _homes(layout, update):
            routed[number].append(packed)
    return routed


def _route_departures(layout: Layout, updates: Sequence[Update]) -> _Routed:
    """A removal for the range that a player has left; for every other, if that is not known."""
    routed: _Routed = defaultdict(list)
    for update in updates:
        if not update.card or update.previous_key == b"":
            continue
        left = set(range(len(layout.partitions)))
        if update.previous_key is not None:
            left = {layout.number_for_key(update.previous_key)}
        user_id = update.user_id.encode()
        for number in left - {layout.number_for_key(update.card)}:
            routed[number].append(_pack(layout.digest(user_id), user_id, update, b""))
    return routed


def _calls(partition: Partition, head: Sequence[Argument], packed: list[bytes]) -> list[Call]:
    return [
        (partition, (*head, b"".join(packed[start : start + UPDATES_IN_A_CALL])))
        for start in range(0, len(packed), UPDATES_IN_A_CALL)
    ]


def write(updates: Mapping[Season, Sequence[Update]], *, ranked: bool = False) -> Ranks:
    """With `ranked`, returns the players' ranks after all the updates, where the index has them.

    Raises CannotAnswer unless every partition was reached. One that is not ready ignores its
    updates, which loses nothing: they are committed, and its rebuild has yet to start reading.
    """
    skip_if_resting()
    arrivals: list[Call] = []
    departures: list[Call] = []
    # The write script itself ranks a season that is one partition and takes one call.
    ranked_by_call: dict[int, Season] = {}
    for season, each in updates.items():
        for layout in layouts_of(season):
            partitions, ties = layout.partitions, ""
            if ranked and len(partitions) == 1 and 0 < len(each) <= UPDATES_IN_A_CALL:
                ranked_by_call[len(arrivals)], ties = season, season.board.ties
            for number, packed in _route(layout, each).items():
                arrivals += _calls(partitions[number], ("", ties), packed)
            for number, packed in (
                _route_departures(layout, each).items() if layout.by_score else ()
            ):
                departures += _calls(partitions[number], ("", ""), packed)
    replies = _send(arrivals)
    # Only now, so that a player who changes range is never in neither.
    _send(departures)

    ranks: Ranks = {}
    for number, season in ranked_by_call.items():
        if isinstance(reply := replies[number], list):
            ranks[season] = dict(zip([u.user_id for u in updates[season]], reply, strict=True))
    unsettled = updates.keys() - ranks.keys() if ranked else ()
    with suppress(CannotAnswer):
        ranks |= _read_ranks({season: updates[season] for season in unsettled})
    return ranks


def _send(calls: list[Call]) -> list[Reply]:
    replies = _write.on_each(calls) if calls else []
    for reply in replies:
        if isinstance(reply, CannotAnswer) and not isinstance(reply, Declined):
            raise reply
    return replies


def _read_ranks(updates: Mapping[Season, Sequence[Update]]) -> Ranks:
    asked = {
        season: [Around(update.user_id, written=update.card) for update in each]
        for season, each in updates.items()
    }
    wanted = [
        (season, each[start : start + UPDATES_IN_A_CALL])
        for season, each in asked.items()
        for start in range(0, len(each), UPDATES_IN_A_CALL)
    ]
    ranks: Ranks = defaultdict(dict)
    for (season, windows), runs in zip(wanted, read_each(wanted) if wanted else [], strict=True):
        if isinstance(runs, list):
            ranks[season].update((w.user_id, r.rank) for w, r in zip(windows, runs, strict=True))
    return ranks


def filling(
    layout: Layout, generation: str, building: Mapping[int, Partition], updates: Sequence[Update]
) -> list[Call]:
    """The calls that give a generation being built its share of these updates."""
    routed = _route(layout, updates)
    return [
        call
        for number, partition in building.items()
        # Even with no updates, so that the partition knows that its builder is alive.
        for call in _calls(partition, (generation, ""), routed[number] or [b""])
    ]


def fill(calls: Sequence[Call]) -> None:
    # Two at a time: Redis would run a longer pipeline through before it served anyone else.
    for start in range(0, len(calls), 2):
        _write.on_all(calls[start : start + 2])


def home_of(season: Season, ranked: Update) -> int:
    """The number of the partition that serves a ranked player."""
    return next(_homes(layouts_of(season)[0], ranked))[0]


def not_held(season: Season, updates: Sequence[Update]) -> list[Update]:
    """For at most UPDATES_IN_A_CALL updates."""
    layout = layouts_of(season)[0]
    routed: dict[int, list[tuple[Update, bytes]]] = defaultdict(list)
    for update in updates:
        for number, packed in _homes(layout, update):
            routed[number].append((update, packed))
    calls = [(layout.partitions[n], [b"".join(p for _, p in each)]) for n, each in routed.items()]
    replies = _inspect.on_all(calls)
    return [
        each[n][0] for each, places in zip(routed.values(), replies, strict=True) for n in places
    ]
