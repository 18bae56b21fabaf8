"""Grants, and how far each season's have been brought into line with a final table."""

from django.db import models

from players.fields import ExactTextField
from players.models import Player
from players.profiles import LONGEST_ID
from rankings.core import teams
from rankings.models import ApiKey
from rankings.models.groups import group_field
from rankings.models.links import UNCHECKED
from seasons.models import Season


class Grant(models.Model):
    """One reward for one player or team. Its row is reused if it is withdrawn and won again."""

    class State(models.TextChoices):
        OPEN = "open"
        HELD = "held"
        CLAIMED = "claimed"
        WITHDRAWN = "withdrawn"

    season = models.ForeignKey(Season, related_name="+", **UNCHECKED)
    group = group_field()
    # As a final row has it, so a team's is marked. Null once the player is erased.
    player = models.ForeignKey(
        Player,
        models.SET_NULL,
        db_column="user_id",
        null=True,
        related_name="+",
        db_constraint=False,
        db_index=False,
    )
    reward = ExactTextField(max_length=LONGEST_ID)
    # In the last table that gave this reward. RANK is a word of SQL.
    rank = models.IntegerField(db_column="final_rank")
    state = models.CharField(max_length=9, choices=State)
    deserved = models.BooleanField()
    # Only its digest, once the player is erased.
    claim_id = ExactTextField(max_length=LONGEST_ID)
    claimed_by = models.ForeignKey(ApiKey, null=True, related_name="+", **UNCHECKED)
    claimed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["player", "season", "group", "reward"], name="grant_once"
            )
        ]
        indexes = [
            # These three end with the id, by which lists are paged.
            models.Index(fields=["season"], name="grant_by_season"),
            models.Index(fields=["season", "state"], name="grant_by_state"),
            models.Index(fields=["season", "group"], name="grant_by_group"),
            models.Index(fields=["deserved", "state", "season", "group"], name="grant_by_deserved"),
        ]

    def __str__(self) -> str:
        return f"grant {self.pk}"

    @property
    def user_id(self) -> str | None:
        """The player's id, or the team's group."""
        return self.player_id and teams.shown_id(self.player_id)


class Awarding(models.Model):
    """Where the next chunk of a season's grants goes on from. Its row is the archivers' lock."""

    season = models.OneToOneField(Season, models.CASCADE, primary_key=True, related_name="awarding")
    # Names the final table, as its `edits` does.
    edits = models.BigIntegerField()
    # First the grants that exist are reviewed, in the order of their ids.
    last_grant = models.BigIntegerField(default=0)
    # Then the table is gone through for new ones. Null until that starts.
    position = models.IntegerField(null=True)

    def __str__(self) -> str:
        return f"awarding of season {self.season_id}"
