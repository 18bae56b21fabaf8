"""What stays of the events that have been pruned. Times are in microseconds.

The tables of one player's rows are keyed by the player first and have no other index, since
their size is the point of pruning. So they name a season or a board by its plain id.
"""

from django.db import models

from players.fields import MOST_BYTES_IN_A_CHARACTER, BytesField
from players.models import Player
from players.profiles import LONGEST_ID
from rankings.models.groups import group_field
from rankings.models.links import UNCHECKED
from seasons.models import Board, Season


class PrunedTally(models.Model):
    """A standing's pruned events, folded into one tally, from which recomputing it starts."""

    pk = models.CompositePrimaryKey("player", "season_id", "group")
    player = models.ForeignKey(Player, db_column="user_id", related_name="+", **UNCHECKED)
    season_id = models.BigIntegerField()
    group = group_field()
    # As in a standing.
    score = models.BigIntegerField()
    points = models.BigIntegerField()
    at = models.BigIntegerField()
    version = models.BigIntegerField(null=True)
    is_correction = models.BooleanField()
    event_id = BytesField(max_length=MOST_BYTES_IN_A_CHARACTER * LONGEST_ID)
    details = models.BinaryField(null=True)
    # When the first and the last of the events were played.
    first_at = models.BigIntegerField()
    last_at = models.BigIntegerField()
    # A JSON object by event id, of those results that may yet decide the standing.
    metadata = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"pruned events of {self.player_id} in season {self.season_id}"


class PrunedIds(models.Model):
    """Digests of a player's pruned event ids: one node of the tree in `pruned_ids.py`."""

    pk = models.CompositePrimaryKey("player", "board_id", "node")
    player = models.ForeignKey(Player, db_column="user_id", related_name="+", **UNCHECKED)
    board_id = models.BigIntegerField()
    node = models.BigIntegerField()
    digests = models.BinaryField()

    def __str__(self) -> str:
        return f"pruned event ids of {self.player_id} on board {self.board_id}"


class PrunedRows(models.Model):
    """Imported rows of one standing that were pruned together; see `files/pruned_rows.py`."""

    pk = models.CompositePrimaryKey("player", "season_id", "ledger_id")
    player = models.ForeignKey(Player, db_column="user_id", related_name="+", **UNCHECKED)
    season_id = models.BigIntegerField()
    # That of the first row.
    ledger_id = models.BigIntegerField()
    group = group_field()
    imported = models.TextField()

    def __str__(self) -> str:
        return f"pruned rows of {self.player_id} in season {self.season_id}"


class PrunedCount(models.Model):
    """Counts a season's pruned events from one sender, so a void can tell what it would miss."""

    pk = models.CompositePrimaryKey("season", "import_id", "key_id", "by_token")
    season = models.ForeignKey(Season, related_name="+", **UNCHECKED)
    # Each is 0 for none.
    import_id = models.BigIntegerField()
    key_id = models.BigIntegerField()
    by_token = models.BooleanField()
    events = models.BigIntegerField()
    first_received_at = models.BigIntegerField()
    last_received_at = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.events} pruned events in season {self.season_id}"


class PruningCursor(models.Model):
    """How far pruning has gone through a board's events, in the order of their receipt."""

    board = models.OneToOneField(Board, primary_key=True, related_name="+", **UNCHECKED)
    reached = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"pruning of board {self.board_id}"


class PruningLock(models.Model):
    """One row. Pruning locks it, and a void shares it while it lists its events."""

    def __str__(self) -> str:
        return "pruning lock"
