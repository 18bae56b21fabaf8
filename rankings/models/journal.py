"""The tables that the rank stores follow."""

from django.db import models


class JournalEntry(models.Model):
    """What one commit changed; see `rankings.index.journal`. Times are in microseconds."""

    token = models.BigIntegerField()
    at = models.BigIntegerField()
    # That of its events, if it added any.
    received_at = models.BigIntegerField(null=True, db_index=True)
    changes = models.BinaryField()

    class Meta:
        verbose_name_plural = "journal"

    def __str__(self) -> str:
        return f"journal entry {self.pk}"


class RedisNamespace(models.Model):
    """One row, which names this database's keys in Redis."""

    name = models.CharField(max_length=8)

    def __str__(self) -> str:
        return self.name
