"""API keys. Only a hash of each is stored."""

from django.db import models
from django.utils import timezone

from players.fields import BytesField


class ApiKey(models.Model):
    name = models.CharField(max_length=100)
    digest = BytesField(max_length=32, unique=True)
    scopes = models.JSONField(default=list)
    # Patterns such as track-*. None at all means every board.
    boards = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name
