"""Groups, and the seats that leagues have given."""

from django.db import models

from players.fields import ExactTextField
from players.profiles import LONGEST_ID, LONGEST_NAME
from rankings.models.links import UNCHECKED
from seasons.models import Board, Season


def group_field() -> ExactTextField:
    """A group's id, which is empty on a board without groups. GROUP is a word of SQL."""
    return ExactTextField(max_length=LONGEST_ID, db_column="group_id", default="")


class Group(models.Model):
    """A group that has had a score, or has been named. Its row is also the lock of its teams."""

    pk = models.CompositePrimaryKey("board", "group")
    board = models.ForeignKey(Board, related_name="+", **UNCHECKED)
    group = group_field()
    name = models.CharField(max_length=LONGEST_NAME, blank=True)

    class Meta:
        indexes = [models.Index(fields=["board", "name"], name="group_by_name")]

    def __str__(self) -> str:
        return self.name or self.group


class Tier(models.Model):
    """Counts the seats given in one tier of a league's season. Its row is the lock for seating."""

    pk = models.CompositePrimaryKey("season", "tier")
    season = models.ForeignKey(Season, related_name="+", **UNCHECKED)
    tier = ExactTextField(max_length=40)
    seats = models.BigIntegerField()

    def __str__(self) -> str:
        return self.tier
