"""The job that prunes the ledger."""

from rankings.core.progress import Progress
from rankings.jobs.registry import job
from rankings.pruning import sweep


@job("Prune old events", due=sweep.is_due, every=300)
def prune_events(progress: Progress) -> str:
    return f"Events pruned: {sweep.prune(progress=progress):,}."
