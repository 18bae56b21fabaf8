"""Groups keys by the partition that has their player, to spare the shards useless look-ups.

Spider sends the whole of a list to every partition that holds any of its keys, so that more shards
would not lighten any. It routes each group by itself, so a wrong grouping could hide no row, though
it would take locks out of order.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TypeVar

K = TypeVar("K")


def by_partition(keys: Iterable[K], user_id: Callable[[K], bytes], count: int) -> list[list[K]]:
    """The groups come in the order in which any other statement locks the partitions."""
    groups: list[list[K]] = [[] for _ in range(count)]
    for key in keys:
        groups[_key_hash(user_id(key)) % count].append(key)
    return [group for group in groups if group]


# A write asks about each of its players three times.
@lru_cache(4096)
def _key_hash(user_id: bytes) -> int:
    """The number whose remainder MariaDB's PARTITION BY KEY takes, for a binary column."""
    state, step = 1, 4
    for byte in user_id:
        state ^= (((state & 63) + step) * byte + (state << 8)) & 0xFFFF_FFFF
        step += 3
    return state
