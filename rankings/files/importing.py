"""Checking a source of scores whole, and applying it."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Protocol

from django.db import Error

from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import catalog, sql
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import Refusal
from rankings.files import lookalikes, profile_changes, replacing, scratch, undoing
from rankings.files.faults import Ambiguity, Faults, Option
from rankings.files.import_lock import IsHeld
from rankings.files.matching import RowMatcher
from rankings.files.models import LONGEST_NAME, Import
from rankings.files.overlaps import OtherReadings, Overlaps
from rankings.files.parsers.options import FileOptions
from rankings.files.profile_changes import ProfileChangeFinder
from rankings.files.replacing import find_import, latest_version
from rankings.files.scorefiles import ScoreFile
from rankings.files.validating import RowValidator
from rankings.files.writing import TAKEN_FOR_DEAD, write_chunks
from rankings.history import archive
from rankings.moderation import ledger, voids
from rankings.scoring.scores import Score
from seasons import clock
from seasons.models import Season

# The keyword arguments of `checked` that people choose.
IMPORT_OPTIONS = "season", "replace", "add", "again"


class Source(Protocol):
    """Where scores come from: a file, or a Redis sorted set."""

    name: str

    @property
    def notes(self) -> list[str]:
        """What was made of the source, for people to confirm. Complete once it has been read."""

    @property
    def typed_names(self) -> bool:
        """Whether its ids are names that people typed. Known once it has been read."""

    @property
    def similar_names(self) -> str | None:
        """Whether to merge or keep typed names that look alike, if that has been said."""

    def scores(self, faults: Faults, progress: Progress) -> Iterable[tuple[int, Score]]:
        """Each score that can be read, with its line. The others go to `faults`."""


@dataclasses.dataclass
class ImportPlan:
    """What a sound source would change. It holds only within the block of `checked`."""

    # Is saved only if the source changes something.
    record: Import
    replaced: list[Import]
    # An import of these very scores that is in force.
    same: Import | None
    seasons: list[Season]
    new_rows: scratch.ChunkFile
    # Rows that are there already, and rows that are not imported for another reason.
    repeats: int
    left_out: int
    # Side effects that people should know of, such as players who are renamed.
    warnings: list[str]
    # Those that the warnings offer.
    options: list[Option]
    holds_lock: IsHeld

    @property
    def changes_anything(self) -> bool:
        return bool(self.new_rows.rows or self.replaced)

    def why_nothing_changes(self) -> str:
        """Names the seasons of an import of the same scores, which may not be today's."""
        if not self.same:
            return "all of it is there already"
        seasons = {s for b in self.same.boards for s in replacing.undated_seasons([self.same], b)}
        where = f" in season {seasons.pop()}" if len(seasons) == 1 and seasons != {"all"} else ""
        return f"all of it is there already{where}, as {self.same}"


