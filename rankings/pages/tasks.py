from rankings.core.progress import Progress
from rankings.jobs.registry import job
from rankings.pages import samples
from seasons import clock


@job("Keep today's ranks", due=samples.sample_is_due, every=60)
def sample_ranks(progress: Progress) -> str:
    return f"Kept {samples.sample_ranks(clock.now()):,} ranks."
