"""What an operator can do with the messages that were set aside.

No command hands a message back to the broker, which would count towards a quorum queue's delivery
limit. Each goes once through the queue, and puts a copy of every message that stays at its back.
"""

from collections import Counter
from collections.abc import Callable

from django.conf import settings
from msgspec import structs

from rankings.audit import audit_trail
from rankings.intake import broker, counting, unpublished
from rankings.intake.consumer import MESSAGES_IN_A_BATCH
from rankings.intake.deduplication import MAYBE_COUNTED
from rankings.intake.messages import Message
from rankings.intake.publisher import Publisher
from rankings.intake.redaction import without_erased_players

# Late results enter ended seasons as an import does, though there is no file to name.
_NO_IMPORT_ID = 0
_BYTES_AT_ONCE = 8 * 1024 * 1024


def show_each(code: str | None, show: Callable[[Message], None]) -> None:
    """Calls `show` with each dead letter, oldest first, or with each that has the code."""

    def review(messages: list[Message]) -> list[Message]:
        for message in messages:
            if code in (None, message.code):
                show(message)
        return messages

    _review_all(review)


def cut_erased_players() -> None:
    """Takes erased players out of every dead letter, and changes nothing else."""
    _review_all(lambda messages: messages)


def discard(code: str, actor: str) -> int:
    """Deletes the dead letters with that code, and returns how many there were."""
    counts = []

    def review(messages: list[Message]) -> list[Message]:
        kept = [message for message in messages if message.code != code]
        if count := len(messages) - len(kept):
            _record(actor, "discard dead letters", f"{count:,} as {code}")
            counts.append(count)
        return kept

    _review_all(review)
    return sum(counts)


def replay(code: str | None, actor: str, *, late: bool) -> Counter[str]:
    """Counts the dead letters here and now. One that is refused again stays, with its new reason.

    Returns how many were refused with each code, and under "" how many were counted. Those that
    may have been counted already are replayed only when `code` names them.
    """
    outcomes: Counter[str] = Counter()

    def review(messages: list[Message]) -> list[Message]:
        attempts = {
            message.tag: structs.replace(message, refusal=None)
            for message in messages
            if (message.code == code if code else message.code != MAYBE_COUNTED)
        }
        if attempts:
            which = f"{len(attempts):,}{f' as {code}' if code else ''}"
            _record(actor, "replay dead letters", f"{which}, late" if late else which)
            _count(list(attempts.values()), late=late)
            outcomes.update(message.code for message in attempts.values())
        latest = [attempts.get(message.tag, message) for message in messages]
        return [message for message in latest if message.refusal]

    _review_all(review)
    return outcomes


def _count(messages: list[Message], *, late: bool) -> None:
    for message in messages:
        message.decode()
        if late and message.submission:
            message.submission.import_id = _NO_IMPORT_ID
    for part in counting.in_transactions(messages):
        counting.count(part)


def _record(actor: str, action: str, which: str) -> None:
    """Writes an audit entry. It comes before the change, as no transaction covers the broker."""
    audit_trail.record(actor, action, f"{settings.QUEUE_NAME}: {which}")


def _review_all(review: unpublished.Review) -> None:
    """Passes every dead letter through `review`, in chunks, with erased players cut out first."""

    def reviewed(messages: list[Message]) -> list[Message]:
        return review(without_erased_players(messages))

    with broker.connected() as queues, Publisher() as publisher:
        unpublished.publish_some(publisher)
        in_database = list(unpublished.rows().values_list("pk", flat=True))
        left, other_consumers = queues.measure(queues.dead_name)
        while messages := queues.dead_letters(min(left, MESSAGES_IN_A_BATCH), _BYTES_AT_ONCE):
            left -= len(messages)
            kept = messages
            try:
                if any(message.is_near_delivery_limit for message in messages):
                    # Earlier commands were killed over these, so they are made safe first.
                    in_database += unpublished.store(without_erased_players(messages))
                    kept = []
                else:
                    kept = reviewed(messages)
            finally:
                if not_published := publisher.set_aside(kept):
                    unpublished.store(not_published)
                queues.acknowledge(messages[-1], and_earlier=True)
                queues.wait_for_acknowledgements(queues.dead_name, other_consumers)
        unpublished.review_rows(in_database, reviewed)
        unpublished.publish_some(publisher)
