"""Standings: each player's present score in each season."""

from django.db import models

from players.fields import MOST_BYTES_IN_A_CHARACTER, BytesField
from players.models import Player
from players.profiles import LONGEST_ID
from rankings.core.sort_keys import LONGEST_SORT_KEY
from rankings.models.groups import group_field
from rankings.models.links import UNCHECKED
from seasons.models import Season


class Standing(models.Model):
    """A player's tally in a season, and in one group if there are any, computed from the ledger."""

    pk = models.CompositePrimaryKey("season", "player", "group")
    season = models.ForeignKey(Season, related_name="standings", **UNCHECKED)
    player = models.ForeignKey(Player, db_column="user_id", related_name="standings", **UNCHECKED)
    group = group_field()
    # Null while the player is not ranked: banned, short of results, or with every event voided.
    sort_key = BytesField(max_length=LONGEST_SORT_KEY, null=True)
    # The player's country, until the season is frozen.
    country = models.CharField(max_length=2, blank=True)
    # Grows with every change that the rank store must hear of.
    revision = models.BigIntegerField()
    # A Tally and its deciding result. All are null once every event is voided.
    score = models.BigIntegerField(null=True)
    points = models.BigIntegerField(null=True)
    at = models.BigIntegerField(null=True)
    version = models.BigIntegerField(null=True)
    is_correction = models.BooleanField(null=True)
    event_id = BytesField(max_length=MOST_BYTES_IN_A_CHARACTER * LONGEST_ID, null=True)
    # The rest of the tally, in MessagePack, on a board that has columns or counts results.
    details = models.BinaryField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["season", "sort_key", "country"], name="standing_in_order"),
            models.Index(fields=["player"], name="standing_by_player"),
        ]

    def __str__(self) -> str:
        return f"{self.player_id} in season {self.season_id}"
