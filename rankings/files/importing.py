"""Checking a source of scores whole, and applying it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Protocol

from django.db import Error

from rankings.audit import audit_trail
from rankings.boards import board_actions
from rankings.core import catalog, sql
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import Refusal
from rankings.files import lookalikes, profile_changes, replacing, staging, undoing
from rankings.files.comparing import Comparison
from rankings.files.faults import Faults
from rankings.files.models import LONGEST_NAME, Import
from rankings.files.placing import Placing
from rankings.files.replacing import find_import, latest_version
from rankings.files.writing import TAKEN_FOR_DEAD, write_chunks
from rankings.history import archive
from rankings.moderation import ledger, voids
from rankings.scoring.scores import Score
from seasons import clock
from seasons.models import Season

# The keyword arguments of `checked` that people choose.
PLACING_OPTIONS = "season", "replace", "add", "again"


class Source(Protocol):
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


@dataclass
class Plan:
    """What a sound source would change. It holds only within the block of `checked`."""

    # Is saved only if the source changes something.
    record: Import
    replaced: list[Import]
    # An import of these very scores that is in force.
    same: Import | None
    seasons: list[Season]
    new_rows: staging.Spool
    # Rows that are there already, and rows that are not imported for another reason.
    repeats: int
    left_out: int
    # Side effects that people should know of, such as players who are renamed.
    warnings: list[str]

    @property
    def changes_anything(self) -> bool:
        return bool(self.new_rows.rows or self.replaced)


@contextmanager
def checked(
    source: Source,
    *,
    season: str | None = None,
    replace: int | Collection[int] | None = None,
    add: bool = False,
    again: bool = False,
    progress: Progress = no_progress,
) -> Iterator[Plan]:
    """Works out what a source would change. Raises a Refusal that lists its faults, if it has any.

    `add` counts rows that repeat another file's as new, and `again` even those of this very file.
    Nothing is written, except that a dead import on the same boards is undone first.
    """
    ids = [replace] if isinstance(replace, int) else replace or []
    named = [find_import(import_id) for import_id in ids]
    faults, placing = Faults(), Placing(season)
    with ExitStack() as held:
        staged = staging.Staged(held.enter_context(staging.scratch_database()))
        staged.add(placing.rows(source.scores(faults, progress), faults))
        if not placing.count:
            lines = [*faults.left_out.sentences(), f"{source.name} has no scores."]
            raise Refusal("invalid", "\n".join(lines))
        slugs = set(placing.schedules)
        wanted = slugs.union(*(latest_version(each).boards for each in named))
        held.enter_context(undoing.clean_turn(wanted, progress))
        placing.catch_up()
        replaced = _to_replace(ids, slugs)
        if source.typed_names:
            stored = [each for schedule in placing.schedules.values() for each in schedule.seasons]
            pairs = lookalikes.merges(
                staged.database, stored, replaced, source.similar_names, faults.unit
            )
            placing.digest.update(staged.merge_players(pairs))
        record = Import(
            name="".join(c if c.isprintable() else "?" for c in source.name[-LONGEST_NAME:]),
            digest=placing.digest.digest(),
            boards=sorted(slugs),
            rows=placing.count,
            adds=add or again,
            started_at=placing.now,
        )
        same = _relate(record, replaced, placing, again)
        comparison = Comparison(placing, faults, record, replaced, is_repeat=bool(same))
        new_rows, done, unread = held.enter_context(staging.spool()), 0, faults.left_out.count
        for rows in staged.by_player():
            new_rows.add(comparison.compare(rows))
            done += len(rows)
            progress(done, placing.count)
        warnings = comparison.finish()
        staged.database.close()
        seasons = list(placing.seasons.values())
        left_out = faults.left_out.count
        repeats = placing.count - new_rows.rows - (left_out - unread)
        yield Plan(record, replaced, same, seasons, new_rows, repeats, left_out, warnings)


def _to_replace(import_ids: Iterable[int], slugs: set[str]) -> list[Import]:
    newest = {latest_version(find_import(import_id)) for import_id in import_ids}
    for record in newest:
        if not set(record.boards) & slugs:
            where = f"{record} is on another board, {record.boards[0]}"
            raise Refusal("invalid", f"Nothing was replaced: {where}. Use undo_import to void it.")
    return sorted(newest, key=lambda record: record.pk)


def _relate(record: Import, replaced: list[Import], placing: Placing, again: bool) -> Import | None:
    """Ties a new import to the earlier versions of its sheet, and leaves in `replaced` only what
    it must void. Returns the import of the same scores that makes it needless, if there is one.
    """
    alike = list(Import.objects.filter(digest=record.digest).select_related("void").order_by("-pk"))
    same = None if again else next((each for each in alike if each.in_force), None)
    outdated = next((each for each in alike if each.replaced_by_id), None)
    if outdated and not (same or replaced or record.adds):
        newest = latest_version(outdated)
        raise Refusal(
            "event_conflict",
            f"These are the scores of {outdated}, which {newest} has replaced. Use --replace"
            f" {newest.pk} to go back to them, or --add to count both. Nothing was imported.",
        )
    # An import that was cut short is finished by the same file, in the season that it began in.
    versions = list(replaced) or [each for each in alike[:1] if each.state == "failed"]
    placing.follow(versions)
    record.dated_from = placing.dated_from
    sent_at = [each.first_sent_at or each.started_at for each in (*versions, *alike)]
    record.first_sent_at = min([record.started_at, *sent_at])
    replaced[:] = [each for each in replaced if each.in_force and each != same]
    if same and replaced:
        replaced.append(same)
        same = None
    record.adds = not same and (record.adds or (bool(replaced) and all(e.adds for e in replaced)))
    return same


def apply(plan: Plan, actor: str, reason: str = "", progress: Progress = no_progress) -> int:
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
    try:
        added = _write(plan, actor, reason, progress)
    except (Refusal, Error):
        _abandon(record)
        raise
    voided = record.replacing_void.season_ids if record.replacing_void else []
    schedules = {slug: catalog.current(slug) for slug in record.boards}
    filled = [schedules[s.board.slug].named(s.slug) or s for s in plan.seasons]
    archive.settle([*ledger.seasons_by_id(voided), *filled])
    return added


def _write(plan: Plan, actor: str, reason: str, progress: Progress) -> int:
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
