"""The jobs that look after the rank index."""

from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from rankings.consistency.check import Check
from rankings.core import catalog, sql
from rankings.core.pacing import let_writers_in
from rankings.core.progress import Progress
from rankings.core.refusals import Refusal
from rankings.index import retention
from rankings.index.stores import rank_store
from rankings.jobs.models import Run
from rankings.jobs.registry import job
from rankings.moderation.tasks import clear_sqlite_files


@job("Prune the journal", due=retention.has_expired, every=600)
def prune_journal(progress: Progress) -> None:
    for had_erasure in retention.prune():
        if had_erasure and not sql.MYSQL:
            clear_sqlite_files.ask()
        progress(0, 0)
        let_writers_in()


@job("Rebuild Redis")
def rebuild_index(progress: Progress, board: str = "") -> str:
    seasons = catalog.current(board).live_seasons if board else catalog.live_seasons()
    rebuild = rank_store().rebuild
    lines = [f"Rebuilt {season}: {rebuild(season, progress):,} players." for season in seasons]
    return "\n".join(lines) or "No season is live, so there is nothing to rebuild."


@job("Check")
def check_index(progress: Progress, repair: bool = False) -> str:
    check = Check(repair=repair, progress=progress).run()
    if not check.differences:
        return f"Checked {check.standings_checked:,} standings: no differences."
    found = "\n".join([f"Differences found: {check.differences:,}.", *map(str, check.examples)])
    if not repair:
        raise Refusal("internal", found)
    if left := Check(progress=progress).run().differences:
        raise Refusal("internal", f"{found}\nLeft after the repair: {left:,}.")
    return f"{found}\nAll are repaired."


def _a_night_has_passed() -> bool:
    if settings.NIGHTLY_CHECK_AT is None:
        return False
    now = timezone.now()
    tonight = datetime.combine(now.date(), settings.NIGHTLY_CHECK_AT, UTC)
    last_night = tonight if tonight <= now else tonight - timedelta(days=1)
    if Run.objects.filter(job="nightly_check", finished_at__gte=last_night).exists():
        return False
    # A database that was made only just before has nothing to check yet.
    migrations = MigrationRecorder.Migration.objects
    return migrations.filter(applied__lt=last_night - timedelta(hours=1)).exists()


@job("Nightly check and repair", due=_a_night_has_passed, every=60)
def nightly_check(progress: Progress) -> str | None:
    # Two servers may both have found it due, and it is too long to do twice.
    return check_index.work(progress, repair=True) if _a_night_has_passed() else "Already done."
