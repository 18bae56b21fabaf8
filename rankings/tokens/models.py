"""The one row that tokens need. A token itself is stored nowhere."""

from django.db import models


class TokenSecret(models.Model):
    """Signs every token. Not SECRET_KEY, as replacing that must not lock every guest out."""

    secret = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "token secret"
