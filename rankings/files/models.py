"""Imports, and what is kept of each so that it can be replaced or undone."""

from collections.abc import Collection

from django.db import models

from players.fields import BytesField, ExactTextField
from players.models import Player
from players.profiles import LONGEST_ID
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.models import Event
from rankings.models.links import UNCHECKED
from rankings.moderation.ledger import all_events
from rankings.moderation.models import Void
from seasons import clock
from seasons.models import Season

DIGEST_BYTES = 32
LONGEST_NAME = 200
TAKEN_FOR_DEAD = "The import lost its connection to the database, and has been undone. Try again."
_CLOCK_SKEW = 3600 * clock.SECOND


class ImportQuerySet(models.QuerySet["Import"]):
    def unfinished(self) -> "ImportQuerySet":
        """Those being written or undone, whether or not their process still runs."""
        return self.filter(pending__in=Import.Pending.values)

    def on_boards(self, slugs: Collection[str]) -> list["Import"]:
        """Those with rows on any of these boards, newest first."""
        newest_first = self.select_related("void").order_by("-pk")
        return [each for each in newest_first if not set(each.boards).isdisjoint(slugs)]


class Import(models.Model):
    """One file's way into the ledger. Its events carry its id. Times are in microseconds."""

    class Pending(models.TextChoices):
        WRITING = "writing"
        UNDOING = "undoing"

    name = models.CharField(max_length=LONGEST_NAME)
    # Of the scores as read, so that saving a file in another form does not make it a new one.
    digest = BytesField(max_length=DIGEST_BYTES, db_index=True)
    boards = models.JSONField(default=list)
    rows = models.BigIntegerField()
    # Its rows were declared to be new results, however like those of other imports they are.
    adds = models.BooleanField(default=False)
    # Every event was received between the start and the end.
    started_at = models.BigIntegerField()
    # Null while it runs, and if it was cut short.
    ended_at = models.BigIntegerField(null=True)
    # Undated rows are dated from here: the start, or that of the sheet which it replaces.
    dated_from = models.BigIntegerField(null=True)
    # When this sheet first came in. The undated rows of a player erased since then stay out.
    # Null for the imports of version 0.1.0.
    first_sent_at = models.BigIntegerField(null=True)
    # The headings that were chosen by hand, by field. A file that replaces it is read by them too.
    columns = models.JSONField(default=dict)
    # Keyed hashes of the pairs of similar names that it merged, which later imports merge too.
    merged_names = models.JSONField(default=list)
    # Until this is empty, no final table of its boards is begun.
    pending = models.CharField(max_length=10, choices=Pending, blank=True, db_index=True)
    # The void that undid it.
    void = models.ForeignKey(Void, models.SET_NULL, null=True, related_name="+")
    # The void of the results that it takes the place of. Undoing the import restores it.
    replacing_void = models.ForeignKey(Void, models.SET_NULL, null=True, related_name="+")
    replaced_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="replaced")

    objects = ImportQuerySet.as_manager()

    def __str__(self) -> str:
        return f"import {self.pk} ({self.name})"

    @property
    def undone(self) -> bool:
        return self.void is not None and self.void.state in (Void.State.VOIDING, Void.State.VOIDED)

    @property
    def in_force(self) -> bool:
        return not self.undone and self.replaced_by_id is None

    @property
    def state(self) -> str:
        if self.pending:
            return "unfinished"
        if self.undone:
            return "undone" if self.ended_at else "failed"
        return "replaced" if self.replaced_by_id else "finished"

    def require_writing(self) -> None:
        """Fences a transaction of the import: an undo either waits for it, or has it refused."""
        select = f"SELECT pending FROM files_import WHERE id = %s{sql.FOR_SHARE}"
        if (self.Pending.WRITING,) not in sql.fetch(select, [self.pk]):
            raise Refusal("unavailable", TAKEN_FOR_DEAD)

    def boards_touched(self) -> set[str]:
        """Its own boards, and those of the imports that it replaces."""
        return set(self.boards).union(*self.replaced.values_list("boards", flat=True))

    def undated_start(self, season: Season) -> int:
        """The time of its first row, if undated. Each later row is a microsecond after the last."""
        return max(season.start, min(self.dated_from or self.started_at, season.end - self.rows))

    def events(self) -> models.QuerySet[Event]:
        """The events that it added. The times only lead the search to an index."""
        since = self.started_at - _CLOCK_SKEW
        events = all_events().filter(import_id=self.pk, received_at__gte=since)
        if self.ended_at:
            return events.filter(received_at__lte=self.ended_at + _CLOCK_SKEW)
        return events


class ImportLease(models.Model):
    """Says which process may import to a board, or undo an import on it, and until when."""

    board = ExactTextField(max_length=50, primary_key=True)
    holder = models.CharField(max_length=32)
    held_until = models.DateTimeField()

    def __str__(self) -> str:
        return f"the import lock of {self.board}"


class EarlierEvent(models.Model):
    """An event of an earlier import that a file repeats, and that replacing the file voids too."""

    pk = models.CompositePrimaryKey("record", "ledger_id")
    record = models.ForeignKey(Import, related_name="earlier_events", **UNCHECKED)
    ledger_id = models.BigIntegerField()
    # Instead, the file takes the event's place. Such rows last only until its void is made.
    is_replaced = models.BooleanField()

    def __str__(self) -> str:
        return f"event {self.ledger_id} in import {self.record_id}"


class DisplacedEvent(models.Model):
    """A replaced event that gave up its event id to an import, until that is undone."""

    pk = models.CompositePrimaryKey("record", "ledger_id")
    record = models.ForeignKey(Import, related_name="displaced_events", **UNCHECKED)
    ledger_id = models.BigIntegerField()
    player = models.ForeignKey(Player, db_column="user_id", related_name="+", **UNCHECKED)
    event_id = ExactTextField(max_length=LONGEST_ID)

    class Meta:
        indexes = [models.Index(fields=["player"], name="displaced_by_player")]

    def __str__(self) -> str:
        return f"event {self.ledger_id}, displaced by import {self.record_id}"


class ReplacedProfile(models.Model):
    """What an import did to a player's name, country and avatar, so that it can be put back."""

    pk = models.CompositePrimaryKey("record", "player")
    record = models.ForeignKey(Import, related_name="profile_changes", **UNCHECKED)
    player = models.ForeignKey(Player, db_column="user_id", related_name="+", **UNCHECKED)
    before = models.JSONField()
    after = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["player"], name="profile_change_by_player")]

    def __str__(self) -> str:
        return f"a profile changed by import {self.record_id}"
