"""Checking a source of scores whole, and applying it."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import Protocol

from django.db import Error

from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import catalog, sql
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import Refusal
from rankings.files import lookalikes, lookups, profile_changes, replacing, scratch, undoing
from rankings.files.faults import MOST_SHOWN, ImportReport, Sentences
from rankings.files.import_lock import IsHeld
from rankings.files.limits import Limits, takes_newcomers
from rankings.files.matching import RowMatcher
from rankings.files.models import LONGEST_NAME, TAKEN_FOR_DEAD, Import
from rankings.files.overlaps import OtherReadings, Overlaps
from rankings.files.parsers.options import FileOptions
from rankings.files.validating import RowValidator
from rankings.files.versions import Versions, newest_versions
from rankings.files.writing import write_chunks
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
    options: FileOptions
    # Whether its ids are names that people typed. Known once it has been read.
    typed_names: bool

    def scores(self, report: ImportReport, progress: Progress) -> Iterable[tuple[int, Score]]:
        """Each score that can be read, with its line. The others go to the report."""


@dataclasses.dataclass
class ImportPlan:
    """What a sound source would change. It holds only within the block of `checked`."""

    # Is saved only if the source changes something.
    record: Import
    versions: Versions
    seasons: list[Season]
    new_rows: scratch.ChunkFile
    # How many rows are there already.
    repeats: int
    report: ImportReport
    holds_lock: IsHeld

    @property
    def changes_anything(self) -> bool:
        return bool(self.new_rows.rows or self.versions.replaced)

    def why_nothing_changes(self) -> str:
        """Names the seasons of an import of the same scores, which may not be today's."""
        if not (same := self.versions.same):
            return "all of it is there already"
        seasons = {s for b in same.boards for s in lookups.undated_seasons([same], b)}
        where = f" in season {seasons.pop()}" if len(seasons) == 1 and seasons != {"all"} else ""
        return f"all of it is there already{where}, as {same}"


@contextmanager
def checked(
    source: Source,
    *,
    season: str | None = None,
    replace: Collection[int] = (),
    add: bool = False,
    again: bool = False,
    progress: Progress = no_progress,
) -> Iterator[ImportPlan]:
    """Works out what a source would change. Raises a Refusal that lists its faults, if it has any.

    `add` counts rows that repeat another file's as new, and `again` even those of this very file.
    Nothing is written, except that a dead import on the same boards is undone first.
    """
    replaced_boards = {slug for each in newest_versions(replace) for slug in each.boards}
    report, validator = ImportReport(), RowValidator(season, source.options.group)
    with ExitStack() as held:
        database = held.enter_context(scratch.scratch_database())
        sorted_rows = scratch.SortedRows(database)
        sorted_rows.add(validator.rows(source.scores(report, progress), report))
        if not validator.count:
            lines = [*report.left_out.sentences(), f"{source.name} has no scores."]
            raise Refusal("invalid", "\n".join(lines))
        boards = replaced_boards.union(validator.schedules)
        holds_lock = held.enter_context(undoing.exclusively(boards, progress))
        validator.catch_up()

        record = Import(
            name="".join(c if c.isprintable() else "?" for c in source.name[-LONGEST_NAME:]),
            boards=sorted(validator.schedules),
            rows=validator.count,
            started_at=validator.now,
            columns=source.options.columns,
        )
        versions = Versions(record, replace)
        if source.typed_names:
            seasons = [each for one in validator.schedules.values() for each in one.seasons]
            choice = source.options.similar_names
            merges = lookalikes.merges(database, versions, seasons, choice, report)
            validator.digest.update(sorted_rows.merge_players(merges))
        report.warnings += lookalikes.similar_groups(database, validator.schedules.values())
        record.digest = validator.digest.digest()
        versions.settle(add=add, again=again)

        new_rows = scratch.ChunkFile(held.enter_context(TemporaryFile()))
        unread = report.left_out.count
        for chunk in _compared(sorted_rows, validator, versions, report, progress):
            new_rows.add(chunk)
        database.close()
        repeats = record.rows - new_rows.rows - (report.left_out.count - unread)
        seasons = [each for each in validator.seasons.values() if each.id or takes_newcomers(each)]
        yield ImportPlan(record, versions, seasons, new_rows, repeats, report, holds_lock)


def _compared(
    sorted_rows: scratch.SortedRows,
    validator: RowValidator,
    versions: Versions,
    report: ImportReport,
    progress: Progress,
) -> Iterator[scratch.Chunk]:
    """What the rows do to each chunk of players, given what the database holds already."""
    overlaps, readings = Overlaps(sorted_rows.database, versions, report), OtherReadings(versions)
    matcher = RowMatcher(validator, versions, overlaps, report)
    limits = Limits(validator.seasons, versions.replaced, report)
    changed_profiles = Sentences(MOST_SHOWN, "Changes the profiles of {:,} more.")
    for rows in sorted_rows.by_player():
        validator.complete(rows, versions)
        readings.look_through(rows)
        chunk = matcher.match(rows)
        chunk.rows = limits.check(chunk.rows)
        chunk.profiles = profile_changes.find(chunk.rows, changed_profiles)
        yield chunk
        progress(validator.completed, validator.count)
    report.refuse_if_any()
    readings.report_to(overlaps)
    report.warnings += [*changed_profiles.sentences(), *overlaps.warnings()]
    if limits.unranked:
        report.warnings += [
            f"Players left short of min_results, and unranked: {limits.unranked:,}."
        ]


def apply(plan: ImportPlan, actor: str, reason: str = "", progress: Progress = no_progress) -> int:
    """Returns the number of events added. An import that does not reach its end is undone."""
    record, reason = plan.record, audit_trail.clean_reason(reason)
    if not plan.changes_anything:
        return 0
    with sql.atomic():
        record.pending = Import.Pending.WRITING
        record.save()
        record.replaced.set(plan.versions.replaced)
        subject = f"{record}: {plan.new_rows.rows:,} of {record.rows:,} rows are new"
        subject += "".join(f"; replaces {each}" for each in plan.versions.replaced)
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
    reason = reason or f"Replaced by {record.name}"
    replacing.begin_replacing(record, plan.versions.replaced, actor, reason)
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
        # If its lease ran out, a job may have undone it already, but not what it has done since.
        unended = Import.objects.filter(pk=record.pk, ended_at=None)
        sql.reconnecting(unended.update)(pending=Import.Pending.WRITING, void=None)
        undoing.roll_back(record)
