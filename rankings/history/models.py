"""The stored rankings of archived seasons."""

from django.db import models

from players.fields import BytesField
from players.models import Player
from rankings.core.sort_keys import LONGEST_PLACE
from rankings.models.groups import group_field
from rankings.models.links import UNCHECKED
from seasons.models import Season


class FinalTable(models.Model):
    """A ranking of a frozen season. The one whose `edits` is its `ranked_edits` is published."""

    season = models.ForeignKey(Season, models.CASCADE, related_name="final_tables")
    edits = models.BigIntegerField()
    # Ranked players by country, and under "" in all. Set once every row is stored and checked.
    totals = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["season", "edits"], name="table_once")]

    def __str__(self) -> str:
        return f"final table {self.pk}"


class FinalRow(models.Model):
    """One player's rank. It holds no name, so that a new name shows at once."""

    pk = models.CompositePrimaryKey("table", "position")
    table = models.ForeignKey(FinalTable, related_name="rows", **UNCHECKED)
    position = models.IntegerField()
    shared_rank = models.IntegerField()
    player = models.ForeignKey(Player, db_column="user_id", related_name="+", **UNCHECKED)
    group = group_field()
    # The sort key without the user id.
    place = BytesField(max_length=LONGEST_PLACE)
    country = models.CharField(max_length=2, blank=True)
    # Both are 0 for a player with no country.
    country_position = models.IntegerField()
    country_shared_rank = models.IntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["player", "table"], name="final_by_player"),
            models.Index(fields=["table", "country", "country_position"], name="final_by_country"),
        ]

    def __str__(self) -> str:
        return f"position {self.position} of final table {self.table_id}"


class FinalGroup(models.Model):
    """Where a group's rows are in a final table, which has all groups end to end."""

    pk = models.CompositePrimaryKey("table", "group")
    table = models.ForeignKey(FinalTable, related_name="groups", **UNCHECKED)
    group = group_field()
    # By country, and under "" for all: the number of rows before the group's, and of its own.
    spans = models.JSONField()

    def __str__(self) -> str:
        return f"group {self.group} of final table {self.table_id}"


class Tombstone(models.Model):
    """The row of a banned or erased player. Readers close it up until the season is re-ranked."""

    pk = models.CompositePrimaryKey("table", "position")
    table = models.ForeignKey(FinalTable, related_name="tombstones", **UNCHECKED)
    position = models.IntegerField()
    country = models.CharField(max_length=2, blank=True)
    country_position = models.IntegerField()

    class Meta:
        db_table = "history_gap"

    def __str__(self) -> str:
        return f"tombstone at {self.position} of final table {self.table_id}"
