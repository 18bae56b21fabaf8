"""The job that finishes the deletion of a board."""

from rankings.core.progress import Progress
from rankings.deletion import purging
from rankings.jobs.registry import job


@job("Remove deleted boards' data", due=lambda: purging.deleted_boards().exists())
def purge_boards(progress: Progress) -> None:
    for board in purging.deleted_boards():
        purging.purge(board, progress)
