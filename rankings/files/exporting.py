"""A season's standings as CSV or JSON, from one snapshot and in constant memory."""

import csv
import io
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import UNSET, Meta, Struct

from players.profiles import clean_id
from rankings.core import catalog, sort_keys, sql, teams, visibility
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer
from rankings.files.formulas import as_text
from rankings.files.ranked_rows import LiveRows, ranked_rows
from rankings.history import archive
from rankings.index.ties import RankCounter
from rankings.queries.entries import ShownGroup, ShownTier, ShownZone, shown_columns_in
from rankings.queries.groups import names_of
from rankings.scoring.scores import encode_json
from seasons import clock
from seasons.columns import ShownColumns
from seasons.leagues import tier_of
from seasons.models import Board, Season, State
from seasons.options import JsonNumber
from seasons.points import HIGHEST_SCORE, from_scaled
from seasons.rewards import last_rank_within

Format = Literal["csv", "json"]

_MOST_PERCENT_DECIMALS = 12
_SECONDS_BETWEEN_LOOKS = 0.2


class ExportQuery(Struct, frozen=True, forbid_unknown_fields=True):
    """Which rows to export, and how. With groups, ranks and totals are those of each group."""

    top_percent: Annotated[
        Decimal | None, Meta(description="Only the ranks up to ceil(total * top_percent / 100)")
    ] = None
    format: Format = "csv"
    top: Annotated[int | None, Meta(description="Only the ranks up to this")] = None
    group: Annotated[str | None, Meta(description="Only this group. Default: all")] = None

    def check(self, board: Board) -> None:
        if (percent := self.top_percent) is not None:
            if not (percent.is_finite() and 0 < percent <= 100):
                raise Refusal("invalid", "must be above 0 and at most 100", "top_percent")
            if percent != round(percent, _MOST_PERCENT_DECIMALS):
                reason = f"has over {_MOST_PERCENT_DECIMALS} decimals"
                raise Refusal("invalid", reason, "top_percent")
            if self.top is not None:
                raise Refusal("invalid", "cannot be given with top_percent", "top")
        if self.top is not None and self.top < 1:
            raise Refusal("invalid", "must be at least 1", "top")
        if self.group is not None:
            if not board.has_groups:
                reason = f"must be left out, since {board.slug!r} has no groups"
                raise Refusal("invalid", reason, "group")
            try:
                clean_id(self.group, "group")
            except ValueError as error:
                raise Refusal("invalid", str(error)) from None

    def last_rank(self, total: int) -> int:
        if self.top_percent:
            return last_rank_within(self.top_percent, total)
        return self.top or HIGHEST_SCORE


EVERYONE = ExportQuery()


class ExportedRow(Struct, gc=False):
    rank: int
    user_id: str
    user_name: str
    country: str | None
    score: JsonNumber
    columns: ShownColumns = UNSET
    group: ShownGroup = UNSET
    tier: ShownTier = UNSET
    zone: ShownZone = UNSET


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
    query: ExportQuery = EVERYONE,
    *,
    viewer: Viewer = visibility.ANONYMOUS,
    wait_seconds: float = 0,
) -> Iterator[StandingsExport]:
    """The text of a table, to be read within the block. Any refusal comes before the block.

    Prizes are paid from exports, so a table that is known to be out of date is never given.
    """
    give_up_at = time.monotonic() + wait_seconds
    while True:
        with sql.snapshot():
            found = catalog.find_season(visibility.readable(board, viewer), season, clock.now())
            query.check(found.board)
            status = archive.table_status(found)
            if not (status.is_out_of_date or status.is_half_changed):
                rows = _rows(found, query)
                pieces = _as_csv(found.board, rows) if query.format == "csv" else _as_json(rows)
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


