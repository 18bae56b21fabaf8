"""One season's standings in this process's memory."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from rankings.core import sort_keys
from rankings.index.memory.members import SortedMembers
from rankings.index.windows import Friends, Page, ScatteredSlice, Slice, Update, Window, standing_id
from seasons.models import Board


class Table:
    """Members in order, for everyone and for each country, and by `standing_id`.

    It is not safe for several threads at once.
    """

    def __init__(self, chunks: Iterable[Sequence[Update]]) -> None:
        """The chunks hold each standing at most once."""
        self._by_id: dict[str, bytes] = {}
        by_country = defaultdict(list)
        for update in chain.from_iterable(chunks):
            if member := update.member:
                self._by_id[update.standing_id] = member
                if update.country:
                    by_country[update.country].append(member)
        # Everyone is under "".
        by_country[""] = list(self._by_id.values())
        self._rankings = defaultdict(
            SortedMembers, {each: SortedMembers.of(found) for each, found in by_country.items()}
        )
        self.used_at = time.monotonic()

    def __len__(self) -> int:
        return len(self._by_id)

    def apply(self, updates: Iterable[Update]) -> None:
        by_id, everyone = self._by_id, self._rankings[""]
        for ranking in self._rankings.values():
            ranking.known_ranks.clear()
        for update in updates:
            if old := by_id.get(own_id := update.standing_id):
                everyone.remove(old)
                if country := sort_keys.country_of(old):
                    self._rankings[country].remove(old)
            if member := update.member:
                by_id[own_id] = member
                everyone.add(member)
                if update.country:
                    self._rankings[update.country].add(member)
            elif old:
                del by_id[own_id]

    def read(self, board: Board, windows: Sequence[Window]) -> list[Slice]:
        self.used_at = time.monotonic()
        tie_bytes = sort_keys.tie_bytes(board)
        return [self._slice(window, tie_bytes) for window in windows]

    def ranks(self, board: Board, updates: Sequence[Update]) -> dict[str, int]:
        """By `standing_id`. A player who is not ranked has 0."""
        self.used_at = time.monotonic()
        rank_of, held = self._rankings[""].rank_of, self._by_id.get
        length, group_bytes = sort_keys.tie_bytes(board), sort_keys.group_bytes(board)
        ranks = {}
        for update in updates:
            member = held(own_id := update.standing_id)
            before = rank_of(member[:group_bytes]) - 1 if member and group_bytes else 0
            ranks[own_id] = rank_of(member[:length]) - before if member else 0
        return ranks

    def _slice(self, window: Window, tie_bytes: int) -> Slice:
        ranking, group = self._rankings[window.country], window.group
        first, end = ranking.range_of(group) if group else (0, len(ranking))
        members: Sequence[bytes] = ()
        if isinstance(window, Friends):
            return self._scattered(ranking, window, tie_bytes, first, end - first)
        if isinstance(window, Page):
            start = first + window.offset
            members = ranking[start : min(start + window.limit, end)]
        elif (member := self._by_id.get(standing_id(window.user_id, group))) and _is_in(
            window.country, member
        ):
            own = ranking.bisect_left(member)
            start = max(own - window.span, first)
            members = ranking[start : min(own + window.span + 1, end)] if window.span else [member]
        if not members:
            return Slice(end - first)
        may_tie = start > first and tie_bytes < len(members[0])
        rank = ranking.rank_of(members[0][:tie_bytes]) if may_tie else start + 1
        return Slice(end - first, start + 1 - first, rank - first, members)

    def _scattered(
        self, ranking: SortedMembers, friends: Friends, tie_bytes: int, first: int, total: int
    ) -> Slice:
        ids: Iterable[str] = friends.user_ids
        if friends.group:
            ids = [standing_id(user_id, friends.group) for user_id in ids]
        members = sorted(filter(None, map(self._by_id.get, ids)))
        if friends.country:
            members = [member for member in members if _is_in(friends.country, member)]
        ranks = positions = ranking.positions_of(members)
        if tie_bytes < sort_keys.LONGEST_SORT_KEY:
            ranks = [ranking.rank_of(member[:tie_bytes]) for member in members]
        if first:
            ranks, positions = ([each - first for each in both] for both in (ranks, positions))
        return ScatteredSlice(total, members=members, ranks=ranks, positions=positions)


def _is_in(country: str, member: bytes) -> bool:
    return not country or country == sort_keys.country_of(member)
