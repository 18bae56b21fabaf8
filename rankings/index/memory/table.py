"""One season's standings in this process's memory."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sortedcontainers import SortedList

from rankings.core import sort_keys
from rankings.index.windows import Page, Slice, Update, Window
from seasons.models import Board


class Table:
    """Members in order, for everyone and for each country, and each player's own.

    It is not safe for several threads at once.
    """

    def __init__(self) -> None:
        self.used_at = time.monotonic()
        self._by_player: dict[str, bytes] = {}
        self._everyone: SortedList[bytes] = SortedList()
        self._by_country: dict[str, SortedList[bytes]] = defaultdict(SortedList)

    def __len__(self) -> int:
        return len(self._by_player)

    def apply(self, updates: Iterable[Update]) -> None:
        by_player, everyone = self._by_player, self._everyone
        for update in updates:
            if old := by_player.get(update.user_id):
                everyone.remove(old)
                if country := sort_keys.country_of(old):
                    self._by_country[country].remove(old)
            if member := update.member:
                by_player[update.user_id] = member
                everyone.add(member)
                if update.country:
                    self._by_country[update.country].add(member)
            elif old:
                del by_player[update.user_id]

    def read(self, board: Board, windows: Sequence[Window]) -> list[Slice]:
        self.used_at = time.monotonic()
        rankings = {each: self._ranking(board, each) for each in {w.country for w in windows}}
        return [self._run(rankings[window.country], window) for window in windows]

    def ranks(self, board: Board, user_ids: Iterable[str]) -> dict[str, int]:
        self.used_at = time.monotonic()
        rank_of, held = self._ranking(board, "").rank_of, self._by_player.get
        return {each: rank_of(member) if (member := held(each)) else 0 for each in user_ids}

    def _ranking(self, board: Board, country: str) -> "_Ranking":
        return _Ranking(board, self._by_country[country] if country else self._everyone)

    def _run(self, ranking: "_Ranking", window: Window) -> Slice:
        if isinstance(window, Page):
            return ranking.run(window.offset, window.offset + window.limit)
        member = self._by_player.get(window.user_id)
        if member is None or (window.country and window.country != sort_keys.country_of(member)):
            return Slice(ranking.total)
        own = ranking.count_below(member)
        if not window.span:
            return Slice(ranking.total, own + 1, ranking.rank_of(member), [member])
        return ranking.run(max(own - window.span, 0), own + window.span + 1)


class _Ranking:
    """A sorted list while it does not change, so that players who tie share one count."""

    def __init__(self, board: Board, ordered: "SortedList[bytes]") -> None:
        self.total = len(ordered)
        self.count_below = ordered.bisect_left
        self._ordered = ordered
        self._tie_bytes = sort_keys.tie_bytes(board)
        self._ranks: dict[bytes, int] = {}

    def rank_of(self, member: bytes) -> int:
        prefix = member[: self._tie_bytes]
        rank = self._ranks.get(prefix)
        if rank is None:
            rank = self._ranks[prefix] = self.count_below(prefix) + 1
        return rank

    def run(self, start: int, stop: int) -> Slice:
        if start >= self.total:
            return Slice(self.total)
        found = self._ordered[start:stop]
        return Slice(self.total, start + 1, self.rank_of(found[0]), found)