def _rows(season: Season, query: ExportQuery) -> Iterator[list[ExportedRow]]:
    """Ranks each group by itself. A board without groups is one, with an empty id."""
    board, source = season.board, ranked_rows(season, query.group or "")
    needs_totals = bool(query.top_percent or board.league)
    group, counter, total = None, RankCounter(0), 0
    while chunk := source.read():
        kept: list[tuple[Any, ...]] = []
        runs: list[_Run] = []
        for its_group, run in groupby(chunk, itemgetter(3)):
            rows = list(run)
            if its_group != group:
                group, counter, total = (
                    its_group,
                    RankCounter(sort_keys.tie_bytes(board)),
                    len(rows),
                )
                if needs_totals and rows[-1] is chunk[-1]:
                    total += source.left_in(its_group)
            before, ranks = counter.position, counter.count([row[0] for row in rows])
            del ranks[bisect_right(ranks, query.last_rank(total)) :]
            kept += rows[: len(ranks)]
            runs.append(_Run(its_group.decode(), total, before, ranks))
        if counter.rank > query.last_rank(total):
            source.skip(chunk[-1][3])
        if kept:
            exported = _exported(board, kept, [rank for each in runs for rank in each.ranks])
            if board.has_groups:
                _show_groups(board, exported, runs)
            yield exported


class _Run(NamedTuple):
    """Rows of one group that follow each other, after so many others of its `total`."""

    group: str
    total: int
    before: int
    ranks: list[int]


def _show_groups(board: Board, exported: Sequence[ExportedRow], runs: Sequence[_Run]) -> None:
    rows = iter(exported)
    for group, total, before, ranks in runs:
        tier = tier_of(group)
        zones = board.league.zones(tier, total) if board.league else ()
        for index, row in zip(range(before, before + len(ranks)), rows, strict=False):
            row.group = group
            if zones:
                row.tier, row.zone = tier, zones[index]


def in_order(season: Season) -> Iterator[sql.Rows]:
    """Chunks of sort key, name, country and group."""
    source = LiveRows(season)
    while rows := source.read():
        yield rows


def ranked(season: Season, chunks: Iterable[sql.Rows]) -> Iterator[list[ExportedRow]]:
    """Ranks chunks of sort key, name and country, which start at the top of one table."""
    counter = RankCounter(sort_keys.tie_bytes(season.board))
    for rows in chunks:
        yield _exported(season.board, rows, counter.count(row[0] for row in rows))


def _exported(board: Board, rows: sql.Rows, ranks: Sequence[int]) -> list[ExportedRow]:
    exported = [
        ExportedRow(
            rank,
            sort_keys.owner_of(board, row[0]).decode(),
            row[1],
            row[2] or None,
            from_scaled(sort_keys.score_of(board, row[0]), board.decimals),
        )
        for rank, row in zip(ranks, rows, strict=True)
    ]
    if board.columns:
        shown = shown_columns_in(board, [row[0] for row in rows])
        for each, columns in zip(exported, shown, strict=True):
            each.columns = columns
    if board.teams_of:
        names = names_of(board, [teams.shown_id(each.user_id) for each in exported])
        for each in exported:
            each.user_id = teams.shown_id(each.user_id)
            each.user_name = names[each.user_id]
    return exported


def _as_csv(board: Board, chunks: Iterable[list[ExportedRow]]) -> Iterator[str]:
    of_group = ["group", "tier", "zone"] if board.league else ["group"] if board.grouped else []
    columns = [column.name for column in board.columns]
    yield ",".join(["rank,user_id,user_name,country,score", *columns, *of_group]) + "\n"
    for rows in chunks:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            (row.rank, as_text(row.user_id), as_text(row.user_name), row.country, row.score)
            + (tuple(row.columns) if columns else ())
            + (_group_cells(row) if of_group else ())
            for row in rows
        )
        yield text.getvalue()


def _group_cells(row: ExportedRow) -> tuple[object, ...]:
    group = as_text(row.group or "")
    return (group, as_text(row.tier), row.zone) if row.tier else (group,)


def _as_json(chunks: Iterable[list[ExportedRow]]) -> Iterator[str]:
    yield "["
    for number, rows in enumerate(chunks):
        yield (",\n" if number else "\n") + b",\n".join(map(encode_json, rows)).decode()
    yield "\n]\n"
