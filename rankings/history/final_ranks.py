"""Ranks of archived seasons: look-ups in the published table, at the same cost at any depth."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import Any

import msgspec

from rankings.core import sort_keys, sql
from rankings.index.windows import Around, Contiguous, Page, Slice, Window, read_by_country
from seasons.models import Season

_PUBLISHED = (
    f"FROM seasons_season n {sql.ORDERED_JOIN} history_finaltable t"
    " ON t.season_id = n.id AND t.edits = n.ranked_edits"
)
_ROWS = (
    "SELECT r.{prefix}position, r.{prefix}shared_rank, r.place, r.user_id, p.user_name, r.country,"
    f" p.avatar_url FROM history_finalrow r {sql.ORDERED_JOIN} players_player p"
    " ON p.user_id = r.user_id WHERE r.table_id = %s"
)
# As in any read of a final table, the rows of banned and erased players are closed up.
_REMOVED = "SELECT COUNT(*) FROM history_gap g WHERE g.table_id = t.id"
_PLACES = (
    f"SELECT n.id, t.totals, ({_REMOVED}),"
    f" r.position - ({_REMOVED} AND g.position < r.position),"
    f" r.shared_rank - ({_REMOVED} AND g.position < r.shared_rank),"
    f" r.place, p.user_name, r.country, p.avatar_url {_PUBLISHED}"
    f" {sql.ORDERED_JOIN} history_finalrow r{sql.using('final_by_player')}"
    " ON r.table_id = t.id AND r.user_id = %s"
    f" {sql.ORDERED_JOIN} players_player p ON p.user_id = r.user_id"
    f" WHERE ({_REMOVED} AND g.position = r.position) = 0 AND n.id IN "
)


def final_places(user_id: str, archived: Collection[Season]) -> dict[int, Slice]:
    """One player's slice in each of the seasons that ranks them, by season id, in one query."""
    boards = {season.pk: season.board for season in archived}
    owner = user_id.encode()
    rows = sql.fetch(_PLACES + sql.marks(len(boards)), [owner, *boards]) if boards else []
    return {
        season_id: Slice(
            total=msgspec.json.decode(totals)[""] - removed,
            position=position,
            rank=shared_rank if boards[season_id].ties == "shared" else position,
            members=[
                sort_keys.member(sort_keys.with_owner(boards[season_id], owner, place), *profile)
            ],
        )
        for season_id, totals, removed, position, shared_rank, place, *profile in rows
    }


class FinalRanks:
    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        """Reads one snapshot, so a table that is replaced meanwhile is still seen whole."""
        with sql.snapshot(brief=True):
            tables, tombstones = sql.run(
                sql.Statement(f"SELECT t.id, t.totals {_PUBLISHED} WHERE n.id = %s", [season.pk]),
                sql.Statement(
                    f"SELECT g.position, g.country, g.country_position {_PUBLISHED}"
                    f" {sql.ORDERED_JOIN} history_gap g ON g.table_id = t.id WHERE n.id = %s",
                    [season.pk],
                ),
            )
            ((table_id, totals_json),) = tables
            totals = msgspec.json.decode(totals_json)

            def read(country: str, wanted: Sequence[Contiguous]) -> list[Slice]:
                total = totals.get(country, 0)
                return _Ranking(season, table_id, country, total, tombstones).slices(wanted)

            return read_by_country(windows, read)


class _Ranking:
    """One table, or one country in it. Shown positions are stored ones less the tombstones."""

    def __init__(
        self, season: Season, table_id: int, country: str, stored_total: int, tombstones: sql.Rows
    ) -> None:
        self._board = season.board
        self._table_id = table_id
        self._country = country
        self._prefix = "country_" if country else ""
        self._removed = sorted(
            within if country else overall
            for overall, its_country, within in tombstones
            if country in ("", its_country)
        )
        self._is_removed = set(self._removed).__contains__
        self._total = stored_total - len(self._removed)

    def slices(self, windows: Sequence[Contiguous]) -> list[Slice]:
        own = self._rows_of({window.user_id for window in windows if isinstance(window, Around)})
        found: dict[Contiguous, sql.Rows] = {}
        selects: dict[Contiguous, sql.Statement] = {}
        for window in windows:
            if isinstance(window, Page):
                selects[window] = self._between(window.offset + 1, window.offset + window.limit)
            elif (row := own.get(window.user_id)) and window.span:
                middle = self._shown(row[0])
                selects[window] = self._between(middle - window.span, middle + window.span)
            else:
                found[window] = [row] if row else []
        if selects:
            found.update(zip(selects, sql.run(*selects.values()), strict=True))
        return [self._slice(found[window]) for window in windows]

    def _shown(self, stored: int) -> int:
        return stored - bisect_left(self._removed, stored)

    def _stored(self, shown: int) -> int:
        removed = self._removed
        return shown + bisect_left(range(len(removed)), shown + 1, key=lambda n: removed[n] - n)

    def _rows_of(self, user_ids: set[str]) -> dict[str, tuple[Any, ...]]:
        if not user_ids:
            return {}
        # The country is tested here: in SQL it would tempt the planner to scan that index.
        rows = sql.fetch(
            f"{_ROWS.format(prefix=self._prefix)} AND r.user_id IN {sql.marks(len(user_ids))}",
            [self._table_id, *(user_id.encode() for user_id in user_ids)],
        )
        return {
            row[3].decode(): row
            for row in rows
            if self._country in ("", row[5]) and not self._is_removed(row[0])
        }

    def _between(self, first: int, last: int) -> sql.Statement:
        position = f"r.{self._prefix}position"
        text = f"{_ROWS.format(prefix=self._prefix)} AND {position} BETWEEN %s AND %s"
        values: list[sql.Value] = [self._table_id, self._stored(first), self._stored(last)]
        if self._country:
            text, values = f"{text} AND r.country = %s", [*values, self._country]
        return sql.Statement(f"{text} ORDER BY {position}", values)

    def _slice(self, stored_rows: sql.Rows) -> Slice:
        rows = [row for row in stored_rows if not self._is_removed(row[0])]
        if not rows:
            return Slice(self._total)
        position, shared_rank = rows[0][:2]
        return Slice(
            self._total,
            self._shown(position),
            self._shown(shared_rank if self._board.ties == "shared" else position),
            [
                sort_keys.member(sort_keys.with_owner(self._board, user_id, place), *profile)
                for _, _, place, user_id, *profile in rows
            ],
        )
