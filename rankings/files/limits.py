"""Checks that a file's new rows leave each standing within 64 bits, and within `max_results`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from rankings.core.refusals import Refusal
from rankings.files import lookups
from rankings.files.faults import Report
from rankings.files.lookups import StandingKey
from rankings.files.models import Import
from rankings.files.scratch import Row
from rankings.models.ledger import unpack_columns
from rankings.models.tallies import overflowing_field
from rankings.scoring.changes import fold
from seasons.models import Season
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE
from seasons.rules import Result, Tally


class Limits:
    """`seasons` are by board and slug. The results of the `replaced` imports do not count."""

    def __init__(
        self,
        seasons: Mapping[tuple[str, str], Season],
        replaced: Collection[Import],
        report: Report,
    ) -> None:
        self._seasons, self._replaced, self._report = seasons, replaced, report
        # How many of the standings that get rows will still be short of `min_results`.
        self.unranked = 0

    def check(self, rows: list[Row]) -> list[Row]:
        """Takes all the new rows of some players, and returns those that are to be written."""
        summed, folded = set[str](), set[str]()
        for (slug, _), season in self._seasons.items():
            board = season.board
            if board.min_results or board.max_results or board.counted:
                folded.add(slug)
            elif board.scoring.sums:
                (folded if board.columns else summed).add(slug)
        self._check_sums([row for row in rows if row.board in summed])
        dropped = self._check_tallies(row for row in rows if row.board in folded) if folded else ()
        return [row for row in rows if row.number not in dropped] if dropped else rows

    def _check_sums(self, rows: list[Row]) -> None:
        """Where a score is a plain sum, the ledger need not be read."""
        keys = [(self._seasons[row.board, row.season].id, row.user_id) for row in rows]
        stored: set[StandingKey] = {(pk, user_id) for pk, user_id in keys if pk}
        before = Counter(lookups.scores(stored))
        for event in lookups.live_events_covered(stored, self._replaced):
            before[event.season_id, event.user_id.decode()] -= event.points
        sums: dict[tuple[str, str, str], int] = {}
        for row, standing in zip(rows, keys, strict=True):
            key = row.board, row.season, row.user_id
            total = row.points + sums.get(key, before.get(standing, 0))
            if LOWEST_SCORE <= total <= HIGHEST_SCORE:
                sums[key] = total
            else:
                self._overflows(row, "points")

    def _check_tallies(self, rows: Iterable[Row]) -> set[int]:
        """Returns the numbers of the rows that are left out."""
        by_standing = defaultdict(list)
        for row in rows:
            by_standing[row.board, row.season, row.user_id].append(row)
        seasons = {season.id: season for season in self._seasons.values() if season.id}
        keys = [(self._seasons[b, s].id, user_id) for b, s, user_id in by_standing]
        events = lookups.events_to_fold((key for key in keys if key[0]), self._replaced)
        tallies, dropped = fold(events, seasons), set()
        for (pk, user_id), own in zip(keys, by_standing.values(), strict=True):
            held = tallies.get((pk, user_id.encode()))
            dropped |= self._check_standing(self._seasons[own[0].board, own[0].season], held, own)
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
            f"{rows[0].user_id!r} would have {held + len(rows):,} results in season {season.slug},"
            f" {len(rows):,} of them from this file, and max_results is"
            f" {season.board.max_results:,}. Take out the rows that are not to count"
        )
        reason += ", or name the import that they correct with --replace" if held else ""
        self._report.add(rows[-1].line, Refusal("too_many_results", reason))

    def _overflows(self, row: Row, field: str) -> None:
        reason = f"would take the sum for {row.user_id!r} past 64 bits"
        self._report.add(row.line, Refusal("out_of_range", reason, field))
