"""Judges a file's rows against each other and the ledger, a chunk of whole players at a time."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from players.models import Erasure
from rankings.core.refusals import Refusal
from rankings.files import lookups
from rankings.files.faults import Faults
from rankings.files.lookups import StandingKey, StoredEvent
from rankings.files.models import Import
from rankings.files.placing import Placing
from rankings.files.profile_changes import ProfileChangeFinder
from rankings.files.replacing import newest_sheet_with
from rankings.files.staging import DATED, Chunk, Row
from rankings.models.ledger import stored_event_id
from rankings.scoring.erasures import erasure_times
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE, from_scaled

# Season id, user id and, for a dated result, its time.
_Occasion = tuple[int, str, int | None]
# Events by their occasion and points.
_Results = dict[tuple[_Occasion, int], list[StoredEvent]]


class Comparison:
    """Finds what a file adds. `is_repeat` says that an import of these very scores is in force."""

    def __init__(
        self,
        placing: Placing,
        faults: Faults,
        record: Import,
        replaced: Collection[Import],
        *,
        is_repeat: bool,
    ) -> None:
        self._placing, self._faults, self._record = placing, faults, record
        self._replaced, self._is_repeat = replaced, is_repeat
        self._boards = {slug: each.board for slug, each in placing.schedules.items()}
        self._imports = {
            each.pk: each
            for each in Import.objects.select_related("void")
            if self._boards.keys() & set(each.boards)
        }
        replacing = Import.objects.exclude(replacing_void=None)
        self._replacing_voids = set(replacing.values_list("replacing_void", flat=True))
        self._undoing_voids = {each.void_id for each in self._imports.values() if each.undone}
        self._any_erased = Erasure.objects.exists()
        # By earlier import: the first row that looks like one of its, and might be new or not.
        self._doubts: dict[int, tuple[Row, StoredEvent]] = {}
        self._edits: dict[int, tuple[Row, StoredEvent]] = {}
        # By earlier import: how many of its results that count are in the file.
        self._repeated: Counter[int] = Counter()
        self._profiles = ProfileChangeFinder()

    def compare(self, rows: list[Row]) -> Chunk:
        """The rows that the ledger lacks, each now with its time, and what they do to it."""
        self._placing.complete(rows)
        rows, chunk = self._without_erased(rows), Chunk()
        named = [row for row in rows if row.event_id]
        unnamed = [row for row in rows if not row.event_id]
        chunk.rows = [*self._new_by_id(named, chunk), *self._new_by_content(unnamed, chunk)]
        if named and unnamed:
            chunk.rows.sort(key=lambda row: (row.user_id, row.number))
        self._check_sums(chunk.rows)
        chunk.profiles = self._profiles.find(chunk.rows)
        return chunk

    def finish(self) -> list[str]:
        """Raises a Refusal for any fault or doubt. Returns what people should know besides."""
        self._faults.refuse_if_any()
        # Another result at the same time is an edit only in a new version of some sheet.
        edits = self._edits if self._repeated or self._replaced else {}
        if doubts := self._doubts | edits:
            sheets = [newest_sheet_with(e.pk, self._imports[pk]) for pk, (_, e) in doubts.items()]
            ids = sorted({each.pk for each in (*sheets, *self._replaced)})
            row, event = doubts[max(doubts)]
            raise Refusal(
                "event_conflict",
                f"{self._faults.unit} {row.line}"
                f" {'repeats' if row.points == event.points else 'changes'} a result of"
                f" {self._imports[max(doubts)]} for {row.user_id!r}, so this may be an edit of"
                f" that file or new results. Use {' '.join(f'--replace {pk}' for pk in ids)} to"
                " take this file in its place, or --add to count both. Nothing was imported.",
            )
        return [*self._profiles.sentences(), *self._results_lacking()]

    def _results_lacking(self) -> Iterator[str]:
        """A row that was deleted or renamed in a sheet leaves no other trace."""
        if self._replaced or self._is_repeat:
            return
        counting = (self._imports[pk].events().filter(void_id=None) for pk in self._repeated)
        if lacking := sum(events.count() for events in counting) - self._repeated.total():
            yield (
                f"This file repeats earlier imports, but lacks {lacking:,} of their results, which"
                f" still count. If it is the whole sheet, use --replace {max(self._repeated)}."
            )

    def _without_erased(self, rows: list[Row]) -> list[Row]:
        erased = erasure_times({row.user_id for row in rows}) if self._any_erased else {}
        if not erased:
            return rows
        kept, first_sent_at = [], self._record.first_sent_at or self._record.started_at
        for row in rows:
            assert row.at is not None
            sent_at = row.at if row.is_dated else min(row.at, first_sent_at)
            if sent_at < erased.get(row.user_id, sent_at):
                self._faults.leave_out(row.line, "whose player has been erased")
            else:
                kept.append(row)
        return kept

    def _season_id(self, row: Row) -> int:
        """0 for a season that has no row yet."""
        return self._placing.seasons[row.board, row.season].id or 0

    def _is_gone(self, event: StoredEvent, covered: Collection[int]) -> bool:
        """Whether it is undone or replaced, or is about to be. A moderator's void is neither."""
        if event.void_id is None:
            return event.pk in covered
        return event.void_id in self._replacing_voids or event.void_id in self._undoing_voids

    def _is_superseded(self, event: StoredEvent, covered: Collection[int]) -> bool:
        """Whether its sheet no longer holds, whatever a moderator has done to the event."""
        owner = self._imports.get(event.import_id or 0)
        return bool(event.void_id) and (event.pk in covered or bool(owner and not owner.in_force))

    def _note_repeat(self, event: StoredEvent, chunk: Chunk) -> None:
        if event.import_id in self._imports:
            chunk.repeats.add(event.pk)
            self._repeated[event.import_id or 0] += event.void_id is None

    def _note_successor(self, event: StoredEvent, chunk: Chunk) -> None:
        """Keeps a replaced result that the file has again from coming back beside it."""
        if event.void_id in self._replacing_voids:
            chunk.replaces.add(event.pk)

    def _new_by_id(self, rows: Sequence[Row], chunk: Chunk) -> Iterator[Row]:
        keys = [
            (
                stored_event_id(str(r.event_id)).encode(),
                self._boards[r.board].pk,
                r.user_id.encode(),
            )
            for r in rows
        ]
        stored = {
            (each.event_id, each.board_id, each.user_id): each
            for each in lookups.events_by_id(keys)
        }
        covered = lookups.covered_among(stored.values(), self._replaced)
        seen: dict[tuple[bytes, int, bytes], Row] = {}
        for key, row in zip(keys, rows, strict=True):
            first, event = seen.setdefault(key, row), stored.get(key)
            if first is not row:
                if first.points != row.points:
                    where = f"{self._faults.unit.lower()} {first.line}"
                    self._conflict(row, first.points, f"on {where}")
            elif event is None:
                yield row
            elif self._is_gone(event, covered) or (
                event.points != row.points and self._is_superseded(event, covered)
            ):
                row.displaces = event.pk
                self._note_successor(event, chunk)
                yield row
            elif event.points == row.points:
                self._note_repeat(event, chunk)
            elif owner := self._imports.get(event.import_id or 0):
                advice = f"--replace {newest_sheet_with(event.pk, owner).pk} changes it"
                self._conflict(row, event.points, f"from {owner}; {advice}")
            else:
                self._conflict(row, event.points, "in the ledger")

    def _conflict(self, row: Row, points: int, where: str) -> None:
        shown = from_scaled(points, self._boards[row.board].decimals)
        reason = f"{row.event_id!r} already gives {row.user_id!r} other points, {shown}, {where}"
        self._faults.add(row.line, Refusal("event_conflict", reason, "event_id"))

    def _new_by_content(self, rows: list[Row], chunk: Chunk) -> list[Row]:
        """A dated row is the same result as an imported one with its player, time and points."""
        if self._is_repeat:
            rows = [row for row in rows if row.is_dated]
        events = list(lookups.imported_without_id(self._keys(rows))) if self._imports else []
        if not events:
            return rows
        covered = lookups.covered_among(events, self._replaced)
        standing, gone, edited = self._by_result(events, covered)
        new = []
        for row in rows:
            occasion = self._season_id(row), row.user_id, row.at if row.is_dated else None
            alike = standing.get((occasion, row.points))
            if alike and row.is_dated:
                self._note_repeat(alike.pop(), chunk)
                continue
            new.append((occasion, row))
            if occasion not in edited:
                for event in gone.get((occasion, row.points), ()):
                    self._note_successor(event, chunk)
                if alike:
                    self._doubts.setdefault(alike[-1].import_id or 0, (row, alike[-1]))
        left = {occasion: each[0] for (occasion, _), each in standing.items() if each}
        for occasion, row in () if self._is_repeat else new:
            other = left.get(occasion) if row.is_dated and occasion not in edited else None
            if other and not self._is_superseded(other, covered):
                self._edits.setdefault(other.import_id or 0, (row, other))
        return [row for _, row in new]

    def _by_result(
        self, events: list[StoredEvent], covered: Collection[int]
    ) -> tuple[_Results, _Results, set[_Occasion]]:
        """The events that a row may repeat, the dated ones that are gone, and the occasions of the
        sheet that is being replaced. A row at one of those is that sheet's edit.
        """
        standing: _Results = defaultdict(list)
        gone: _Results = defaultdict(list)
        edited = set()
        for event in events:
            dated = event.event_id.endswith(DATED.encode())
            occasion = event.season_id, event.user_id.decode(), event.at if dated else None
            if event.pk in covered:
                edited.add(occasion)
            if self._is_gone(event, covered):
                if dated:
                    gone[occasion, event.points].append(event)
            elif self._is_superseded(event, covered):
                # A moderator's void holds when its sheet comes in again.
                if dated:
                    standing[occasion, event.points].append(event)
            elif not self._record.adds:
                standing[occasion, event.points].append(event)
        return standing, gone, edited

    def _keys(self, rows: Sequence[Row]) -> set[StandingKey]:
        return {(pk, row.user_id) for row in rows if (pk := self._season_id(row))}

    def _check_sums(self, all_rows: Sequence[Row]) -> None:
        adding = {slug for slug, board in self._boards.items() if board.rule == "add"}
        rows = [row for row in all_rows if row.board in adding]
        keys = self._keys(rows)
        stored = Counter(lookups.scores(keys))
        for event in lookups.live_events_covered(keys, self._replaced):
            stored[event.season_id, event.user_id.decode()] -= event.points
        sums: dict[tuple[str, str, str], int] = {}
        for row in rows:
            key = row.board, row.season, row.user_id
            before = (
                sums[key] if key in sums else stored.get((self._season_id(row), row.user_id), 0)
            )
            if LOWEST_SCORE <= before + row.points <= HIGHEST_SCORE:
                sums[key] = before + row.points
            else:
                reason = f"would take the sum for {row.user_id!r} past 64 bits"
                self._faults.add(row.line, Refusal("out_of_range", reason, "points"))
