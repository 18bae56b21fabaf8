"""Decides whether a file may be a new version of earlier imports, and words the advice."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from zoneinfo import ZoneInfo

from django.db.models import QuerySet

from rankings.files.faults import Ambiguity, ImportReport, Option
from rankings.files.lookups import StoredEvent, covered_by, in_pages, pruned_by_import
from rankings.files.models import Import
from rankings.files.pruned_rows import count_pruned, how_to_correct, is_replaceable
from rankings.files.scratch import UNDATED, Row, kind_of, player_in
from rankings.files.versions import Versions
from rankings.models import Event
from seasons import clock
from seasons.models import Board, Season
from seasons.points import from_scaled

_MOST_LISTED = 3
_EVENTS_SAMPLED = 100
_PRUNED = "That import cannot be replaced, since results of it have been pruned"


class Likeness(Enum):
    """What a new row has in common with a current event, short of being the same result."""

    SAME_ID = auto()
    # Both are dated, with other points.
    SAME_TIME = auto()
    # Both are undated: with the same points, or with other points.
    SAME_POINTS = auto()
    SAME_PLAYER = auto()
    # The same player and points, but only one has a date, or only one an event id.
    OTHER_COLUMNS = auto()
    # The same points, at the same time or place in the file. See `OtherReadings`.
    OTHER_READING = auto()


# The id of an import, and how rows are like its events.
_Overlap = tuple[int, Likeness]
_CHANGES = Likeness.SAME_ID, Likeness.SAME_TIME, Likeness.SAME_PLAYER
# These are often chance, so they count only where most of an import's results have them.
_WEAK = Likeness.SAME_PLAYER, Likeness.OTHER_COLUMNS


class Overlaps:
    """Gathers which earlier results a file has a row for."""

    def __init__(
        self, scratch: sqlite3.Connection, versions: Versions, report: ImportReport
    ) -> None:
        self._imports = {each.pk: each for each in versions.imports}
        self._scratch, self._replaced, self._report = scratch, versions.replaced, report
        self._repeats = 0
        # By import: how many of its events that count are equalled by a row.
        self._equalled: Counter[int] = Counter()
        # By import: how many of its events have a row that differs in its date alone.
        self._redated: Counter[int] = Counter()
        self._alike: Counter[_Overlap] = Counter()
        self._examples: dict[_Overlap, tuple[Row, StoredEvent | Event]] = {}
        scratch.execute("CREATE TABLE accounted_for (id INTEGER PRIMARY KEY)")

    def note_repeat(self, event: StoredEvent) -> None:
        self._repeats += 1
        self.note_successor(event)

    def note_successor(self, event: StoredEvent) -> None:
        self._equalled[event.import_id or 0] += self._account_for(event.pk) and not event.void_id

    def note_likeness(self, likeness: Likeness, row: Row, event: StoredEvent | Event) -> None:
        key = event.import_id or 0, likeness
        self._alike[key] += 1
        self._examples.setdefault(key, (row, event))
        self._account_for(event.pk)

    def note_other_date(self, event: StoredEvent) -> None:
        """Mostly chance, so it means nothing unless it holds for a whole import."""
        self._redated[event.import_id or 0] += 1

    def _account_for(self, ledger_id: int) -> bool:
        """Returns False if the event was accounted for already."""
        insert = "INSERT OR IGNORE INTO accounted_for VALUES (?)"
        return bool(self._scratch.execute(insert, [ledger_id]).rowcount)

    def warnings(self) -> Iterator[str]:
        """Raises a Refusal where only the file's owner can tell a new version from new results."""
        likely = [
            (pk, likeness)
            for (pk, likeness), count in self._alike.items()
            if likeness not in _WEAK or count * 2 > _count_added(self._imports[pk])
        ]
        if unclear := [key for key in likely if self._must_ask(key[1])]:
            advice = self._advice(likely, unclear)
            # Beside a sheet that cannot be replaced, --add would look like the way to correct it.
            misleads = self._repeats and not all(map(is_replaceable, self._sheets(likely, unclear)))
            if not misleads and all(likeness != Likeness.SAME_ID for _, likeness in unclear):
                twice = ", and count twice the dated rows that are there already"
                advice += f" Use --add to count both{twice if self._repeats else ''}."
            raise Ambiguity(
                f"{advice} Nothing was imported.", self._report.options, code="event_conflict"
            )
        if lost := self._lacking(covered_by(self._replaced)):
            yield f"Replacing voids {lost}."
        if likely:
            yield f"{self._advice(likely, likely)} Otherwise both count."
        for pk, count in sorted(self._redated.items()):
            if count == (sheet := self._imports[pk]).rows:
                yield (
                    f"This file has every result of {sheet}, with other dates. If it corrects"
                    f" them, {self._offer([sheet]) or _without_replacing(sheet)}."
                    " Otherwise both count."
                )
        for pk, equalled in sorted(self._equalled.items()):
            if (owner := self._imports.get(pk)) and owner.in_force:
                yield from self._if_repeated_in_part(owner, equalled)

    def _if_repeated_in_part(self, owner: Import, equalled: int) -> Iterator[str]:
        live = owner.events().filter(void_id=None)
        if live.count() + (pruned := count_pruned(owner)) <= equalled:
            return
        # A result with a version is meant to give way to the next, and to stay behind it.
        lasting = live.filter(version=None)
        if pruned:
            count = sum(self._account_for(each.pk) for each in pruned_by_import(owner))
            count += sum(
                self._account_for(pk) for page in in_pages(lasting, "pk") for (pk,) in page
            )
            lacking = _results_lacked(count) if count else ""
        else:
            lacking = self._lacking([lasting])
        if lacking:
            yield (
                f"This file repeats part of {owner}, which keeps {lacking}. If this is the"
                f" whole sheet, {self._offer([owner]) or _without_replacing(owner)}."
            )

    def _offer(self, sheets: Collection[Import]) -> str:
        """The advice to replace these imports, or "" if pruning has ruled that out."""
        if not all(map(is_replaceable, sheets)):
            return ""
        options = [Option("replace", str(pk)) for pk in sorted(each.pk for each in sheets)]
        self._report.options += options
        return " ".join(["use", *map(str, options)])

    def _must_ask(self, likeness: Likeness) -> bool:
        match likeness:
            case Likeness.SAME_PLAYER:
                return False
            # A file that repeats no result may be the same day's next round.
            case Likeness.SAME_TIME:
                return bool(self._repeats or self._replaced)
            # For a sheet that has grown, --add would be no answer: it counts the old rows twice.
            case Likeness.OTHER_COLUMNS:
                return not self._repeats
        return True

    def _sheets(self, every: list[_Overlap], causes: list[_Overlap]) -> set[Import]:
        """The imports that the file would replace, if it is a new version."""
        touched = {*self._equalled, *(pk for pk, _ in self._alike)}
        # A chance likeness to other imports is no reason to replace them.
        chosen = [key for key in every if key in causes or key[1] != Likeness.SAME_PLAYER]
        return {
            _newest_sheet_with(self._examples[key][1].pk, self._imports[key[0]], touched)
            for key in chosen
        }.union(self._replaced)

    def _advice(self, every: list[_Overlap], causes: list[_Overlap]) -> str:
        """Names one row, the imports to replace, and the results that replacing them would void."""
        pruned = [key for key in causes if count_pruned(self._imports[key[0]])]
        pk, likeness = max(pruned or causes, key=lambda key: key[0])
        row, event = self._examples[pk, likeness]
        owner, sheets = self._imports[pk], self._sheets(every, causes)
        lost = ""
        if way := self._offer(sheets):
            lost = self._lacking(covered_by(sheets))
        elif not pruned:
            way, lost = _without_replacing(owner), self._lacking([owner.events()])
        elif likeness in (Likeness.SAME_ID, Likeness.SAME_TIME):
            way = how_to_correct(event.points, Board.objects.get(pk=event.board_id).decimals)
            way += f". {_PRUNED}"
        else:
            way = f"import only its new rows, and send a correction for each change. {_PRUNED}"
        verb = "changes" if likeness in _CHANGES else "repeats"
        how = {
            Likeness.OTHER_COLUMNS: ", but only one has a date or an event id",
            Likeness.OTHER_READING: ", whose columns were read in another way",
        }.get(likeness, "")
        return (
            f"{self._report.unit} {row.line} {verb} a result for {row.player} of {owner}{how}."
            f" If this file is a new version of that one, {way}"
            f"{lost and ', which also voids '}{lost}."
        )

    def _lacking(self, parts: Iterable[QuerySet[Event]]) -> str:
        """Describes those of the events that count and have no row, each only the first time."""
        count, listed, times = 0, list[int](), set[int]()
        for events in parts:
            for page in in_pages(events.filter(void_id=None), "pk", "at", "event_id"):
                for pk, at, event_id in page:
                    if self._account_for(pk):
                        count += 1
                        listed += [pk] if count <= _MOST_LISTED else []
                        if kind_of(event_id.encode()) != UNDATED:
                            times = {min([at, *times]), max([at, *times])}
        if not count:
            return ""
        shown = list(Event.objects.filter(pk__in=listed).select_related("board").order_by("pk"))
        zone = ZoneInfo(shown[0].board.timezone)
        days = sorted({f"{clock.to_datetime(at).astimezone(zone):%Y-%m-%d}" for at in times})
        results = [
            f"{player_in(e.player_id, e.group)} {from_scaled(e.points, e.board.decimals)}"
            for e in shown
        ]
        return (
            f"{_results_lacked(count)}"
            f"{', dated ' if days else ''}{' to '.join(days)}"
            f" ({', '.join(results)}{' and more' if count > len(shown) else ''})"
        )