@contextmanager
def checked(
    source: Source,
    *,
    season: str | None = None,
    replace: int | Collection[int] | None = None,
    add: bool = False,
    again: bool = False,
    columns: dict[str, str] | None = None,
    progress: Progress = no_progress,
) -> Iterator[ImportPlan]:
    """Works out what a source would change. Raises a Refusal that lists its faults, if it has any.

    `add` counts rows that repeat another file's as new, and `again` even those of this very file.
    `columns` are the headings chosen by hand, which are kept for a file that replaces this one.
    Nothing is written, except that a dead import on the same boards is undone first.
    """
    ids = [replace] if isinstance(replace, int) else replace or []
    named = [find_import(import_id) for import_id in ids]
    faults, validator = Faults(), RowValidator(season)
    with ExitStack() as held:
        database = held.enter_context(scratch.scratch_database())
        sorted_rows = scratch.SortedRows(database)
        sorted_rows.add(validator.rows(source.scores(faults, progress), faults))
        if not validator.count:
            lines = [*faults.left_out.sentences(), f"{source.name} has no scores."]
            raise Refusal("invalid", "\n".join(lines))
        slugs = set(validator.schedules)
        wanted = slugs.union(*(latest_version(each).boards for each in named))
        holds_lock = held.enter_context(undoing.exclusively(wanted, progress))
        validator.catch_up()
        versions, imports = _to_replace(ids, slugs), Import.objects.on_boards(slugs)
        record = Import(
            name="".join(c if c.isprintable() else "?" for c in source.name[-LONGEST_NAME:]),
            boards=sorted(slugs),
            rows=validator.count,
            started_at=validator.now,
            columns=columns or {},
        )
        warnings: list[str] = []
        if source.typed_names:
            stored = [
                each for schedule in validator.schedules.values() for each in schedule.seasons
            ]
            choice = source.similar_names
            pairs = lookalikes.merges(
                database, record, stored, versions, choice, faults.unit, warnings
            )
            validator.digest.update(sorted_rows.merge_players(pairs))
        record.digest = validator.digest.digest()
        alike = [each for each in imports if each.digest == record.digest]
        same, replaced = _same_and_replaced(alike, versions, add=add, again=again)
        record.adds = not same and (
            add or again or (any(replaced) and all(e.adds for e in replaced))
        )
        # An import that was cut short is finished by the same file, in the season that it began in.
        versions = versions or [each for each in alike[:1] if each.state == "failed"]
        record.dated_from = min([validator.now, *(e.dated_from or e.started_at for e in versions)])
        earlier = *versions, *alike, *(() if add or again else _just_undone(imports))
        record.first_sent_at = min(e.first_sent_at or e.started_at for e in (record, *earlier))

        overlaps, profiles = Overlaps(database, imports, replaced), ProfileChangeFinder()
        readings = OtherReadings(e for e in imports if not (same or record.adds or e in replaced))
        matcher = RowMatcher(validator, faults, overlaps, record, replaced, is_repeat=bool(same))
        new_rows = scratch.ChunkFile(held.enter_context(TemporaryFile()))
        done, unread = 0, faults.left_out.count
        for rows in sorted_rows.by_player():
            validator.complete(rows, record, versions)
            readings.look_through(rows)
            chunk = matcher.match(rows)
            chunk.profiles = profiles.find(chunk.rows)
            new_rows.add(chunk)
            done += len(rows)
            progress(done, validator.count)
        faults.refuse_if_any()
        readings.report_to(overlaps)
        warnings += [*profiles.sentences(), *overlaps.warnings(faults.unit)]
        database.close()
        seasons = list(validator.seasons.values())
        left_out = faults.left_out.count
        repeats = validator.count - new_rows.rows - (left_out - unread)
        told = repeats, left_out, warnings, overlaps.options
        yield ImportPlan(record, replaced, same, seasons, new_rows, *told, holds_lock)


def with_inherited_columns(
    path: Path, options: FileOptions, replace: Collection[int]
) -> FileOptions:
    """Adds the columns that were chosen by hand for the replaced imports, if the file has them."""
    if not (earlier := replacing.chosen_columns(replace)):
        return options
    present = {"", *(each.heading for each in ScoreFile(path, options).columns())}
    kept = {
        field: heading
        for field, heading in earlier.items()
        if heading in present or present.issuperset(heading.split("+"))
    }
    return dataclasses.replace(options, columns=kept | options.columns)


def _to_replace(import_ids: Iterable[int], slugs: set[str]) -> list[Import]:
    newest = {latest_version(find_import(import_id)) for import_id in import_ids}
    for record in newest:
        if not set(record.boards) & slugs:
            where = f"{record} is on another board, {record.boards[0]}"
            raise Refusal("invalid", f"Nothing was replaced: {where}. Use undo_import to void it.")
    return sorted(newest, key=lambda record: record.pk)


