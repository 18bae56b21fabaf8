"""The job that follows an erasure into the broker."""

from rankings.core.progress import Progress
from rankings.intake import dead_letters
from rankings.jobs.registry import job


@job("Cut erased players out of dead letters")
def clean_dead_letters(progress: Progress) -> None:
    dead_letters.cut_erased_players()
