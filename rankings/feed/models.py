"""What the feed's publisher keeps in the database."""

from django.db import models


class Publication(models.Model):
    """One row: how far the feed has been published, and who does it. Times are in microseconds."""

    # Empty until something has been published.
    cursor = models.CharField(max_length=50, blank=True)
    holder = models.CharField(max_length=100, blank=True)
    held_until = models.BigIntegerField(default=0)
    # Grows with each erasure, so that a batch which was read before one is not committed.
    erasures = models.BigIntegerField(default=0)
    # When the publisher last reset the topic, which lacked changes or had foreign ones.
    gap_at = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"published up to {self.cursor or 'nothing'}"
