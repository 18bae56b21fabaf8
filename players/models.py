"""Players, the index of the words in their names, and the record of erasures."""

import hashlib
import secrets
from functools import cache

from django.db import models

from players.fields import BytesField, ExactTextField
from players.profiles import LONGEST_AVATAR_URL, LONGEST_ID, LONGEST_NAME, Profile
from players.words import KEY_BYTES

ERASURE_DIGEST_BYTES = 16


class Player(models.Model):
    """A profile, and a lock: whatever changes a player's events or standings holds it first."""

    user_id = ExactTextField(max_length=LONGEST_ID, primary_key=True)
    user_name = models.CharField(max_length=LONGEST_NAME)
    search_key = BytesField(max_length=KEY_BYTES)
    country = models.CharField(max_length=2, blank=True)
    avatar_url = models.CharField(max_length=LONGEST_AVATAR_URL, blank=True)
    banned = models.BooleanField(default=False)
    # When a player who has come back since was erased. It spares each write a look-up.
    erased_at = models.BigIntegerField(null=True, editable=False)

    class Meta:
        indexes = [models.Index(fields=["search_key", "user_id"], name="player_by_name")]

    def __str__(self) -> str:
        return self.user_id

    @property
    def profile(self) -> Profile:
        return Profile(self.user_name, self.country, self.avatar_url)


class NameWord(models.Model):
    """The search key for a word of a name after the first, so a one-word name needs no row."""

    pk = models.CompositePrimaryKey("player", "search_key")
    # A constraint would add a locking look-up to each insert.
    player = models.ForeignKey(
        Player,
        models.CASCADE,
        db_column="user_id",
        related_name="+",
        db_constraint=False,
        db_index=False,
    )
    search_key = BytesField(max_length=KEY_BYTES)

    class Meta:
        indexes = [models.Index(fields=["search_key", "player"], name="player_by_word")]

    def __str__(self) -> str:
        return f"a word of {self.player_id}"


class HiddenPlayer(models.Model):
    """A player who was seen only on a private board. Deleting it must not make them public."""

    player = models.OneToOneField(
        Player,
        models.CASCADE,
        db_column="user_id",
        primary_key=True,
        related_name="+",
        db_constraint=False,
    )

    def __str__(self) -> str:
        return self.player_id


class Erasure(models.Model):
    """All that stays of an erased player, so that a ban holds and old events stay out."""

    digest = BytesField(max_length=ERASURE_DIGEST_BYTES, primary_key=True)
    # In microseconds, and above every revision that the player's standings had.
    erased_at = models.BigIntegerField()
    banned = models.BooleanField(default=False)

    def __str__(self) -> str:
        return bytes(self.digest).hex()


class ErasureKey(models.Model):
    """The key of erasures' hashes. Not SECRET_KEY, as replacing that must not lift their bans."""

    secret = BytesField(max_length=32)

    def __str__(self) -> str:
        return "erasure key"


@cache
def erasure_key() -> bytes:
    key, _ = ErasureKey.objects.get_or_create(pk=1, defaults={"secret": secrets.token_bytes(32)})
    return bytes(key.secret)


def erasure_digest(user_id: str, key: bytes) -> bytes:
    return hashlib.blake2s(user_id.encode(), key=key, digest_size=ERASURE_DIGEST_BYTES).digest()
