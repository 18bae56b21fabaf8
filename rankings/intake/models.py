"""What consumers keep in the database."""

from django.db import models

from players.fields import BytesField, ExactTextField


class SeenBody(models.Model):
    """A message without ids that a consumer has set about counting. See `rabbitmq/`."""

    digest = BytesField(max_length=16, primary_key=True)
    seen_at = models.BigIntegerField()

    def __str__(self) -> str:
        return f"body {self.digest.hex()}"


class UnpublishedLetter(models.Model):
    """A dead letter that the broker would not take. It waits here until the broker does."""

    queue = ExactTextField(max_length=200)

    def __str__(self) -> str:
        return f"unpublished letter {self.pk}"


class LetterPart(models.Model):
    """A piece of an encoded letter, which as a whole may be too large for a statement."""

    letter = models.ForeignKey(UnpublishedLetter, models.CASCADE, related_name="parts")
    content = models.BinaryField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"part {self.pk}"


class QueueWatermark(models.Model):
    """A time before which every message sent to a queue has been consumed. See `rabbitmq/`."""

    queue = ExactTextField(max_length=200, primary_key=True)
    time = models.BigIntegerField()

    def __str__(self) -> str:
        return self.queue
