"""The jobs that look after the rank store."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from rankings.consistency import stores
from rankings.consistency.check import check_ranks
from rankings.core import catalog, sql
from rankings.core.pacing import let_writers_in
from rankings.core.progress import Progress
from rankings.core.refusals import Refusal
from rankings.index import retention
from rankings.jobs.models import Run
from rankings.jobs.registry import job
from rankings.moderation.tasks import clear_sqlite_files
from seasons.models import Season

NO_LIVE_SEASON = "No season is live: nothing to rebuild."


@job("Prune the journal", due=retention.has_expired, every=600)
def prune_journal(progress: Progress) -> None:
    for had_erasure in retention.prune():
        if had_erasure and not sql.MYSQL:
            clear_sqlite_files.ask()
        progress(0, 0)
        let_writers_in()


@job("Rebuild the rank store")
def rebuild_index(progress: Progress, board: str = "") -> str:
    rebuild, seasons = stores.rebuild, live_seasons(board)
    lines = [f"Rebuilt {season}: {rebuild(season, progress):,} players." for season in seasons]
    return "\n".join(lines) or NO_LIVE_SEASON


def live_seasons(board: str) -> Sequence[Season]:
    """Those of one board, or with "" of all."""
    return catalog.current(board).live_seasons if board else catalog.live_seasons()


@job("Check")
def check_index(progress: Progress, repair: bool = False) -> str:
    report = check_ranks(progress, repair=repair)
    outcome = "\n".join([report.summary, *report.examples])
    if report.left:
        raise Refusal("internal", outcome)
    return outcome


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
