"""The audit trail's one table."""

from typing import Any

from django.db import models
from django.utils import timezone

from players.models import Player
from rankings.models.ledger import LONGEST_REASON

LONGEST_ACTOR = 200
# For a record that outlives the player whom it is about: an erasure only empties the link.
OUTLIVES_PLAYER: dict[str, Any] = {
    "on_delete": models.SET_NULL,
    "null": True,
    "blank": True,
    "db_column": "user_id",
    "db_constraint": False,
    "related_name": "+",
}


class AuditEntry(models.Model):
    """Who did what, and why."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=LONGEST_ACTOR)
    action = models.CharField(max_length=40)
    # Never a user id: that goes in `player`, where an erasure finds it.
    subject = models.TextField(blank=True)
    player = models.ForeignKey(Player, **OUTLIVES_PLAYER)
    reason = models.CharField(max_length=LONGEST_REASON, blank=True)

    class Meta:
        # The label under which its table, its permissions and a player's export know it.
        app_label = "history"
        verbose_name_plural = "audit trail"

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"
