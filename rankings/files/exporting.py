"""A season's standings as CSV or JSON, from one snapshot and in constant memory."""

import csv
import io
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from django.db.models import F
from msgspec import UNSET, Struct

from rankings.core import catalog, sort_keys, sql
from rankings.core.refusals import Refusal
from rankings.files.formulas import as_text
from rankings.history import archive
from rankings.history.models import FinalTable
from rankings.index.ties import RankCounter
from rankings.queries.entries import shown_columns_in
from rankings.scoring.scores import encode_json
from seasons import clock
from seasons.columns import ShownColumns
from seasons.models import Board, Season, State
from seasons.options import JsonNumber
from seasons.points import from_scaled

Format = Literal["csv", "json"]

_ROWS_IN_A_CHUNK = 5000
_MOST_PERCENT_DECIMALS = 12
_SECONDS_BETWEEN_LOOKS = 0.2
_LIVE = (
    "SELECT s.sort_key, p.user_name, s.country"
    f" FROM rankings_standing s{sql.using('standing_in_order')}"
    f" {sql.ORDERED_JOIN} players_player p ON p.user_id = s.user_id"
    f" WHERE s.season_id = %s AND s.sort_key > %s ORDER BY s.sort_key LIMIT {_ROWS_IN_A_CHUNK}"
)
_FINAL = (
    "SELECT r.position, r.place, r.user_id, p.user_name, r.country"
    f" FROM history_finalrow r {sql.ORDERED_JOIN} players_player p ON p.user_id = r.user_id"
    " WHERE r.table_id = %s AND r.position > %s AND r.position <= %s ORDER BY r.position"
)


class ExportedRow(Struct, gc=False):
    rank: int
    user_id: str
    user_name: str
    country: str | None
    score: JsonNumber
    columns: ShownColumns = UNSET


class StandingsExport(NamedTuple):
    """A season's table at one moment. `revision` counts its final tables: 0 until it has one."""

    season: Season
    state: State
    revision: int
    pieces: Iterator[str]


@contextmanager
def export_standings(
    board: str,
    season: str | None,
    top_percent: Decimal | None = None,
    format: Format = "csv",
    *,
    wait_seconds: float = 0,
) -> Iterator[StandingsExport]:
    """The text of a table, to be read within the block. Any refusal comes before the block.

    Prizes are paid from exports, so a table that is known to be out of date is never given.
    """
    if top_percent is not None:
        _check_percent(top_percent)
    give_up_at = time.monotonic() + wait_seconds
    while True:
        with sql.snapshot():
            found = catalog.find_season(catalog.current(board), season, clock.now())
            status = archive.table_status(found)
            if not (status.is_out_of_date or status.is_half_changed):
                rows = _rows(found, top_percent)
                pieces = _as_csv(found.board, rows) if format == "csv" else _as_json(rows)
                yield StandingsExport(found, status.state, status.revision, pieces)
                return
        if time.monotonic() >= give_up_at:
            why = (
                "an import or a void is part of the way through it"
                if status.is_half_changed
                else "it has been corrected, and its new final table is not ready"
            )
            raise Refusal("unavailable", f"{found} cannot be exported yet: {why}. Try again.")
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _rows(season: Season, top_percent: Decimal | None) -> Iterator[list[ExportedRow]]:
    table = _published_table(season)
    chunks = ranked(season, _in_final_order(table) if table else in_order(season))
    if top_percent is None:
        return chunks
    total = table.totals.get("", 0) - table.tombstones.count() if table else count_ranked(season)
    return _down_to(math.ceil(total * Fraction(top_percent) / 100), chunks)


def _check_percent(percent: Decimal) -> None:
    if not (percent.is_finite() and 0 < percent <= 100):
        raise Refusal("invalid", "must be above 0 and at most 100", "top_percent")
    if percent != round(percent, _MOST_PERCENT_DECIMALS):
        raise Refusal("invalid", f"has over {_MOST_PERCENT_DECIMALS} decimals", "top_percent")


def count_ranked(season: Season) -> int:
    return season.standings.filter(sort_key__isnull=False).count() if season.id else 0


def in_order(season: Season) -> Iterator[sql.Rows]:
    """Chunks of sort key, name and country."""
    after = sort_keys.BELOW_ALL
    while rows := sql.fetch(_LIVE, [season.id, after]):
        yield rows
        after = rows[-1][0]


def _published_table(season: Season) -> FinalTable | None:
    if not season.archived:
        return None
    return FinalTable.objects.get(season=season, edits=F("season__ranked_edits"))


def _in_final_order(table: FinalTable) -> Iterator[sql.Rows]:
    """Without the players who were banned or erased since it was made."""
    hidden = set(table.tombstones.values_list("position", flat=True))
    for after in range(0, table.totals.get("", 0), _ROWS_IN_A_CHUNK):
        rows = sql.fetch(_FINAL, [table.pk, after, after + _ROWS_IN_A_CHUNK])
        if shown := [
            (sort_keys.with_owner(table.season.board, user_id, place), name, country)
            for position, place, user_id, name, country in rows
            if position not in hidden
        ]:
            yield shown


def ranked(season: Season, chunks: Iterable[sql.Rows]) -> Iterator[list[ExportedRow]]:
    """Ranks chunks of sort key, name and country, which start at the top of the table."""
    board = season.board
    counter = RankCounter(sort_keys.tie_bytes(board))
    for rows in chunks:
        ranks = counter.count(row[0] for row in rows)
        exported = [
            ExportedRow(
                rank,
                sort_keys.owner_of(board, key).decode(),
                name,
                country or None,
                from_scaled(sort_keys.score_of(board, key), board.decimals),
            )
            for rank, (key, name, country) in zip(ranks, rows, strict=True)
        ]
        if board.columns:
            shown = shown_columns_in(board, [row[0] for row in rows])
            for row, columns in zip(exported, shown, strict=True):
                row.columns = columns
        yield exported


def _down_to(last_rank: int, chunks: Iterable[list[ExportedRow]]) -> Iterator[list[ExportedRow]]:
    for rows in chunks:
        if rows[0].rank <= last_rank:
            yield [row for row in rows if row.rank <= last_rank]
        if rows[-1].rank > last_rank:
            return


def _as_csv(board: Board, chunks: Iterable[list[ExportedRow]]) -> Iterator[str]:
    *fields, _ = ExportedRow.__struct_fields__
    yield ",".join(fields + [column.name for column in board.columns]) + "\n"
    for rows in chunks:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            (row.rank, as_text(row.user_id), as_text(row.user_name), row.country, row.score)
            + (tuple(row.columns) if board.columns else ())
            for row in rows
        )
        yield text.getvalue()


def _as_json(chunks: Iterable[list[ExportedRow]]) -> Iterator[str]:
    yield "["
    for number, rows in enumerate(chunks):
        yield (",\n" if number else "\n") + b",\n".join(map(encode_json, rows)).decode()
    yield "\n]\n"
