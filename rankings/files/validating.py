"""Judges each score by itself: its board, its season, its columns, decimals and bounds."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.files import lookups
from rankings.files.faults import FileRefusal, ImportReport, column_option
from rankings.files.models import Import
from rankings.files.scratch import DATED, UNDATED, Row, ScoreInSeason, encode_score
from rankings.files.versions import Versions
from rankings.models.ledger import pack_columns
from rankings.scoring.pending import (
    PendingScore,
    TooManyDecimals,
    admit,
    scaled_columns,
    scaled_points,
)
from rankings.scoring.scores import Score, Submission
from seasons import clock
from seasons.models import Board, Season
from seasons.points import from_scaled
from seasons.schedule import Schedule

_AN_IMPORT = Submission((), import_id=0)
# A placeholder for the season of undated rows, which is found once the whole file has been read.
_ANY_SEASON = Season(slug="")
_DAY = 24 * 3600 * clock.SECOND


class RowValidator:
    """Turns scores into rows that their boards admit.

    Undated scores go to the season that they or `undated_season` name, or else to that of the
    sheet which the file follows, or else to the one under way.
    """

    def __init__(self, undated_season: str | None, group: str) -> None:
        self.now = clock.now()
        self.count = 0
        self.digest = hashlib.sha256()
        self.schedules: dict[str, Schedule] = {}
        self.seasons: dict[tuple[str, str], Season] = {}
        self._undated_season, self._group = undated_season, group
        self._undated: dict[tuple[str, str], tuple[Season, int]] = {}
        self._slugs: dict[tuple[str, str], str] = {}
        self.completed = 0
        # A season without a row is costly to work out, and files are seldom in order of time.
        self._by_day: dict[tuple[str, int], Season | None] = {}

    def rows(self, scores: Iterable[tuple[int, Score]], report: ImportReport) -> Iterator[Row]:
        for line, score in scores:
            if score.board not in self.schedules:
                try:
                    self.schedules[score.board] = catalog.current(score.board)
                    check_destination(self.schedules[score.board].board, self._group)
                except Refusal as refusal:
                    report.add(line, refusal)
                    break
            wanted = self._undated_season and self._slug(score.board, self._undated_season)
            if wanted and not self.count:
                self.digest = hashlib.sha256(wanted.encode())
            try:
                row = self._row(line, score)
            except Refusal as refusal:
                # Too many decimals are the board's fault, so skipping the row is no answer.
                is_too_exact = isinstance(refusal, TooManyDecimals)
                (report.add if is_too_exact else report.add_bad_row)(
                    line, _with_value(refusal, score)
                )
                continue
            if type(score) is ScoreInSeason and score.season != row.season:
                ignore = column_option("season", "")
                reason = f"is in season {row.season}, not {score.season}. To go by the date, use"
                report.add(line, FileRefusal(f"{reason} {ignore}", [ignore], "at"))
            elif wanted and row.season not in ("", wanted):
                reason = f"is in season {row.season}, unlike --season"
                report.add(line, Refusal("invalid", reason, "at" if row.is_dated else ""))
            self.digest.update(row.json)
            self.count += 1
            yield row
        report.refuse_if_any()

    def catch_up(self) -> None:
        """Finds the rows of the seasons that others have opened since the reading began."""
        self.schedules = {slug: catalog.current(slug) for slug in self.schedules}
        for board, slug in self.seasons:
            self.seasons[board, slug] = catalog.find_season(self.schedules[board], slug, self.now)

    def complete(self, rows: list[Row], versions: Versions) -> None:
        """Gives rows their own ids, in writing order, and undated ones a season and time."""
        for number, row in enumerate(rows, self.completed + 1):
            # Rising ids keep the ledger's unique index an append.
            row.own_id = f"{number:08x}{DATED if row.is_dated else UNDATED}"
            if not row.is_dated:
                if (key := (row.board, row.season)) not in self._undated:
                    season = self._season_of_undated(*key, versions.earlier)
                    self._undated[key] = season, versions.record.undated_start(season)
                season, start = self._undated[key]
                row.season, row.at = season.slug, start + row.number
        self.completed += len(rows)

    def _slug(self, board: str, name: str) -> str:
        """Of the season that a user names, perhaps as `previous`."""
        if (key := (board, name)) not in self._slugs:
            self._slugs[key] = catalog.find_season(self.schedules[board], name, self.now).slug
        return self._slugs[key]

    def _season_of_undated(self, board: str, named: str, versions: Collection[Import]) -> Season:
        schedule = self.schedules[board]
        slug = named or self._undated_season or self._earlier_season(board, versions)
        # The season of a failed import may have been removed, and its events with it.
        when = min([self.now, *(each.started_at for each in versions if each.state == "failed")])
        season = catalog.find_season(schedule, slug, self.now) if slug else schedule.season_at(when)
        if season is None or season.start > self.now:
            reason = f"Rows with no date need a --season that has begun on board {board!r}"
            begun = [each.slug for each in schedule.seasons if each.start <= self.now]
            advice = f", such as {begun[-1]}." if begun else ". Schedule one first."
            raise Refusal("season_closed", reason + advice)
        self.seasons[board, season.slug] = season
        return season

    def _earlier_season(self, board: str, versions: Collection[Import]) -> str | None:
        slugs = lookups.undated_seasons(versions, board)
        # Where some rows are dated, --season would bind those too.
        if len(slugs) > 1 and not any(slug == board for slug, _ in self.seasons):
            reason = f"The results that this replaces are in several seasons of board {board!r}"
            raise Refusal("invalid", f"{reason}. Name the one for this file with --season.")
        return slugs.pop() if len(slugs) == 1 else None

    def _row(self, line: int, score: Score) -> Row:
        board, user_id = score.board, str(score.user_id)
        at = clock.from_datetime(score.at) if score.at else None
        season = _ANY_SEASON if at is None else self._season_at(board, at)
        time = self.now if at is None else at
        pending = PendingScore(score, user_id, self.schedules[board], season, time, "", False)
        points = scaled_points(pending)
        own = pending.schedule.board.columns
        columns = scaled_columns(pending) if own else ()
        if season is None and pending.schedule.board.period == "manual":
            reason = f"is in no season of board {board!r}. Schedule one that covers it"
            raise Refusal("season_closed", reason, "at")
        season = admit(pending, _AN_IMPORT, self.now)
        if at is not None:
            self.seasons[board, season.slug] = season
        slug = season.slug
        if type(score) is ScoreInSeason:
            score.season = self._slug(board, score.season)
            slug = slug or score.season
        event_id = None if score.event_id is None else str(score.event_id)
        # One spelling of each value, so that the digest is the same whatever the file's form.
        score.points = from_scaled(points, pending.schedule.board.decimals)
        if own:
            pairs = zip(own, columns, strict=True)
            score.columns = {each.name: from_scaled(value, each.decimals) for each, value in pairs}
        score.at = score.at and score.at.astimezone(UTC)
        flags = at is not None, score.has_profile()
        where = user_id, line, board, slug, str(score.group or "")
        result = points, pack_columns(columns), at, event_id, encode_score(score)
        return Row(*where, *result, self.count, *flags)

    def _season_at(self, board: str, at: int) -> Season | None:
        key = board, at // _DAY
        season = self._by_day.get(key)
        if season is None or not season.start <= at < season.end:
            season = self._by_day[key] = self.schedules[board].season_at(at)
        return season


def check_destination(board: Board, group: str) -> None:
    """Refuses a team board, and a --group for a board whose scores name none."""
    if board.teams_of:
        reason = f"Board {board.slug!r} ranks the groups of {board.teams_of!r}, and takes no scores"
        raise Refusal("invalid", f"{reason}. Import them into {board.teams_of!r}.")
    if group and not board.grouped:
        why = "is a league, which seats players itself" if board.league else "is not grouped"
        raise Refusal("invalid", f"Board {board.slug!r} {why}, so --group cannot be given.")


def _with_value(refusal: Refusal, score: Score) -> Refusal:
    """The board's refusal of a row, quoting the value at fault."""
    values = {"points": score.points, "at": score.at, **(score.columns or {})}
    value = values.get(refusal.field.removeprefix("columns."))
    reason = refusal.reason if value is None else f"{str(value)[:40]} {refusal.reason}"
    if isinstance(refusal, TooManyDecimals):
        more = "--decimals N, or " if refusal.field == "points" else ""
        reason += (
            ". Use a board with more decimals, or with a rounding. While it has no scores:"
            f" rostrum change_board {score.board} {more}--rounding nearest"
        )
    return Refusal(refusal.code, reason, refusal.field)
