"""What is kept of an erased player's events."""

from django.db import models

from players.fields import BytesField
from players.models import ERASURE_DIGEST_BYTES


class ErasedEvent(models.Model):
    """A keyed hash of an erased event's board, player and id, which keeps a retry of it out."""

    digest = BytesField(max_length=ERASURE_DIGEST_BYTES, primary_key=True)

    def __str__(self) -> str:
        return bytes(self.digest).hex()
