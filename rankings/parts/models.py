"""The parts of long work that is under way."""

from django.db import models
from django.utils import timezone


class Part(models.Model):
    """One part, with its lease and then its result. It is deleted once the whole is done."""

    # The name of the whole.
    plan = models.CharField(max_length=200)
    number = models.PositiveIntegerField()
    # The id of the part whose argument this one's goes on from, or 0 in the first.
    follows = models.BigIntegerField(default=0)
    # The dotted path of a `Work`. Its argument and its result are in MessagePack.
    work = models.CharField(max_length=100)
    argument = models.BinaryField()
    result = models.BinaryField(null=True)
    is_finished = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)
    held_until = models.DateTimeField(default=timezone.now)
    rows_done = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["plan", "number"], name="part_once")]
        indexes = [models.Index(fields=["is_finished", "id"], name="part_by_state")]

    def __str__(self) -> str:
        return f"part {self.number} of {self.plan}"
