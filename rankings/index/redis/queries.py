"""What one partition can be asked, packed as `lua/read.lua` takes it."""

import struct
from collections.abc import Callable

from rankings.core.sort_keys import GROUP_BYTES, group_range
from rankings.index.partitions.queries import Near, Query
from rankings.index.windows import Around, Page, ScatteredSlice, Slice, standing_id

Digest = Callable[[bytes], bytes]

_HEAD = struct.Struct(">cIIB")
# With their length in front.
_BOUNDS = struct.Struct(f"{2 * GROUP_BYTES + 1}p")
_COUNTS = struct.Struct(">IIIQ")


def _query(
    kind: bytes, first: int, second: int, country: str, subject: bytes = b"", group: str = ""
) -> bytes:
    head = _HEAD.pack(kind, first, second, len(country))
    bounds = _BOUNDS.pack(b"".join(group_range(group))) if group else b"\0"
    return b"".join((head, country.encode(), bounds, len(subject).to_bytes(4), subject))


def pack(digest: Digest, query: Query) -> bytes:
    if isinstance(query, Page):
        return _query(b"P", query.offset, query.limit, query.country, b"", query.group)
    if isinstance(query, Near):
        return _query(b"N", query.before, query.onwards, query.country, query.key)
    if isinstance(query, Around):
        subject = digest(standing_id(query.user_id, query.group).encode()) + query.user_id.encode()
        return _query(b"A", query.span, query.span + 1, query.country, subject, query.group)
    ending, user_ids = standing_id("", query.group).encode(), map(str.encode, query.user_ids)
    packed = [digest(each + ending) + len(each).to_bytes(2) + each for each in user_ids]
    return _query(b"F", 0, 0, query.country, b"".join(packed), query.group)


def slice_from(reply: list[bytes]) -> Slice:
    """Unpacks the answer to one query: members, and then the numbers."""
    numbers = reply.pop()
    total, position, rank, revision = _COUNTS.unpack_from(numbers)
    if len(numbers) == _COUNTS.size:
        return Slice(total, position, rank, reply, revision)
    places = struct.unpack_from(f">{2 * len(reply)}I", numbers, _COUNTS.size)
    return ScatteredSlice.of(total, zip(places[::2], places[1::2], reply, strict=True))
