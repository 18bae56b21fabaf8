"""What one partition can be asked, packed as `lua/read.lua` takes it."""

import struct

from rankings.index.windows import Slice

_HEAD = struct.Struct(">cIIB")
_COUNTS = struct.Struct(">IIIQ")


def _query(kind: bytes, first: int, second: int, country: str, subject: bytes = b"") -> bytes:
    head = _HEAD.pack(kind, first, second, len(country))
    return b"".join((head, country.encode(), len(subject).to_bytes(2), subject))


def page(offset: int, limit: int, country: str) -> bytes:
    return _query(b"P", offset, limit, country)


def around(digest: bytes, user_id: bytes, span: int, country: str) -> bytes:
    return _query(b"A", span, span + 1, country, digest + user_id)


def near(key: bytes, before: int, onwards: int, country: str) -> bytes:
    """With no members asked for, the run still says what position and rank the key would have."""
    return _query(b"N", before, onwards, country, key)


def slice_from(reply: list[bytes]) -> Slice:
    total, position, rank, revision = _COUNTS.unpack(reply.pop())
    return Slice(total, position, rank, reply, revision)
