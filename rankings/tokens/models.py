"""What tokens need in the database. A token itself is stored nowhere."""

from django.db import models

from players.fields import BytesField
from players.models import ERASURE_DIGEST_BYTES


class TokenSecret(models.Model):
    """Signs every token. Not SECRET_KEY, as replacing that must not lock every guest out."""

    secret = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "token secret"


class TokenHolder(models.Model):
    """The keyed hash of an id that was given a token before it had a score or a profile.

    It tells a player who can be banned or erased from a moderator's typing mistake.
    """

    digest = BytesField(max_length=ERASURE_DIGEST_BYTES, primary_key=True)

    def __str__(self) -> str:
        return bytes(self.digest).hex()
