"""Tells whether a message without ids may have been counted already.

Two such messages may be equal and both count, so nothing can recognise a repeat for certain.
But the broker says when it may have delivered one before, and a consumer notes a body before it
counts it. Only a redelivered message whose body has been noted may be a repeat.
"""

from collections.abc import Collection

from rankings.core import sql
from rankings.intake.models import SeenBody
from seasons import clock

# Twice the time for which RabbitMQ lets a consumer hold a message.
_REMEMBERED = 3600 * clock.SECOND


def noted_among(digests: Collection[bytes]) -> set[bytes]:
    return set(map(bytes, SeenBody.objects.filter(pk__in=digests).values_list("pk", flat=True)))


def note(digests: Collection[bytes]) -> None:
    """Records that messages with these bodies are about to be counted."""
    now = clock.now()
    rows = [(digest, now) for digest in sorted(digests)]
    sql.run(*sql.insert("intake_seenbody", ("digest", "seen_at"), rows, replacing_by=1))


def forget_old() -> None:
    """Only while the queue is empty: a message that waits in it may still need its note."""
    SeenBody.objects.filter(seen_at__lt=clock.now() - _REMEMBERED).delete()
