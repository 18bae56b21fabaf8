"""What the commands that import have in common."""

import gc
from argparse import ArgumentParser
from contextlib import ExitStack
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.files.importing import IMPORT_OPTIONS, ImportPlan, Source, apply, checked
from rankings.files.previewing import preview
from rankings.management.base import RostrumCommand

_ROWS_SHOWN = 10


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class ImportCommand(RostrumCommand):
    """What importing from a file and from a sorted set have in common."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--board", help="Default: that of the replaced import, or main")
        parser.add_argument(
            "--season",
            help="For scores with no date. Default: the replaced import's, or the current one",
        )
        parser.add_argument("--group", default="", help="Of all the scores, on a grouped board")
        parser.add_argument("--dry-run", action="store_true", help="Show the result; write nothing")
        parser.add_argument("--reason", default="", help="Kept in the audit trail")
        parser.add_argument(
            "--replace",
            type=int,
            action="append",
            default=[],
            metavar="ID",
            help="Take these scores in place of all that the earlier import covers",
        )
        parser.add_argument(
            "--add", action="store_true", help="Count rows that repeat an earlier import's as new"
        )
        parser.add_argument(
            "--again", action="store_true", help="Like --add, even if all the scores are the same"
        )

    def run_import(self, source: Source, *, dry_run: bool, reason: str, **options: Any) -> None:
        """Checks the source, says what was made of it, and previews or imports it."""
        # A chunk makes thousands of objects and no cycles; looking for some costs an eighth more.
        gc.set_threshold(50_000)
        chosen: dict[str, Any] = {name: options[name] for name in IMPORT_OPTIONS}
        with ExitStack() as held:
            with self.showing_progress("Checking") as progress:
                plan = held.enter_context(checked(source, **chosen, progress=progress))
            for note in (*plan.report.reading(), *plan.report.warnings):
                self.stdout.write(note)
            if dry_run:
                self._show(plan)
                return
            with self.showing_progress("Importing") as progress:
                added = apply(plan, COMMAND_LINE, reason, progress)
        if plan.changes_anything:
            for earlier in plan.record.replaced.order_by("pk"):
                self.stdout.write(f"Replaced {earlier}.")
            self.stdout.write(f"Import {plan.record.pk}: added {_summary(plan, added)}")
        else:
            advice = " To count it twice, use --again." if plan.versions.same else ""
            self.stdout.write(f"Nothing to add: {plan.why_nothing_changes()}.{advice}")

    def _show(self, plan: ImportPlan) -> None:
        tables, touched = preview(plan, _ROWS_SHOWN)
        for table in tables:
            self.stdout.write(f"{table.title}:")
            for row in table.top:
                name = "" if row.user_name == row.user_id else f" ({row.user_name})"
                pairs = zip(table.season.board.columns, row.columns or (), strict=True)
                columns = "".join(f"  {column.name} {value}" for column, value in pairs)
                self.stdout.write(f"{row.rank:>4}  {row.score:>12}  {row.user_id}{name}{columns}")
        if touched > len(tables):
            self.stdout.write(f"... and {counted(touched - len(tables), 'more group')}.")
        for earlier in plan.versions.replaced:
            self.stdout.write(f"Would replace {earlier}.")
        self.stdout.write(f"Would add {_summary(plan, plan.new_rows.rows)} Nothing was written.")


def _summary(plan: ImportPlan, added: int) -> str:
    seasons, left_out = plan.seasons, plan.report.left_out.count
    where = ", ".join(sorted(map(str, seasons))) if len(seasons) <= 3 else f"{len(seasons)} seasons"
    rest = f"; skipped {plan.repeats:,} there already" if plan.repeats else ""
    rest += f"; left out {counted(left_out, 'row')}" if left_out else ""
    return f"{counted(added, 'score')} to {where}{rest}."
