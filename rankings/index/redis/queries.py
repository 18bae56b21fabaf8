"""What one partition can be asked, packed as `lua/read.lua` takes it."""

import struct
from collections.abc import Callable, Iterable

from rankings.index.windows import ScatteredSlice, Slice

_HEAD = struct.Struct(">cIIB")
_COUNTS = struct.Struct(">IIIQ")


def _query(kind: bytes, first: int, second: int, country: str, subject: bytes = b"") -> bytes:
    head = _HEAD.pack(kind, first, second, len(country))
    return b"".join((head, country.encode(), len(subject).to_bytes(2), subject))


def page(offset: int, limit: int, country: str) -> bytes:
    return _query(b"P", offset, limit, country)


def around(digest: bytes, user_id: bytes, span: int, country: str) -> bytes:
    return _query(b"A", span, span + 1, country, digest + user_id)


def friends(digest: Callable[[bytes], bytes], user_ids: Iterable[bytes], country: str) -> bytes:
    packed = [digest(each) + len(each).to_bytes(2) + each for each in user_ids]
    return _query(b"F", 0, 0, country, b"".join(packed))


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
