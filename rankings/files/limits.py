"""Checks that new rows have seats, and keep standings within 64 bits and `max_results`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.files import lookups
from rankings.files.faults import ImportReport
from rankings.files.models import Import
from rankings.files.scratch import Row
from rankings.models.ledger import unpack_columns
from rankings.models.tallies import overflowing_field
from seasons import clock
from seasons.models import Season
from seasons.points import fits_64_bits
from seasons.rules import Result, Tally


def takes_newcomers(season: Season) -> bool:
    """Only a league's current season does, but every season of another board."""
    if not season.board.league:
        return True
    seating = catalog.remembered(season.board.slug).league_season(clock.now())
    return seating is not None and seating.slug == season.slug and not seating.frozen


class Limits:
    """`seasons` are by board and slug. The results of the `replaced` imports do not count."""

    def __init__(
        self,
        seasons: Mapping[tuple[str, str], Season],
        replaced: Collection[Import],
        report: ImportReport,
    ) -> None:
        self._seasons, self._replaced, self._report = seasons, replaced, report
        # How many of the standings that get rows will still be short of `min_results`.
        self.unranked = 0

    def check(self, rows: list[Row]) -> list[Row]:
        """Takes all the new rows of some players, and returns those that are to be written."""
        rows = self._seated(rows)
        summed, folded = set[str](), set[str]()
        for (slug, _), season in self._seasons.items():
            board = season.board
            if board.min_results or board.max_results or board.counted:
                folded.add(slug)
            elif board.scoring.sums:
                (folded if board.columns else summed).add(slug)
        self._check_sums([row for row in rows if row.board in summed])
        dropped = self._check_tallies([row for row in rows if row.board in folded])
        return [row for row in rows if row.number not in dropped] if dropped else rows

    def _seated(self, rows: list[Row]) -> list[Row]:
        """Without those that would need a new seat in a league's season that gives none."""
        shut = {key for key, season in self._seasons.items() if not takes_newcomers(season)}
        if not shut:
            return rows
        seated = []
        for row, (_, _, seat) in zip(rows, lookups.standings_of(rows, self._seasons), strict=True):
            if seat or (row.board, row.season) not in shut:
                seated.append(row)
            else:
                reason = f"{row.player} has no seat in season {row.season}, and a league seats"
                refusal = Refusal("season_closed", f"{reason} players only in its current one")
                self._report.add_bad_row(row.line, refusal)
        return seated

    def _check_sums(self, rows: list[Row]) -> None:
        """Where a score is a plain sum, the ledger need not be read."""
        keys = lookups.standings_of(rows, self._seasons)
        stored = {key for key in keys if key[0]}
        before = Counter(lookups.scores(stored))
        for event in lookups.live_events_covered((key[:2] for key in stored), self._replaced):
            before[event.standing] -= event.points
        sums: dict[tuple[str, ...], int] = {}
        for row, standing in zip(rows, keys, strict=True):
            key = row.board, row.season, row.user_id, row.group
            total = row.points + sums.get(key, before.get(standing, 0))
            if fits_64_bits(total):
                sums[key] = total
            else:
                self._overflows(row, "points")

    def _check_tallies(self, rows: list[Row]) -> set[int]:
        """Returns the numbers of the rows that are left out."""
        by_standing = defaultdict(list)
        for row, key in zip(rows, lookups.standings_of(rows, self._seasons), strict=True):
            by_standing[row.board, row.season, key].append(row)
        seasons = {season.id: season for season in self._seasons.values() if season.id}
        stored = [key for _, _, key in by_standing if key[0]]
        tallies, dropped = lookups.tallies(stored, seasons, self._replaced), set()
        for (board, slug, key), own in by_standing.items():
            dropped |= self._check_standing(self._seasons[board, slug], tallies.get(key), own)
        return dropped

    def _check_standing(self, season: Season, tally: Tally | None, rows: list[Row]) -> set[int]:
        board, held, dropped = season.board, tally.results if tally else 0, set()
        counting = [row for row in rows if not row.stays_void]
        self.unranked += bool(board.scoring.results_needed(held + len(counting)))
        if board.max_results and held + len(rows) > board.max_results:
            # A void row is written and then voided, so for a moment it would need a place.
            for row in (each for each in rows if each.stays_void):
                self._report.leave_out(row.line, "which a moderator has voided")
                dropped.add(row.number)
            is_over = held + len(counting) > board.max_results
            if is_over and not all(row.score().correction for row in counting):
                self._too_many(season, held, counting)
        for row in counting if board.scoring.sums else ():
            result = Result(row.points, row.at or 0, columns=unpack_columns(row.columns))
            tally = board.scoring.fold(tally, result)
            if field := overflowing_field(board, tally):
                self._overflows(row, field)
                break
        return dropped

    def _too_many(self, season: Season, held: int, rows: list[Row]) -> None:
        reason = (
            f"{rows[0].player} would have {held + len(rows):,} results in season {season.slug},"
            f" {len(rows):,} of them from this file, and max_results is"
            f" {season.board.max_results:,}. Take out the rows that are not to count"
        )
        reason += ", or name the import that they correct with --replace" if held else ""
        self._report.add(rows[-1].line, Refusal("too_many_results", reason))

    def _overflows(self, row: Row, field: str) -> None:
        reason = f"would take the sum for {row.player} past 64 bits"
        self._report.add(row.line, Refusal("out_of_range", reason, field))
