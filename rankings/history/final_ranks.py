"""Ranks of archived seasons: look-ups in the published table, at the same cost at any depth."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import Any

import msgspec

from rankings.core import sort_keys, sql
from rankings.history import final_groups
from rankings.index.source import PROFILE, WITH_PLAYER
from rankings.index.windows import Around, Contiguous, Page, Slice, Window, read_by_ranking
from seasons.models import Season

_PUBLISHED = (
    f"FROM seasons_season n {sql.ORDERED_JOIN} history_finaltable t"
    " ON t.season_id = n.id AND t.edits = n.ranked_edits"
)
_COLUMNS = f"s.{{prefix}}position, s.{{prefix}}shared_rank, s.place, s.user_id, {PROFILE}"
_ROWS = f"SELECT {_COLUMNS} FROM history_finalrow s {WITH_PLAYER} WHERE s.table_id = %s"
_TOMBSTONES = (
    f"SELECT g.position, g.country, g.country_position, n.id {_PUBLISHED}"
    f" {sql.ORDERED_JOIN} history_gap g ON g.table_id = t.id WHERE n.id IN "
)
_PLACES = (
    f"SELECT n.id, t.id, t.totals, s.group_id, g.spans, {_COLUMNS.format(prefix='')} {_PUBLISHED}"
    f" {sql.ORDERED_JOIN} history_finalrow s{sql.using('final_by_player')}"
    f" ON s.table_id = t.id AND s.user_id = %s {WITH_PLAYER}"
    " LEFT JOIN history_finalgroup g ON g.table_id = t.id AND g.group_id = s.group_id"
    " WHERE n.id IN "
)


def final_places(user_id: str, archived: Collection[Season]) -> dict[tuple[int, str], Slice]:
    """One player's slice in each of the seasons' tables that has them, by season id and group."""
    seasons = {season.pk: season for season in archived}
    if not seasons:
        return {}
    with sql.snapshot(brief=True):
        rows, tombstones = sql.run(
            sql.Statement(_PLACES + sql.marks(len(seasons)), [user_id.encode(), *seasons]),
            sql.Statement(_TOMBSTONES + sql.marks(len(seasons)), [*seasons]),
        )
    found = {}
    for season_id, table_id, totals, raw_group, spans, *row in rows:
        group = raw_group.decode()
        span = msgspec.json.decode(spans)[""] if group else [0, msgspec.json.decode(totals)[""]]
        its_own = [each for each in tombstones if each[3] == season_id]
        ranking = _Ranking(seasons[season_id], table_id, group, "", span, its_own)
        found[season_id, group] = ranking.slice_of([tuple(row)])
    return found


class FinalRanks:
    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        """Reads one snapshot, so a table that is replaced meanwhile is still seen whole."""
        with sql.snapshot(brief=True):
            tables, tombstones = sql.run(
                sql.Statement(f"SELECT t.id, t.totals {_PUBLISHED} WHERE n.id = %s", [season.pk]),
                sql.Statement(_TOMBSTONES + sql.marks(1), [season.pk]),
            )
            ((table_id, totals),) = tables
            groups = {window.group.encode() for window in windows if window.group}
            spans = final_groups.stored(table_id, groups) if groups else {}
            spans[b""] = {name: [0, total] for name, total in msgspec.json.decode(totals).items()}

            def read(group: str, country: str, wanted: Sequence[Contiguous]) -> list[Slice]:
                span = spans.get(group.encode(), {}).get(country, [0, 0])
                return _Ranking(season, table_id, group, country, span, tombstones).slices(wanted)

            return read_by_ranking(windows, read)


class _Ranking:
    """One table, or a group or a country in it.

    Shown positions are stored ones, less the rows before its `span` and the tombstones within it.
    """

    def __init__(
        self,
        season: Season,
        table_id: int,
        group: str,
        country: str,
        span: Sequence[int],
        tombstones: sql.Rows,
    ) -> None:
        self._board = season.board
        self._table_id = table_id
        self._group, self._country = group, country
        self._prefix = "country_" if country else ""
        self._before, size = span
        removed = (
            within if country else overall
            for overall, its_country, within, _ in tombstones
            if country in ("", its_country)
        )
        self._removed = sorted(each for each in removed if 0 < each - self._before <= size)
        self._is_removed = set(self._removed).__contains__
        self._total = size - len(self._removed)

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
        return [self.slice_of(found[window]) for window in windows]

    def _shown(self, stored: int) -> int:
        return stored - self._before - bisect_left(self._removed, stored)

    def _stored(self, shown: int) -> int:
        removed, place = self._removed, self._before + shown
        return place + bisect_left(range(len(removed)), place + 1, key=lambda n: removed[n] - n)

    def _rows_of(self, user_ids: set[str]) -> dict[str, tuple[Any, ...]]:
        if not user_ids:
            return {}
        # The country is tested here: in SQL it would tempt the planner to scan that index.
        rows = sql.fetch(
            f"{_ROWS.format(prefix=self._prefix)} AND s.group_id = %s"
            f" AND s.user_id IN {sql.marks(len(user_ids))}",
            [self._table_id, *(each.encode() for each in (self._group, *user_ids))],
        )
        return {
            row[3].decode(): row
            for row in rows
            if self._country in ("", row[5]) and not self._is_removed(row[0])
        }

    def _between(self, first: int, last: int) -> sql.Statement:
        position = f"s.{self._prefix}position"
        text = f"{_ROWS.format(prefix=self._prefix)} AND {position} BETWEEN %s AND %s"
        bounds = self._stored(max(first, 1)), self._stored(min(last, self._total))
        values: list[sql.Value] = [self._table_id, *bounds]
        if self._country:
            text, values = f"{text} AND s.country = %s", [*values, self._country]
        return sql.Statement(f"{text} ORDER BY {position}", values)

    def slice_of(self, stored_rows: sql.Rows) -> Slice:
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
