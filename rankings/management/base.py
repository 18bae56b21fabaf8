"""What the commands share."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from rich import progress
from rich.console import Console
from rich.markup import escape

from rankings.core import sql
from rankings.core.progress import Progress
from rankings.core.refusals import CannotAnswer, Refusal
from rankings.index import reconciler


class RostrumCommand(BaseCommand):
    """Makes sure of the database first, and turns a failure into one sentence."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    needs_database = True
    reads_ranks = False

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_database:
                require_current_schema()
            if self.reads_ranks:
                # With no server running, nothing else would notice that the store is out of step.
                reconciler.catch_up_if_possible()
            return super().execute(*args, **options)
        except (Refusal, CannotAnswer) as error:
            raise CommandError(f"{str(error).rstrip('.')}.") from error
        finally:
            reconciler.finish()

    @contextmanager
    def showing_progress(self, title: str) -> Iterator[Progress]:
        """A bar on a terminal, and a line for each tenth of a long job in a log."""
        console = Console(stderr=True)
        columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
        bar = progress.Progress(*columns, console=console, transient=True)
        task = bar.add_task(escape(title), total=None)
        tenths_told = 0

        def advance(done: int, total: int) -> None:
            nonlocal tenths_told
            bar.update(task, completed=done, total=total)
            tenths = 10 * done // max(total, 1)
            if not console.is_terminal and total > 20_000 and tenths != tenths_told:
                tenths_told = tenths
                self.stderr.write(f"{title}: {done:,} of {total:,}")

        with bar if console.is_terminal else nullcontext():
            yield advance


def require_current_schema() -> None:
    """Migrates SQLite. On MySQL, which others may be using, it only says to."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if sql.MYSQL:
        raise CommandError("The database's tables are missing or old. Run `rostrum migrate`.")
    call_command("migrate", interactive=False, verbosity=0)
