from rankings.history.personal_data import ErasedPlayer, eraser
from rankings.history.redaction import REDACTED
from rankings.jobs.models import Run


@eraser
def erase_from_runs(player: ErasedPlayer) -> None:
    """An outcome quotes the ids that it is about, and an admin's reason travels with its job."""
    quoted = repr(player.user_id)
    for pk, outcome in Run.objects.filter(outcome__contains=quoted).values_list("pk", "outcome"):
        Run.objects.filter(pk=pk).update(outcome=outcome.replace(quoted, REDACTED))
    for run in Run.objects.filter(arguments__has_key="reason"):
        reason = player.redact(run.arguments["reason"])
        if reason != run.arguments["reason"]:
            Run.objects.filter(pk=run.pk).update(arguments=run.arguments | {"reason": reason})