def _results_lacked(count: int) -> str:
    return f"{count:,} result{'s' * (count > 1)} that this file lacks"


def _without_replacing(record: Import) -> str:
    """What works in place of replacing an import, where pruning has ruled that out."""
    if count_pruned(record):
        return f"take back what is wrong with corrections. {_PRUNED}"
    return f"undo import {record.pk} and then import again"


def _count_added(record: Import) -> int:
    return record.events().count() + count_pruned(record)


def _newest_sheet_with(ledger_id: int, owner: Import, touched: Collection[int]) -> Import:
    """The import to replace in order to change an event that `owner` added.

    It is one of those `touched` by the file, so a file of one week is not put for a whole sheet.
    """
    later = Import.objects.filter(pk__gt=owner.pk, earlier_events__ledger_id=ledger_id)
    return next((e for e in later.order_by("-pk") if e.in_force and e.pk in touched), owner)


def _sample_of(record: Import) -> list[Event]:
    """Some of the events that an import added, pruned ones if the ledger has too few."""
    sample = list(record.events().select_related("season")[:_EVENTS_SAMPLED])
    wanted = min(_EVENTS_SAMPLED - len(sample), count_pruned(record))
    pruned = list(islice(pruned_by_import(record), wanted))
    seasons = Season.objects.in_bulk({each.season_id for each in pruned})
    return sample + [
        Event(
            pk=each.pk,
            board_id=each.board_id,
            season=seasons[each.season_id],
            player_id=each.user_id.decode(),
            event_id=each.event_id.decode(),
            points=each.points,
            at=each.at,
            import_id=each.import_id,
        )
        for each in pruned
    ]