def _same_and_replaced(
    alike: list[Import], versions: list[Import], *, add: bool, again: bool
) -> tuple[Import | None, list[Import]]:
    """The import that makes a new one needless, if there is one, and the imports that it voids.

    `alike` are those of the very same scores, and `versions` those that it was told to replace.
    """
    same = None if again else next((each for each in alike if each.in_force), None)
    outdated = next((each for each in alike if each.replaced_by_id), None)
    if outdated and not (same or versions or add or again):
        newest = latest_version(outdated)
        back = Option("replace", str(newest.pk))
        raise Ambiguity(
            f"These are the scores of {outdated}, which {newest} has replaced. Use {back} to go"
            " back to them, or --add to count both. Nothing was imported.",
            [back],
            code="event_conflict",
        )
    replaced = [each for each in versions if each.in_force and each != same]
    return (None, [*replaced, same]) if same and replaced else (same, replaced)


def _just_undone(imports: list[Import]) -> list[Import]:
    """Those undone since the last that still counts. The next file is likely their correction."""
    since = max((each.started_at for each in imports if not each.undone), default=0)
    undone = (each for each in imports if each.undone)
    return [e for e in undone if e.void and clock.from_datetime(e.void.created_at) >= since]


def apply(plan: ImportPlan, actor: str, reason: str = "", progress: Progress = no_progress) -> int:
    """Returns the number of events added. An import that does not reach its end is undone."""
    record, reason = plan.record, audit_trail.clean_reason(reason)
    if not plan.changes_anything:
        return 0
    with sql.atomic():
        record.pending = Import.Pending.WRITING
        record.save()
        record.replaced.set(plan.replaced)
        subject = f"{record}: {plan.new_rows.rows:,} of {record.rows:,} rows are new"
        subject += "".join(f"; replaces {each}" for each in plan.replaced)
        audit_trail.record(actor, "import", subject, reason)
        # Once the lock is lost, another import may have made the plan wrong.
        if not plan.holds_lock():
            raise Refusal("unavailable", TAKEN_FOR_DEAD)
    try:
        added = _write(plan, actor, reason, progress)
    except (Refusal, Error):
        _abandon(record)
        raise
    voided = record.replacing_void.season_ids if record.replacing_void else []
    schedules = {slug: catalog.current(slug) for slug in record.boards}
    filled = [schedules[s.board.slug].named(s.slug) or s for s in plan.seasons]
    archive.rerank_small([*ledger.seasons_by_id(voided), *filled])
    return added


def _write(plan: ImportPlan, actor: str, reason: str, progress: Progress) -> int:
    record = plan.record
    for chunk in plan.new_rows if plan.new_rows.has_earlier_events else ():
        replacing.note_earlier_events(record, chunk)
    replacing.begin_replacing(record, plan.replaced, actor, reason or f"Replaced by {record.name}")
    if record.replacing_void:
        voids.finish(record.replacing_void, progress)
    profile_changes.put_back_replaced(record)
    if unopened := [season for season in plan.seasons if season.id is None]:
        board_actions.open_season(*unopened)
    added = done = 0
    for rows, new in write_chunks(record, actor, plan.new_rows):
        done, added = done + rows, added + new
        progress(done, plan.new_rows.rows)
    writing = Import.objects.filter(pk=record.pk, pending=Import.Pending.WRITING)
    if not writing.update(pending="", ended_at=clock.now()):
        raise Refusal("unavailable", TAKEN_FOR_DEAD)
    record.refresh_from_db()
    return added


def _abandon(record: Import) -> None:
    """Undoes an import that has failed. If the database is out of reach, the job does it later."""
    with suppress(*sql.OUTAGES):
        # After a lost connection, a job may have begun to undo it while chunks were still landing.
        unended = Import.objects.filter(pk=record.pk, ended_at=None)
        sql.reconnecting(unended.update)(pending=Import.Pending.WRITING, void=None)
        undoing.roll_back(record)
