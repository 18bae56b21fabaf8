"""What an operator can do with the messages that were set aside."""

from collections import Counter
from collections.abc import Callable

from django.conf import settings
from msgspec import structs

from rankings.audit import audit_trail
from rankings.intake import counting, unpublished
from rankings.intake.messages import MAYBE_COUNTED, Message
from rankings.intake.redaction import without_erased_players
from rankings.intake.transport import Review
from rankings.intake.transports import queue_transport

# Late results enter ended seasons as an import does, though there is no file to name.
_NO_IMPORT_ID = 0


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


def _review_all(review: Review) -> None:
    """Passes every dead letter through `review`, in chunks, with erased players cut out first."""

    def reviewed(messages: list[Message]) -> list[Message]:
        return review(without_erased_players(messages))

    transport = queue_transport()
    with transport.publisher() as publisher:
        unpublished.publish_some(publisher)
        in_database = list(unpublished.rows().values_list("pk", flat=True))
        in_database += transport.review_dead_letters(reviewed, publisher)
        unpublished.review_rows(in_database, reviewed)
        unpublished.publish_some(publisher)
