"""The ledger as CSV or JSON Lines, oldest first and in constant memory."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import msgspec
from django.db.models import Q, QuerySet

from rankings.files.formulas import as_text
from rankings.models import Event
from rankings.moderation import ledger
from rankings.moderation.ledger import EventFilter, LedgerEvent
from rankings.scoring.scores import encode_json

Format = Literal["csv", "jsonl"]

EVENTS_IN_A_CHUNK = 2000
_FIELDS = LedgerEvent.__struct_fields__
_AS_JSON = "columns", "metadata"
_AS_TEXT = "board", "season", "group", "user_id", "event_id", "correction", "key", *_AS_JSON


def export_events(wanted: EventFilter, format_: Format) -> Iterator[str]:
    """The events as the API lists them, void ones too. Any refusal comes before the first piece."""
    chunks = map(ledger.ledger_events, _in_chunks(ledger.matching(wanted)))
    return _as_csv(chunks) if format_ == "csv" else map(_as_json_lines, chunks)


def _in_chunks(events: QuerySet[Event]) -> Iterator[list[Event]]:
    ordered = rest = events.order_by("received_at", "pk")
    while chunk := list(rest[:EVENTS_IN_A_CHUNK]):
        yield chunk
        last = chunk[-1]
        later = Q(received_at__gt=last.received_at) | Q(pk__gt=last.pk)
        rest = ordered.filter(later, received_at__gte=last.received_at)


def _as_json_lines(events: Sequence[LedgerEvent]) -> str:
    return b"".join([encode_json(event) + b"\n" for event in events]).decode()


def _as_csv(chunks: Iterable[Sequence[LedgerEvent]]) -> Iterator[str]:
    yield ",".join(_FIELDS) + "\r\n"
    for events in chunks:
        text = io.StringIO()
        csv.writer(text).writerows(
            map(_cell, _FIELDS, msgspec.structs.astuple(event)) for event in events
        )
        yield text.getvalue()


def _cell(field: str, value: Any) -> str:
    if value is None or value is msgspec.UNSET:
        return ""
    if field not in _AS_TEXT:
        return encode_json(value).decode().strip('"')
    return as_text(encode_json(value).decode() if field in _AS_JSON else value)
