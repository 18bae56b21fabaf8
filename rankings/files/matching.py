"""Matches a file's rows with the ledger's events, a chunk of whole players at a time.

An imported event is in one of three states, whatever moderators have done to it:

- It is *current* if it stays in force. A row that equals it is skipped.
- It is *replaced* if this import is about to void it.
- It is *withdrawn* if an earlier undo or replacement has voided it.

A row that equals a replaced or withdrawn event is written anew, and inherits its moderators' voids.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from players.models import Erasure
from rankings.core.refusals import Refusal
from rankings.files import lookups, pruned_rows
from rankings.files.faults import ImportReport
from rankings.files.lookups import PlayerKey, StoredEvent
from rankings.files.models import Import
from rankings.files.overlaps import Likeness, Overlaps
from rankings.files.scratch import DATED, UNDATED, WITH_ID, Chunk, Row
from rankings.files.validating import RowValidator
from rankings.files.versions import Versions
from rankings.models.ledger import stored_event_id, unpack_columns
from rankings.scoring import pruned_ids
from rankings.scoring.erasures import erasure_times
from rankings.scoring.state import EventKey
from seasons.points import from_scaled

_Key = Callable[[Row | StoredEvent], Hashable]
# The fields, of a Row and of a StoredEvent alike, that must be equal for two to be one result.
_RESULT_FIELDS = "points", "columns"
_RESULT, _TIME = attrgetter(*_RESULT_FIELDS), attrgetter("at")
_BOTH = attrgetter("at", *_RESULT_FIELDS)

# How a new row may be another version of one of its player's events in its season, likeliest
# first: the kinds of row, the kinds of event, and what they have in common.
_LIKENESSES: Sequence[tuple[Likeness, str, str, _Key]] = (
    (Likeness.SAME_POINTS, UNDATED, UNDATED, _RESULT),
    (Likeness.SAME_TIME, DATED, DATED, _TIME),
    (Likeness.OTHER_COLUMNS, WITH_ID, DATED, _BOTH),
    (Likeness.OTHER_COLUMNS, DATED, WITH_ID, _BOTH),
    (Likeness.OTHER_COLUMNS, DATED + WITH_ID, UNDATED, _RESULT),
    (Likeness.OTHER_COLUMNS, UNDATED, DATED + WITH_ID, _RESULT),
    (Likeness.SAME_PLAYER, UNDATED, UNDATED, lambda _: None),
)


class _Events(NamedTuple):
    """Events by state and ledger id, and the voids that cover them."""

    current: dict[int, StoredEvent]
    replaced: dict[int, StoredEvent]
    withdrawn: dict[int, StoredEvent]
    voids: dict[int, set[int]]


class RowMatcher:
    """Finds the rows that a file adds."""

    def __init__(
        self, validator: RowValidator, versions: Versions, overlaps: Overlaps, report: ImportReport
    ) -> None:
        self._validator, self._versions, self._overlaps = validator, versions, overlaps
        self._record, self._replaced, self._report = versions.record, versions.replaced, report
        self._boards = {slug: each.board for slug, each in validator.schedules.items()}
        self._grouped = {board.pk for board in self._boards.values() if board.grouped}
        self._import_voids = set(lookups.import_voids().values_list("pk", flat=True))
        self._replacing_voids = set(Import.objects.values_list("replacing_void", flat=True))
        self._any_erased = Erasure.objects.exists()

    def match(self, rows: list[Row]) -> Chunk:
        """The rows that the ledger lacks, and the events that the others repeat."""
        rows, chunk = self._without_erased(rows), Chunk()
        if self._versions.same:
            rows = [row for row in rows if row.kind != UNDATED]
        new = {row.number: row for row in rows}
        self._match_by_id(new, chunk)
        if self._versions.imports:
            self._match_by_content(new, chunk)
        chunk.rows = list(new.values())
        return chunk

    def _without_erased(self, rows: list[Row]) -> list[Row]:
        erased = erasure_times({row.user_id for row in rows}) if self._any_erased else {}
        if not erased:
            return rows
        kept, first_sent_at = [], self._record.first_sent_at or self._record.started_at
        for row in rows:
            assert row.at is not None
            sent_at = row.at if row.is_dated else min(row.at, first_sent_at)
            if sent_at < erased.get(row.user_id, sent_at):
                self._report.leave_out(row.line, "whose player has been erased")
            else:
                kept.append(row)
        return kept

    def _by_state(self, found: Iterable[StoredEvent]) -> _Events:
        every = sorted(found, key=attrgetter("pk"))
        covered = lookups.covered_among(every, self._replaced)
        events = _Events({}, {}, {}, lookups.voids_of(every))
        for event in every:
            if not self._import_voids.isdisjoint(events.voids.get(event.pk, ())):
                events.withdrawn[event.pk] = event
            else:
                (events.replaced if event.pk in covered else events.current)[event.pk] = event
        return events

    def _repeat(self, event: StoredEvent, chunk: Chunk) -> None:
        if event.import_id:
            chunk.repeats.add(event.pk)
            self._overlaps.note_repeat(event)

    def _succeed(self, row: Row, event: StoredEvent, events: _Events, chunk: Chunk) -> None:
        """Has a row take the place of a replaced or withdrawn event."""
        voids = events.voids.get(event.pk, set())
        if _RESULT(event) == _RESULT(row) and not row.follows:
            row.follows, row.stays_void = event.pk, not voids <= self._import_voids
        # Undoing the import that replaced the event must not bring it back beside this row.
        if not voids.isdisjoint(self._replacing_voids):
            chunk.replaces.add(event.pk)
        self._overlaps.note_successor(event)

    def _match_by_id(self, new: dict[int, Row], chunk: Chunk) -> None:
        """Takes out of `new` the rows whose event ids are in use."""
        first_rows: dict[tuple[bytes, int, bytes, str], Row] = {}
        for row in [row for row in new.values() if row.event_id]:
            event_id = stored_event_id(str(row.event_id)).encode()
            key = event_id, self._boards[row.board].pk, row.user_id.encode(), row.group
            if (first := first_rows.setdefault(key, row)) is not row:
                del new[row.number]
                if _RESULT(first) != _RESULT(row):
                    where = f"on {self._report.unit.lower()} {first.line}"
                    self._conflict(row, first.points, where)
        found = {
            event: first_rows[key]
            for event in lookups.events_by_id(key[:3] for key in first_rows)
            if (key := (event.event_id, event.board_id, event.user_id, self._group_of(event)))
            in first_rows
        }
        events = self._by_state(found)
        for event, row in found.items():
            if event.pk not in events.current:
                row.displaces = event.pk
                self._succeed(row, event, events, chunk)
                continue
            del new[row.number]
            if _RESULT(event) == _RESULT(row):
                self._repeat(event, chunk)
            elif event.import_id:
                self._overlaps.note_likeness(Likeness.SAME_ID, row, event)
            else:
                self._conflict(row, event.points, "in the ledger")
        if boards := pruned_rows.pruned_boards():
            rows = {
                (board_id, row.user_id, event_id.decode(), group): row
                for (event_id, board_id, _, group), row in first_rows.items()
                if board_id in boards and row.number in new and not row.displaces
            }
            self._match_pruned_ids(rows, new, chunk)

    def _match_pruned_ids(
        self, rows: dict[EventKey, Row], new: dict[int, Row], chunk: Chunk
    ) -> None:
        """Takes out of `new` those of the rows whose event ids were used by pruned events."""
        found = pruned_ids.find(rows)
        imported = dict(lookups.pruned({(each.season_id, key[1]) for key, each in found.items()}))
        for key, known in found.items():
            row = new.pop(rows[key].number)
            result = pruned_ids.result_digest(row.points, unpack_columns(row.columns))
            event = imported.get(pruned_ids.id_digest(key))
            if result != known.result_digest:
                reason = f"{row.event_id!r} gave {row.player} another result, which has been pruned"
                if event:
                    decimals = self._boards[row.board].decimals
                    reason += f": {pruned_rows.how_to_correct(event.points, decimals)}"
                self._report.add(row.line, Refusal("event_conflict", reason, "event_id"))
            elif event:
                self._repeat(event, chunk)

    def _conflict(self, row: Row, points: int, where: str) -> None:
        shown = from_scaled(points, self._boards[row.board].decimals)
        other = "columns" if points == row.points else f"points, {shown},"
        reason = f"{row.event_id!r} already gives {row.player} other {other} {where}"
        self._report.add(row.line, Refusal("event_conflict", reason, "event_id"))

    def _match_by_content(self, new: dict[int, Row], chunk: Chunk) -> None:
        """Takes out of `new` the dated rows with a current event's player, time and result, and
        notes the events that the other rows are like.
        """
        rows = {number: row for number, row in new.items() if not row.displaces}
        with_ids = any(not row.event_id for row in rows.values())
        found = lookups.imported(self._standings(rows.values()), with_ids=with_ids)
        events = self._by_state(each for each in found if each.pk not in chunk.repeats)
        for row, event in self._pairs(rows, events.replaced):
            self._succeed(row, event, events, chunk)
        for row, event in () if self._record.adds else self._pairs(rows, events.current):
            del new[row.number]
            self._repeat(event, chunk)
        # A row may have been withdrawn several times. Its newest event comes first.
        while pairs := list(self._pairs(dict(rows), events.withdrawn)):
            for row, event in pairs:
                self._succeed(row, event, events, chunk)
        for _, kinds, others, key in _LIKENESSES:
            for _, event in self._pairs(rows, events.replaced, kinds, others, key):
                self._overlaps.note_successor(event)
        if not self._versions.may_repeat_others:
            return
        for likeness, kinds, others, key in _LIKENESSES:
            for row, event in self._pairs(rows, events.current, kinds, others, key):
                self._overlaps.note_likeness(likeness, row, event)
        for _, event in self._pairs(rows, events.current, key=_RESULT):
            self._overlaps.note_other_date(event)

    def _pairs(
        self,
        rows: dict[int, Row],
        events: dict[int, StoredEvent],
        row_kinds: str = DATED,
        event_kinds: str = DATED,
        key: _Key = _BOTH,
    ) -> Iterator[tuple[Row, StoredEvent]]:
        """Takes out of both, one to one, those of one standing that have `key` in common."""
        waiting = defaultdict(list)
        for event in events.values() if rows else ():
            if event.kind in event_kinds:
                standing = event.season_id, event.user_id.decode(), self._group_of(event)
                waiting[*standing, key(event)].append(event)
        for row in [row for row in rows.values() if row.kind in row_kinds] if waiting else ():
            if alike := waiting.get((self._season_id(row), row.user_id, row.group, key(row))):
                yield rows.pop(row.number), events.pop(alike.pop().pk)

    def _group_of(self, event: StoredEvent) -> str:
        """As a row would name it. A league's events have their seat's group, but its rows none."""
        return event.group.decode() if event.board_id in self._grouped else ""

    def _season_id(self, row: Row) -> int:
        """0 for a season that has no row yet."""
        return self._validator.seasons[row.board, row.season].id or 0

    def _standings(self, rows: Iterable[Row]) -> set[PlayerKey]:
        return {(pk, row.user_id) for row in rows if (pk := self._season_id(row))}
