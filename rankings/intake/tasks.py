"""The job that follows an erasure into the broker."""

import time

from rankings.core.progress import Progress
from rankings.intake import dead_letters
from rankings.intake.transports import queue_transport
from rankings.jobs.registry import job

_RETRY_SECONDS = 2


@job("Cut erased players out of dead letters")
def clean_dead_letters(progress: Progress) -> None:
    """It waits out an outage of the broker, since nothing would ask for it again."""
    transport = queue_transport()
    while True:
        try:
            return dead_letters.cut_erased_players()
        except transport.denials:
            raise
        except transport.outages:
            progress(0, 0)
            time.sleep(_RETRY_SECONDS)
