"""Turns sort keys that are in order into ranks. Everything that numbers a list does it here."""

from collections.abc import Iterable

from msgspec import Struct


class RankCounter(Struct, gc=False):
    """Ranks the keys or members of one list, which may come a part at a time.

    `tie_bytes` is from `sort_keys.tie_bytes`. The other fields are those of the last key counted.
    """

    tie_bytes: int
    position: int = 0
    rank: int = 0
    tie_prefix: bytes = b""

    def count(self, keys: Iterable[bytes]) -> list[int]:
        """The ranks of the next keys. Those that tie share the position of the first of them."""
        length, position, rank, prefix = self.tie_bytes, self.position, self.rank, self.tie_prefix
        ranks = []
        for key in keys:
            position += 1
            if key[:length] != prefix:
                rank, prefix = position, key[:length]
            ranks.append(rank)
        self.position, self.rank, self.tie_prefix = position, rank, prefix
        return ranks
