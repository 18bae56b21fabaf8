"""A season with a claimed grant goes only with its board: the claim may yet be repeated."""

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from rankings.core.refusals import Refusal
from rankings.rewards.models import Grant
from seasons.models import Season


@receiver(pre_delete, sender=Season)
def keep_claims(instance: Season, **_: object) -> None:
    """Cancelling a season and changing a calendar both delete seasons, a team board's too."""
    if instance.deleted:
        return
    grants = Grant.objects.filter(season=instance)
    if grants.filter(state=Grant.State.CLAIMED).exists():
        reason = f"The season {instance.slug!r} cannot be deleted: a grant of it has been claimed."
        raise Refusal("board_conflict", reason)
    grants.delete()
