"""Turns Kafka's records into messages, and messages into headers."""

from typing import Any

import confluent_kafka

from rankings.intake import headers
from rankings.intake.messages import Message
from seasons import clock

_MESSAGE_ID = "message_id"


def received(record: confluent_kafka.Message, topic_uuid: str, now: int) -> Message:
    return _message(record, _headers(record), topic_uuid, now)


def received_dead(record: confluent_kafka.Message, topic_uuid: str) -> Message:
    given = _headers(record)
    message = _message(record, given, topic_uuid, clock.now())
    message.refusal = headers.refusal_in(given)
    return message


def _message(
    record: confluent_kafka.Message, given: dict[str, Any], topic_uuid: str, now: int
) -> Message:
    """Without an id it is known by its place. A topic that is made again reuses the offsets."""
    offset = record.offset() or 0
    sent_at = headers.past_time(record.timestamp()[1] * (clock.SECOND // 1000), now)
    message = Message(
        offset,
        record.value() or b"",
        f"{topic_uuid}:{record.partition()}:{offset}",
        sent_at or now,
        received_at=now,
        # With no timestamp, it may be older than any erasure.
        sent_after=None if sent_at else 0,
    )
    if given:
        headers.apply(given, message)
        message.message_id = given.get(_MESSAGE_ID) or message.message_id
    return message


def headers_of(message: Message) -> dict[str, str | bytes | None]:
    named = headers.of(message) | {_MESSAGE_ID: message.message_id}
    return {name: str(value).encode(errors="backslashreplace") for name, value in named.items()}


def _headers(record: confluent_kafka.Message) -> dict[str, Any]:
    try:
        given: dict[str, Any] = dict(record.headers() or ())
    except (SystemError, UnicodeError):
        # How the client fails on a name that is not UTF-8, as it would at each redelivery.
        return {}
    # A sender's id may be any bytes, and two that differ must stay apart.
    texts: dict[str, Any] = {
        name: value.decode(errors="backslashreplace") for name, value in given.items() if value
    }
    if (sent_at := texts.get(headers.SENT_AT, "")[:20]).isdecimal():
        texts[headers.SENT_AT] = int(sent_at)
    return texts
