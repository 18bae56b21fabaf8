"""Erases a player from the record of jobs, and from their parts."""

from rankings.core import sort_keys
from rankings.jobs.models import Run
from rankings.parts import plans
from rankings.privacy.personal_data import ErasedPlayer, eraser
from rankings.privacy.redaction import REDACTED
from seasons.models import Board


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


@eraser
def erase_from_parts(player: ErasedPlayer) -> None:
    """Forgets each plan that has the id, by itself or in a sort key. Its job lists it again."""
    raw_id = player.user_id.encode()
    # Deleted ones too. They are read only if some value has the id within it.
    boards = Board._base_manager.all()

    def names_player(value: str | bytes) -> bool:
        if isinstance(value, str) or raw_id not in value:
            return value == player.user_id
        owners = (sort_keys.owner_of(board, value) for board in boards)
        return value == raw_id or raw_id in owners

    for name in plans.holding(names_player):
        plans.forget(name)
