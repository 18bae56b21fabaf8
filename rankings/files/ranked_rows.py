"""A season's ranked rows, best first and group by group, from its standings or its final table.

A row is a sort key, a name, a country and a group. Read them within one snapshot.
"""

from typing import Protocol

from django.db.models import F

from rankings.core import sort_keys, sql
from rankings.history.models import FinalTable
from seasons.models import Board, Season

ROWS_IN_A_CHUNK = 5000
_BETWEEN = "s.season_id = %s AND s.sort_key > %s AND s.sort_key < %s"
# Spares SQLite a look-up of each row, since its index lacks the group.
_NO_GROUP = "x''"


class RankedRows(Protocol):
    def read(self) -> sql.Rows:
        """The next chunk. It is empty only at the end."""

    def left_in(self, group: bytes) -> int:
        """How many unread rows there are in the group of the last row."""

    def skip(self, group: bytes) -> None:
        """Passes over those."""


def ranked_rows(season: Season, group: str) -> RankedRows:
    """Those of one group, or with none, all."""
    return FinalRows(season, group) if season.archived else LiveRows(season, group)


def _with_names(board: Board) -> str:
    """A team has no row among the players."""
    return f"{'LEFT JOIN' if board.teams_of else sql.ORDERED_JOIN} players_player p"


class LiveRows:
    def __init__(self, season: Season, group: str = "") -> None:
        self._season = season
        self._after, self._end = sort_keys.group_range(group)

    def read(self) -> sql.Rows:
        board = self._season.board
        rows = sql.fetch(
            "SELECT s.sort_key, p.user_name, s.country,"
            f" {'s.group_id' if board.has_groups else _NO_GROUP}"
            f" FROM rankings_standing s{sql.using('standing_in_order')}"
            f" {_with_names(board)} ON p.user_id = s.user_id WHERE {_BETWEEN}"
            f" ORDER BY s.sort_key LIMIT {ROWS_IN_A_CHUNK}",
            [self._season.id, self._after, self._end],
        )
        if rows:
            self._after = rows[-1][0]
        return rows

    def left_in(self, group: bytes) -> int:
        ((count,),) = sql.fetch(
            f"SELECT COUNT(*) FROM rankings_standing s{sql.using('standing_in_order')}"
            f" WHERE {_BETWEEN}",
            [self._season.id, self._after, sort_keys.group_range(group.decode())[1]],
        )
        return int(count)

    def skip(self, group: bytes) -> None:
        self._after = sort_keys.group_range(group.decode())[1]


class FinalRows:
    """Without the players who were banned or erased since the table was made."""

    def __init__(self, season: Season, group: str) -> None:
        self._board = season.board
        self._table = FinalTable.objects.get(season=season, edits=F("season__ranked_edits"))
        self._hidden = set(self._table.tombstones.values_list("position", flat=True))
        self._after, self._end = self._span(group)

    def read(self) -> sql.Rows:
        shown: sql.Rows = []
        while not shown and self._after < self._end:
            after, self._after = self._after, min(self._after + ROWS_IN_A_CHUNK, self._end)
            rows = sql.fetch(
                "SELECT r.position, r.place, r.user_id, p.user_name, r.country, r.group_id"
                f" FROM history_finalrow r {_with_names(self._board)} ON p.user_id = r.user_id"
                " WHERE r.table_id = %s AND r.position > %s AND r.position <= %s"
                " ORDER BY r.position",
                [self._table.pk, after, self._after],
            )
            shown = [
                (sort_keys.with_owner(self._board, user_id, place), name, country, group)
                for position, place, user_id, name, country, group in rows
                if position not in self._hidden
            ]
        return shown

    def left_in(self, group: bytes) -> int:
        left = range(self._after + 1, self._span(group.decode())[1] + 1)
        return len(left) - sum(position in left for position in self._hidden)

    def skip(self, group: bytes) -> None:
        self._after = max(self._after, self._span(group.decode())[1])

    def _span(self, group: str) -> tuple[int, int]:
        """The position before the group's first row, and that of its last."""
        if not group:
            return 0, self._table.totals.get("", 0)
        found = self._table.groups.filter(group=group).first()
        before, rows = found.spans[""] if found else (0, 0)
        return before, before + rows
