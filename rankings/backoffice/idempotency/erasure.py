"""Removes stored outcomes when a player is erased."""

from rankings.backoffice.idempotency.models import FormSubmission
from rankings.privacy.personal_data import ErasedPlayer, eraser


@eraser
def erase_from_outcomes(player: ErasedPlayer) -> None:
    """All of them, since nobody can tell which name the player. Their forms still act once."""
    FormSubmission.objects.exclude(encrypted_outcome=None).update(encrypted_outcome=None)
