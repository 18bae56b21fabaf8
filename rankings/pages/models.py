"""Past ranks, which the daily job keeps for the players' charts."""

from django.db import models

from players.models import Player
from seasons.models import Season


class RankSample(models.Model):
    """A player's rank when the day's sample was taken."""

    player = models.ForeignKey(
        Player,
        models.CASCADE,
        db_column="user_id",
        related_name="rank_samples",
        db_index=False,
        # On a sharded database the player is on another server.
        db_constraint=False,
    )
    season = models.ForeignKey(Season, models.CASCADE, related_name="+")
    # In UTC.
    day = models.DateField()
    rank = models.PositiveIntegerField()
    # In microseconds.
    taken_at = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["player", "season", "day"], name="rank_sample_once")
        ]
        indexes = [models.Index(fields=["day"], name="rank_sample_by_day")]

    def __str__(self) -> str:
        return f"{self.player_id} on {self.day}"


class DayQuantiles(models.Model):
    """A season on one day, for the players who were too far down to get a sample."""

    season = models.ForeignKey(Season, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField(db_index=True)
    taken_at = models.BigIntegerField()
    # As `quantiles.quantiles_of` packs them.
    marks = models.BinaryField()

    class Meta:
        db_table = "pages_dayoutline"
        constraints = [models.UniqueConstraint(fields=["season", "day"], name="day_outline_once")]

    def __str__(self) -> str:
        return f"{self.season_id} on {self.day}"


class SampledDay(models.Model):
    """Marks a day whose samples are complete."""

    day = models.DateField(primary_key=True)

    def __str__(self) -> str:
        return str(self.day)
