"""Dead letters that wait in the database while the broker takes none, as in a memory alarm.

Left unacknowledged instead, they would fill the consumer's prefetch, and stop the very backlog
that caused the alarm from draining.
"""

import secrets
from collections.abc import Iterable, Sequence

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from rankings.core import sql
from rankings.core.chunks import chunks
from rankings.core.refusals import Refusal
from rankings.intake.messages import Message, Origin
from rankings.intake.models import UnpublishedLetter
from rankings.intake.publisher import Publisher
from rankings.intake.transport import Review

MESSAGES_AT_ONCE = 100
_PART_BYTES = 1024 * 1024
_Stored = tuple[bytes, str, int, str, str, Origin | None]


def rows() -> QuerySet[UnpublishedLetter]:
    return UnpublishedLetter.objects.filter(queue=settings.QUEUE_NAME).order_by("pk")


@transaction.atomic
def store(messages: Iterable[Message]) -> list[int]:
    """Stores dead letters, and returns the ids of their rows."""
    ids = []
    for message in messages:
        row = UnpublishedLetter.objects.create(queue=settings.QUEUE_NAME)
        write(row, message)
        ids.append(row.pk)
    return ids


def write(row: UnpublishedLetter, message: Message) -> None:
    message_id = message.message_id or secrets.token_hex(16)
    code, reason = message.code, str(message.refusal)
    stored: _Stored = message.body, message_id, message.sent_at, code, reason, message.origin
    content = msgspec.msgpack.encode(stored)
    for start in range(0, len(content), _PART_BYTES):
        row.parts.create(content=content[start : start + _PART_BYTES])


def read(row: UnpublishedLetter) -> Message:
    """The letter in a row, with the row's id as its `tag`."""
    content = b"".join(part.content for part in row.parts.all())
    body, message_id, sent_at, code, reason, origin = msgspec.msgpack.decode(content, type=_Stored)
    return Message(row.pk, body, message_id, sent_at, refusal=Refusal(code, reason), origin=origin)


def publish_some(publisher: Publisher) -> None:
    """Moves the oldest to the dead-letter queue, for as long as the broker takes them."""
    while publisher.is_worth_trying() and rows().exists():
        # The lock keeps another consumer from publishing the same messages.
        with sql.no_idle_limit(), transaction.atomic():
            oldest = rows().select_for_update()[:MESSAGES_AT_ONCE]
            messages = [read(row) for row in oldest]
            left = {message.tag for message in publisher.set_aside(messages)}
            rows().filter(pk__in={message.tag for message in messages} - left).delete()


def review_rows(ids: Sequence[int], review: Review) -> None:
    """Passes those rows' messages through `review`, and stores what it keeps in their place."""
    for part in chunks(ids, MESSAGES_AT_ONCE):
        taken = rows().filter(pk__in=part)
        with sql.snapshot():
            messages = [read(row) for row in taken.prefetch_related("parts")]
        kept = review(messages)
        with transaction.atomic():
            store(kept)
            taken.delete()
