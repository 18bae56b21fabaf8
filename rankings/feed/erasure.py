"""Keeps the publisher from committing a batch that it read before an erasure."""

from django.db.models import F

from rankings.feed.models import Publication
from rankings.privacy.personal_data import ErasedPlayer, eraser


@eraser
def erase_from_batch_in_flight(player: ErasedPlayer) -> None:
    Publication.objects.update(erasures=F("erasures") + 1)