class OtherReadings:
    """Notices a file that version 0.1.0 imported with other columns for the player or the date.

    No row of it equals an event. So a sample of each such import is looked for by its points,
    together with its time or its place in the file.
    """

    def __init__(self, versions: Versions) -> None:
        self._samples: list[list[Event]] = []
        self._wanted: dict[tuple[int | None, int], list[Event]] = defaultdict(list)
        self._rows: dict[int, Row] = {}
        for record in versions.imports if versions.may_repeat_others else ():
            if record.in_force and record.first_sent_at is None and record not in versions.replaced:
                sample = _sample_of(record)
                self._samples.append(sample)
                for event in sample:
                    start = record.undated_start(event.season)
                    for when in event.at, event.at - start:
                        self._wanted[when, event.points].append(event)
        self._absent = {event.player_id for sample in self._samples for event in sample}

    def look_through(self, rows: list[Row]) -> None:
        for row in rows if self._wanted else ():
            self._absent.discard(row.user_id)
            for when in row.at, row.number:
                for event in self._wanted.get((when, row.points), ()):
                    if event.pk not in self._rows or event.player_id == row.user_id:
                        self._rows[event.pk] = row

    def report_to(self, overlaps: Overlaps) -> None:
        for sample in self._samples:
            found = [event for event in sample if self._is_read_otherwise(event)]
            for event in found if len(found) * 2 > len(sample) else ():
                overlaps.note_likeness(Likeness.OTHER_READING, self._rows[event.pk], event)

    def _is_read_otherwise(self, event: Event) -> bool:
        row = self._rows.get(event.pk)
        if row is None or row.user_id != event.player_id:
            return row is not None and event.player_id in self._absent
        return row.is_dated and kind_of(event.event_id.encode()) == UNDATED
