"""One season's standings in this process's memory."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from rankings.core import sort_keys
from rankings.index.memory.members import SortedMembers
from rankings.index.windows import Friends, Page, ScatteredSlice, Slice, Update, Window
from seasons.models import Board


class Table:
    """Members in order, for everyone and for each country, and each player's own.

    It is not safe for several threads at once.
    """

    def __init__(self, chunks: Iterable[Sequence[Update]]) -> None:
        """The chunks hold each player at most once."""
        self._by_player: dict[str, bytes] = {}
        by_country = defaultdict(list)
        for update in chain.from_iterable(chunks):
            if member := update.member:
                self._by_player[update.user_id] = member
                if update.country:
                    by_country[update.country].append(member)
        # Everyone is under "".
        by_country[""] = list(self._by_player.values())
        self._rankings = defaultdict(
            SortedMembers, {each: SortedMembers.of(found) for each, found in by_country.items()}
        )
        self.used_at = time.monotonic()

    def __len__(self) -> int:
        return len(self._by_player)

    def apply(self, updates: Iterable[Update]) -> None:
        by_player, everyone = self._by_player, self._rankings[""]
        for ranking in self._rankings.values():
            ranking.known_ranks.clear()
        for update in updates:
            if old := by_player.get(update.user_id):
                everyone.remove(old)
                if country := sort_keys.country_of(old):
                    self._rankings[country].remove(old)
            if member := update.member:
                by_player[update.user_id] = member
                everyone.add(member)
                if update.country:
                    self._rankings[update.country].add(member)
            elif old:
                del by_player[update.user_id]

    def read(self, board: Board, windows: Sequence[Window]) -> list[Slice]:
        self.used_at = time.monotonic()
        tie_bytes = sort_keys.tie_bytes(board)
        return [self._slice(window, tie_bytes) for window in windows]

    def ranks(self, board: Board, user_ids: Sequence[str]) -> dict[str, int]:
        """By user id. A player who is not ranked has 0."""
        self.used_at = time.monotonic()
        rank_of, held = self._rankings[""].rank_of, self._by_player.get
        length = sort_keys.tie_bytes(board)
        return {
            each: rank_of(member[:length]) if (member := held(each)) else 0 for each in user_ids
        }

    def _slice(self, window: Window, tie_bytes: int) -> Slice:
        ranking = self._rankings[window.country]
        members: Sequence[bytes]
        if isinstance(window, Friends):
            return self._scattered(ranking, window, tie_bytes)
        if isinstance(window, Page):
            start, members = window.offset, ranking[window.offset : window.offset + window.limit]
        elif (member := self._by_player.get(window.user_id)) and _is_in(window.country, member):
            own = ranking.bisect_left(member)
            start = max(own - window.span, 0)
            members = ranking[start : own + window.span + 1] if window.span else [member]
        else:
            members = ()
        if not members:
            return Slice(len(ranking))
        rank = ranking.rank_of(members[0][:tie_bytes]) if tie_bytes < len(members[0]) else start + 1
        return Slice(len(ranking), start + 1, rank, members)

    def _scattered(self, ranking: SortedMembers, friends: Friends, tie_bytes: int) -> Slice:
        members = sorted(filter(None, map(self._by_player.get, friends.user_ids)))
        if friends.country:
            members = [member for member in members if _is_in(friends.country, member)]
        ranks = positions = ranking.positions_of(members)
        if tie_bytes < sort_keys.LONGEST_SORT_KEY:
            ranks = [ranking.rank_of(member[:tie_bytes]) for member in members]
        return ScatteredSlice(len(ranking), members=members, ranks=ranks, positions=positions)


def _is_in(country: str, member: bytes) -> bool:
    return not country or country == sort_keys.country_of(member)
