"""Erases a player from the record of jobs."""

from rankings.jobs.models import Run
from rankings.privacy.personal_data import ErasedPlayer, eraser
from rankings.privacy.redaction import REDACTED


@eraser
def erase_from_runs(player: ErasedPlayer) -> None:
    """Redacts outcomes, which quote the ids that they are about, and admins' reasons."""
    named = [run.pk for run in Run.objects.all() if _redact(run, player)]
    # Read again under a lock, since another erasure or the job itself may have changed them.
    for run in Run.objects.filter(pk__in=named).select_for_update():
        _redact(run, player)
        run.save(update_fields=["outcome", "arguments"])


def _redact(run: Run, player: ErasedPlayer) -> bool:
    """Changes the run in memory, and says whether it named the player."""
    before = run.outcome, run.arguments
    run.outcome = run.outcome.replace(repr(player.user_id), REDACTED)
    if reason := run.arguments.get("reason"):
        run.arguments = run.arguments | {"reason": player.redact(reason)}
    return (run.outcome, run.arguments) != before
