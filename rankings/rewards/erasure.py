"""An erasure deletes a player's grants, but for claimed ones: those prizes have been paid."""

from rankings.privacy.personal_data import ErasedPlayer, eraser
from rankings.rewards.claims import claim_digest
from rankings.rewards.models import Grant


@eraser
def erase_from_grants(player: ErasedPlayer) -> None:
    theirs = Grant.objects.filter(player=player.user_id)
    theirs.exclude(state=Grant.State.CLAIMED).delete()
    for pk, claim_id in theirs.values_list("pk", "claim_id"):
        theirs.filter(pk=pk).update(player=None, claim_id=claim_digest(claim_id))
