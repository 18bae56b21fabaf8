"""What is kept so that an erasure can be complete."""

from django.db import models

from players.models import Player
from players.profiles import LONGEST_NAME


class FormerName(models.Model):
    """A name that a player has given up, and that a moderator's reason may still quote."""

    player = models.ForeignKey(
        Player, models.CASCADE, db_column="user_id", related_name="+", db_constraint=False
    )
    name = models.CharField(max_length=LONGEST_NAME)

    def __str__(self) -> str:
        return f"a former name of {self.player_id}"
