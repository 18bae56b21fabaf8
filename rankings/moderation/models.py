"""Voids, and the events that each one covers."""

from django.db import models
from django.dispatch import receiver
from django.utils import timezone

from players.fields import ExactTextField
from players.models import Player
from players.profiles import LONGEST_ID
from rankings.audit.models import LONGEST_ACTOR, OUTLIVES_PLAYER
from rankings.history.signals import checking_for_unfinished_changes
from rankings.models.ledger import LONGEST_REASON
from rankings.models.links import UNCHECKED
from seasons.models import Season


class VoidQuerySet(models.QuerySet["Void"]):
    def under_way(self) -> "VoidQuerySet":
        return self.filter(state__in=[Void.State.VOIDING, Void.State.RESTORING], fault="")


class Void(models.Model):
    """One taking back of events. It covers those that matched when it was made."""

    class State(models.TextChoices):
        VOIDING = "voiding"
        VOIDED = "voided"
        RESTORING = "restoring"
        RESTORED = "restored"

    state = models.CharField(max_length=10, choices=State, default=State.VOIDING, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=LONGEST_ACTOR)
    reason = models.CharField(max_length=LONGEST_REASON, blank=True)
    # What was asked for, only to be shown. The user id is apart, where an erasure finds it.
    filters = models.JSONField(default=dict)
    player = models.ForeignKey(Player, **OUTLIVES_PLAYER)
    season_ids = models.JSONField(default=list)
    # Events covered, and those of them that the voiding, or the restoring, has reached.
    total = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)
    # Of those reached, the events that another void covers too: void already, or void still.
    held_by_others = models.BigIntegerField(default=0)
    # The last player whom the voiding has reached, while it is under way.
    reached = ExactTextField(max_length=LONGEST_ID, blank=True)
    # Why it has stopped short, if it has.
    fault = models.CharField(max_length=LONGEST_REASON, blank=True)

    objects = VoidQuerySet.as_manager()

    class Meta:
        # The label under which its table, its permissions and a player's export know it.
        app_label = "history"

    def __str__(self) -> str:
        return f"void {self.pk}"


class VoidedEvent(models.Model):
    """An event stays void while any void covers it, so voids may overlap."""

    pk = models.CompositePrimaryKey("void", "player", "ledger_id")
    void = models.ForeignKey(Void, related_name="covered", **UNCHECKED)
    player = models.ForeignKey(Player, db_column="user_id", related_name="+", **UNCHECKED)
    ledger_id = models.BigIntegerField()
    season_id = models.BigIntegerField()

    class Meta:
        app_label = "history"
        indexes = [models.Index(fields=["player", "ledger_id"], name="voided_by_player")]

    def __str__(self) -> str:
        return f"event {self.ledger_id} in void {self.void_id}"


@receiver(checking_for_unfinished_changes)
def _has_unfinished_void(season: Season, **_: object) -> bool:
    touched = Void.objects.under_way().values_list("season_ids", flat=True)
    return any(season.pk in season_ids for season_ids in touched)
