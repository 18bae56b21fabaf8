"""What one partition can be asked, packed as `lua/read.lua` takes it."""

import struct
from collections.abc import Callable, Iterable

from rankings.core.sort_keys import GROUP_BYTES, group_range
from rankings.index.windows import ScatteredSlice, Slice, standing_id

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


def page(offset: int, limit: int, country: str, group: str = "") -> bytes:
    return _query(b"P", offset, limit, country, b"", group)


def around(digest: Digest, user_id: str, span: int, country: str, group: str) -> bytes:
    subject = digest(standing_id(user_id, group).encode()) + user_id.encode()
    return _query(b"A", span, span + 1, country, subject, group)


def friends(digest: Digest, user_ids: Iterable[str], country: str, group: str) -> bytes:
    ending = standing_id("", group).encode()
    packed = [digest(u + ending) + len(u).to_bytes(2) + u for u in map(str.encode, user_ids)]
    return _query(b"F", 0, 0, country, b"".join(packed), group)


def near(key: bytes, before: int, onwards: int, country: str) -> bytes:
    """The members near a key. With none asked for, it gives the key's own position and rank."""
    return _query(b"N", before, onwards, country, key)


def slice_from(reply: list[bytes]) -> Slice:
    """Unpacks the answer to one query: members, and then the numbers."""
    numbers = reply.pop()
    total, position, rank, revision = _COUNTS.unpack_from(numbers)
    if len(numbers) == _COUNTS.size:
        return Slice(total, position, rank, reply, revision)
    places = struct.unpack_from(f">{2 * len(reply)}I", numbers, _COUNTS.size)
    return ScatteredSlice.of(total, zip(places[::2], places[1::2], reply, strict=True))
