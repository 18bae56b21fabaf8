"""A sorted list of members, with the operations for ranks that `SortedList` lacks."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, repeat

from sortedcontainers import SortedList

from rankings.core.sort_keys import group_range

_MEMBERS_IN_A_SUBLIST = 1000
# Adding up the lengths of this many sublists takes as long as the library takes for one position.
_SUBLISTS_FOR_A_KEY = 40
_MOST_KNOWN_RANKS = 5000


class SortedMembers(SortedList[bytes]):
    """It relies on the library's documented layout: sorted sublists, and the last item of each."""

    _lists: list[list[bytes]]
    _maxes: list[bytes]
    _len: int

    def __init__(self) -> None:
        super().__init__()
        # The ranks of ties, by their prefix. Whoever changes the list must clear it.
        self.known_ranks: dict[bytes, int] = {}

    @classmethod
    def of(cls, members: Sequence[bytes]) -> "SortedMembers":
        """Sorts in short steps, since one long sort would keep every request waiting."""
        bounds = sorted(members[::_MEMBERS_IN_A_SUBLIST])
        sublists: list[list[bytes]] = [[] for _ in range(len(bounds) + 1)]
        for member in members:
            sublists[bisect_left(bounds, member)].append(member)
        self = cls()
        self._lists = [each for each in sublists if each]
        for each in self._lists:
            each.sort()
        self._maxes = [each[-1] for each in self._lists]
        self._len = len(members)
        return self

    def rank_of(self, tie_prefix: bytes) -> int:
        """The rank of those whose members start so. Players who tie share one search."""
        rank = self.known_ranks.get(tie_prefix)
        if rank is None:
            if len(self.known_ranks) == _MOST_KNOWN_RANKS:
                self.known_ranks.clear()
            rank = self.known_ranks[tie_prefix] = self.bisect_left(tie_prefix) + 1
        return rank

    def range_of(self, group: str) -> tuple[int, int]:
        """The index of a group's first member, and the one after its last."""
        low, high = group_range(group)
        return self.rank_of(low) - 1, self.rank_of(high) - 1

    def positions_of(self, keys: Sequence[bytes]) -> list[int]:
        """Where each key is or would be, from 1. None of them may be after the last member."""
        lists = self._lists
        if len(keys) * _SUBLISTS_FOR_A_KEY < len(lists):
            return [self.bisect_left(key) + 1 for key in keys]
        starts = list(accumulate(map(len, lists), initial=1))
        numbers = map(bisect_left, repeat(self._maxes), keys)
        return [
            starts[n] + bisect_left(lists[n], key) for n, key in zip(numbers, keys, strict=True)
        ]
