"""The audit entries of corrections, written in the transaction that stores them."""

from collections.abc import Iterable, Iterator
from functools import cache

from django.db import connection

from rankings.audit import audit_trail
from rankings.core import sql
from rankings.scoring.batch import NewEvent
from seasons import clock
from seasons.points import from_scaled

_COLUMNS = ("at", "actor", "action", "subject", "user_id", "reason")


def audit_entries(events: Iterable[NewEvent], now: int) -> Iterator[sql.Statement]:
    corrections = [event for event in events if event.pending.score.correction]
    if not corrections:
        return
    at = connection.ops.adapt_datetimefield_value(clock.to_datetime(now))
    key_actor = cache(audit_trail.key_actor)
    rows: list[tuple[sql.Value, ...]] = []
    for event in corrections:
        actor, key_id = event.submission.actor, event.submission.key_id
        actor = actor or (key_actor(key_id) if key_id else audit_trail.COMMAND_LINE)
        reason = audit_trail.clean_reason(event.pending.score.correction or "")
        rows.append((at, actor, "correct", _subject(event), event.pending.user_id.encode(), reason))
    yield from sql.insert("history_auditentry", _COLUMNS, rows)


def _subject(event: NewEvent) -> str:
    receipt, result, board = event.receipt, event.result, event.season.board
    amounts = [f"{from_scaled(result.points, board.decimals)} points"]
    for column, value in zip(board.columns, result.columns, strict=True):
        amounts.append(f"{column.name} {from_scaled(value, column.decimals)}")
    effect = "" if receipt.changed else ", which left the score as it was"
    return f"{receipt.board} {receipt.season}: {', '.join(amounts)}{effect}"
