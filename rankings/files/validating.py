"""Judges each score by itself: its board, its season, its decimals and its bounds."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.files import lookups
from rankings.files.faults import Report
from rankings.files.models import Import
from rankings.files.scratch import DATED, UNDATED, Row
from rankings.files.versions import Versions
from rankings.scoring.pending import PendingScore, admit, scaled_points
from rankings.scoring.scores import Score, Submission, encode_json
from seasons import clock
from seasons.models import Season
from seasons.points import from_scaled
from seasons.schedule import Schedule

_AN_IMPORT = Submission((), import_id=0)
# A placeholder for the season of undated rows, which is found once the whole file has been read.
_ANY_SEASON = Season(slug="")
_DAY = 24 * 3600 * clock.SECOND


class RowValidator:
    """Turns scores into rows that their boards admit.

    Undated scores go to the season named `undated_season`, or else to that of the sheet which
    the file follows, or else to the one under way.
    """

    def __init__(self, undated_season: str | None) -> None:
        self.now = clock.now()
        self.count = 0
        self.digest = hashlib.sha256((undated_season or "").encode())
        self.schedules: dict[str, Schedule] = {}
        self.seasons: dict[tuple[str, str], Season] = {}
        self._undated_season = undated_season
        self._undated: dict[str, tuple[Season, int]] = {}
        self.completed = 0
        # A season without a row is costly to work out, and files are seldom in order of time.
        self._by_day: dict[tuple[str, int], Season | None] = {}

    def rows(self, scores: Iterable[tuple[int, Score]], report: Report) -> Iterator[Row]:
        for line, score in scores:
            if score.board not in self.schedules:
                try:
                    self.schedules[score.board] = catalog.current(score.board)
                except Refusal as refusal:
                    report.add(line, refusal)
                    break
            try:
                row = self._row(line, score)
            except Refusal as refusal:
                # Too many decimals are the board's fault, so skipping the row is no answer.
                is_too_exact = (refusal.field, refusal.code) == ("points", "invalid")
                add = report.add if is_too_exact else report.add_bad_row
                add(line, _with_value(refusal, score, is_too_exact=is_too_exact))
                continue
            if row.is_dated and self._undated_season not in (None, row.season):
                reason = f"is in season {row.season}, unlike --season"
                report.add(line, Refusal("invalid", reason, "at"))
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
                if row.board not in self._undated:
                    season = self._season_of_undated(row.board, versions.earlier)
                    self._undated[row.board] = season, versions.record.undated_start(season)
                season, start = self._undated[row.board]
                row.season, row.at = season.slug, start + row.number
        self.completed += len(rows)

    def _season_of_undated(self, board: str, versions: Collection[Import]) -> Season:
        schedule = self.schedules[board]
        slug = self._undated_season or self._earlier_season(board, versions)
        # The season of a failed import may have been removed, and its events with it.
        when = min([self.now, *(each.started_at for each in versions if each.state == "failed")])
        season = catalog.find_season(schedule, slug, self.now) if slug else schedule.season_at(when)
        if season is None or season.start > self.now:
            reason = f"Rows with no date need a --season that has begun on board {board!r}."
            raise Refusal("season_closed", reason)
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
        season = admit(pending, _AN_IMPORT, self.now)
        if at is not None:
            self.seasons[board, season.slug] = season
        event_id = None if score.event_id is None else str(score.event_id)
        # One spelling of each value, so that the digest is the same whatever the file's form.
        score.points = from_scaled(points, pending.schedule.board.decimals)
        score.at = score.at and score.at.astimezone(UTC)
        flags = at is not None, score.has_profile()
        json = encode_json(score)
        return Row(
            user_id, line, board, season.slug, points, at, event_id, json, self.count, *flags
        )

    def _season_at(self, board: str, at: int) -> Season | None:
        key = board, at // _DAY
        season = self._by_day.get(key)
        if season is None or not season.start <= at < season.end:
            season = self._by_day[key] = self.schedules[board].season_at(at)
        return season


def _with_value(refusal: Refusal, score: Score, *, is_too_exact: bool) -> Refusal:
    """The board's refusal of a row, quoting the value at fault."""
    value = score.points if refusal.field == "points" else score.at
    reason = f"{str(value)[:40]} {refusal.reason}"
    if is_too_exact:
        reason += (
            ". Use a board with more decimals, or with a rounding. While it has no scores:"
            f" rostrum change_board {score.board} --decimals N, or --rounding nearest"
        )
    return Refusal(refusal.code, reason, refusal.field)
