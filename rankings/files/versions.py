"""Which earlier imports are versions of the same sheet as a new one, and which it replaces."""

from collections.abc import Collection

from rankings.core.refusals import Refusal
from rankings.files.faults import Ambiguity, Option
from rankings.files.models import Import
from rankings.files.pruned_rows import is_replaceable, require_replaceable
from seasons import clock
from seasons.models import DEFAULT_BOARD


def find_import(import_id: int) -> Import:
    record = Import.objects.select_related("void").filter(pk=import_id).first()
    if record is None:
        raise Refusal("not_found", f"There is no import {import_id}.")
    return record


def latest_version(record: Import) -> Import:
    """The import itself, or the one that has taken its place."""
    while record.replaced_by:
        record = record.replaced_by
    return record


def newest_versions(import_ids: Collection[int]) -> list[Import]:
    """The imports that these ids of --replace stand for, oldest first."""
    return sorted({latest_version(find_import(each)) for each in import_ids}, key=lambda e: e.pk)


def default_board(replace: Collection[int]) -> str:
    """The board of rows that name none: that of the imports being replaced, if they have one."""
    slugs = {slug for import_id in replace for slug in find_import(import_id).boards}
    return slugs.pop() if len(slugs) == 1 else DEFAULT_BOARD


def chosen_columns(replace: Collection[int]) -> dict[str, str]:
    """The headings that were chosen by hand for the imports being replaced."""
    versions = newest_versions(replace)
    return {field: heading for each in versions for field, heading in each.columns.items()}


class Versions:
    """How a new import, `record`, stands to the earlier ones. Needs its boards' import lock."""

    def __init__(self, record: Import, replace: Collection[int]) -> None:
        self.record = record
        # All the imports on its boards, newest first.
        self.imports = Import.objects.on_boards(record.boards)
        # The earlier versions of its sheet, whose season and time its undated rows take.
        self.earlier = newest_versions(replace)
        # The imports that it voids.
        self.replaced: list[Import] = []
        # An import of these very scores that is in force, and makes this one needless.
        self.same: Import | None = None
        for each in self.earlier:
            if each not in self.imports:
                where = each.boards[0] if each.boards else "which has been deleted"
                reason = f"Nothing was replaced: {each} is on another board, {where}"
                raise Refusal("invalid", f"{reason}. Use undo_import to void it.")

    def settle(self, *, add: bool, again: bool) -> None:
        """Once the record has its digest: fills in the rest, and what the record inherits."""
        record, is_declared_new = self.record, add or again
        alike = [each for each in self.imports if each.digest == record.digest]
        self.same = None if again else next((each for each in alike if each.in_force), None)
        if not (self.same or self.earlier or is_declared_new):
            _refuse_outdated(alike)
        self.replaced = [each for each in self.earlier if each.in_force and each != self.same]
        if self.same and self.replaced:
            self.replaced.append(self.same)
            self.same = None
        require_replaceable(self.replaced)
        inherits_add = any(self.replaced) and all(each.adds for each in self.replaced)
        record.adds = not self.same and (is_declared_new or inherits_add)
        # An import that was cut short is finished by the same file, in the season that it began in.
        self.earlier = self.earlier or [each for each in alike[:1] if each.state == "failed"]
        record.dated_from = min(e.dated_from or e.started_at for e in (record, *self.earlier))
        sent = record, *self.earlier, *alike, *(() if is_declared_new else self._just_undone())
        record.first_sent_at = min(each.first_sent_at or each.started_at for each in sent)

    @property
    def may_repeat_others(self) -> bool:
        """Whether rows that are merely like earlier results are to be asked about."""
        return not (self.same or self.record.adds)

    def _just_undone(self) -> list[Import]:
        """Those undone since the last that still counts. This file is likely their correction."""
        since = max((each.started_at for each in self.imports if not each.undone), default=0)
        undone = (each for each in self.imports if each.undone)
        return [e for e in undone if e.void and clock.from_datetime(e.void.created_at) >= since]


def _refuse_outdated(alike: list[Import]) -> None:
    if outdated := next((each for each in alike if each.replaced_by_id), None):
        newest = latest_version(outdated)
        if is_replaceable(newest):
            options = [Option("replace", str(newest.pk))]
            advice = f"Use {options[0]} to go back to them, or --add to count both"
        else:
            options = []
            advice = "Results of that one have been pruned, so send corrections to go back"
        reason = f"These are the scores of {outdated}, which {newest} has replaced. {advice}."
        raise Ambiguity(f"{reason} Nothing was imported.", options, code="event_conflict")
