"""The job that archives seasons."""

from rankings.core.progress import Progress
from rankings.history import archive
from rankings.jobs.registry import job


@job("Archive seasons", due=archive.is_any_due)
def archive_seasons(progress: Progress) -> str:
    published = archive.archive_due(progress)
    return "; ".join(f"{season}, revision {season.revision}" for season in published)
