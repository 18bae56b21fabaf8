"""Tells whether a message without ids may have been counted already.

Two such messages may be equal and both count, so nothing can recognise a repeat for certain.
But the broker says when it may have delivered one before, and a consumer records a body before it
counts it. Only a redelivered message whose body is on record may be a repeat.
"""

from collections.abc import Sequence

from rankings.core import sql
from rankings.intake.messages import Message
from rankings.intake.models import SeenBody
from rankings.intake.rabbitmq.broker import LONGEST_HOLD
from seasons import clock

REASON = "It came again with no event_id or message_id, and may have been counted."


def possible_repeats(messages: Sequence[Message]) -> list[Message]:
    """Those that may have been counted. A renewal that was cut short leaves its original too."""
    redelivered = {message.digest() for message in messages if message.redelivered}
    seen = set(map(bytes, SeenBody.objects.filter(pk__in=redelivered).values_list("pk", flat=True)))
    return [m for m in messages if m.renewed or (m.redelivered and m.digest() in seen)]


def record(messages: Sequence[Message]) -> None:
    """Records that messages with these bodies are about to be counted."""
    now = clock.now()
    rows = [(digest, now) for digest in sorted({message.digest() for message in messages})]
    sql.run(*sql.insert("intake_seenbody", ("digest", "seen_at"), rows, replacing_by=1))


def forget_old() -> None:
    """Deletes old records. Call it while the queue is empty, as a waiting message may need one."""
    SeenBody.objects.filter(seen_at__lt=clock.now() - 2 * LONGEST_HOLD).delete()
