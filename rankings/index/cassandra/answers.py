"""Answers queries from one partition. A country or a group is a range of its tree."""

from collections.abc import Sequence

from rankings.core import sort_keys
from rankings.core.refusals import CannotAnswer
from rankings.index.cassandra.partition import Partition, ranking_prefix
from rankings.index.partitions.layout import Layout
from rankings.index.partitions.queries import Near, Query
from rankings.index.windows import (
    Around,
    Contiguous,
    Page,
    Slice,
    assemble,
    contiguous_parts,
    standing_id,
)

_Simple = Contiguous | Near


def answer(
    partition: Partition, layout: Layout, tie_bytes: int, queries: Sequence[Query]
) -> list[Slice]:
    """A slice for each query, all from one instant."""
    windows = [each for each in queries if not isinstance(each, Near)]
    parts = contiguous_parts(windows)
    simple: list[_Simple] = [*parts, *(each for each in queries if isinstance(each, Near))]
    found = partition.at_one_instant(lambda: _slices(partition, layout, tie_bytes, simple))
    assembled = iter(assemble(windows, {each: found[each] for each in parts}))
    return [found[each] if isinstance(each, Near) else next(assembled) for each in queries]


def _slices(
    partition: Partition, layout: Layout, tie_bytes: int, queries: Sequence[_Simple]
) -> dict[_Simple, Slice]:
    # Where in the tree each query is centred: at a player's member, or at a key.
    centres = _find_players(partition, layout, [q for q in queries if isinstance(q, Around)])
    centres |= {q: ranking_prefix(q.country) + q.key for q in queries if isinstance(q, Near)}
    bounds = {query: _bounds(query) for query in queries}
    tree, prefix_bytes = partition.tree(), len(ranking_prefix(""))
    below = tree.counts_below([*centres.values(), *(b for pair in bounds.values() for b in pair)])

    offsets: dict[_Simple, range] = {}
    for query, (low, high) in bounds.items():
        if isinstance(query, Page):
            start = below[low] + query.offset
            offsets[query] = range(start, min(start + query.limit, below[high]))
        elif query in centres:
            own, (before, onwards) = below[centres[query]], _reach(query)
            offsets[query] = range(max(own - before, below[low]), min(own + onwards, below[high]))
    members = tree.members_at(offset for each in offsets.values() for offset in each)
    if any(isinstance(q, Around) and members.get(below[key]) != key for q, key in centres.items()):
        # A batch that timed out may have reached the root on a replica, and not yet the record.
        raise CannotAnswer("a record is behind its tree")

    firsts = {q: members[each[0]] if each else centres.get(q) for q, each in offsets.items()}
    ties = {query: first[: prefix_bytes + tie_bytes] for query, first in firsts.items() if first}
    below |= tree.counts_below(ties.values())

    slices = {}
    for query, (low, high) in bounds.items():
        slices[query] = slice_ = Slice(below[high] - below[low])
        if query in offsets:
            slice_.position = offsets[query].start - below[low] + 1
            slice_.rank = below[ties[query]] - below[low] + 1 if query in ties else slice_.position
            slice_.members = [members[offset][prefix_bytes:] for offset in offsets[query]]
    return slices


def _find_players(
    partition: Partition, layout: Layout, queries: Sequence[Around]
) -> dict[_Simple, bytes]:
    """The key in the tree of each player who is ranked where their query asks."""
    written = {q: ranking_prefix(q.country) + q.written for q in queries if q.written}
    # A writer's process has just cached those leaves, so this spares it the records.
    held = partition.tree().held(written.values()) if written else set()
    found: dict[_Simple, bytes] = {query: key for query, key in written.items() if key in held}
    digests = {
        query: layout.digest(standing_id(query.user_id, query.group).encode())
        for query in queries
        if query not in found
    }
    records = partition.records(digests.values())
    for query, digest in digests.items():
        member = records[digest].member
        if member and query.country in ("", sort_keys.country_of(member)):
            found[query] = ranking_prefix(query.country) + member
    return found


def _bounds(query: _Simple) -> tuple[bytes, bytes]:
    low, high = sort_keys.group_range("" if isinstance(query, Near) else query.group)
    prefix = ranking_prefix(query.country)
    return prefix + low, prefix + high


def _reach(query: Around | Near) -> tuple[int, int]:
    """How many members it wants before its centre, and from there on."""
    if isinstance(query, Near):
        return query.before, query.onwards
    return query.span, query.span + 1
