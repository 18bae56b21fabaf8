"""Submits checked rows, a chunk to a transaction."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Barrier

from django.db import connection

from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.files import lookups, profile_changes, replacing
from rankings.files.models import Import
from rankings.files.scratch import OWN_ID_START, ROWS_IN_A_CHUNK, Chunk, Row
from rankings.models import Event
from rankings.models.ledger import stored_event_id
from rankings.moderation.models import Void, VoidedEvent
from rankings.scoring.changes import change_players, refold
from rankings.scoring.scores import Submission
from rankings.scoring.state import LockedPlayer
from rankings.scoring.submit import submit_scores
from seasons import clock

# Python prepares one chunk while MySQL and Redis work on others. No two share a player.
_WORKERS = 3
_MOST_IN_A_TRANSACTION = 2 * ROWS_IN_A_CHUNK
# A writer that finds SQLite locked looks again at least every 0.1 s, so it cannot miss this pause.
_SQLITE_PAUSE_SECONDS = 0.11
_SQLITE_SECONDS_BETWEEN_PAUSES = 0.5
# Every chunk changes much the same pages of the names' indexes, and a checkpoint copies each once.
_SQLITE_PAGES_BETWEEN_CHECKPOINTS = 30_000

# Writes one chunk, and returns how many rows it had and how many were new.
_Write = Callable[[Chunk], tuple[int, int]]


def write_chunks(record: Import, actor: str, chunks: Iterable[Chunk]) -> Iterator[tuple[int, int]]:
    """Yields, as each chunk is committed, how many rows it had and how many of them were new."""
    to_write = (chunk for chunk in chunks if chunk.rows)
    return (_side_by_side if sql.MYSQL else _with_pauses)(partial(_write, record, actor), to_write)


def _side_by_side(write: _Write, chunks: Iterable[Chunk]) -> Iterator[tuple[int, int]]:
    under_way: deque[Future[tuple[int, int]]] = deque()
    with ThreadPoolExecutor(_WORKERS, "import") as workers:
        try:
            for chunk in chunks:
                under_way.append(workers.submit(write, chunk))
                if len(under_way) > _WORKERS:
                    yield under_way.popleft().result()
            while under_way:
                yield under_way.popleft().result()
        finally:
            everyone = Barrier(_WORKERS)
            for _ in range(_WORKERS):
                workers.submit(_disconnect, everyone)


def _disconnect(everyone: Barrier) -> None:
    everyone.wait()
    connection.close()


def _with_pauses(write: _Write, chunks: Iterable[Chunk]) -> Iterator[tuple[int, int]]:
    sql.fetch(f"PRAGMA wal_autocheckpoint={_SQLITE_PAGES_BETWEEN_CHECKPOINTS}")
    paused_at = time.monotonic()
    for chunk in chunks:
        for index, rows in enumerate(_parts(chunk.rows)):
            if time.monotonic() - paused_at > _SQLITE_SECONDS_BETWEEN_PAUSES:
                time.sleep(_SQLITE_PAUSE_SECONDS)
                paused_at = time.monotonic()
            yield write(Chunk(rows, profiles={} if index else chunk.profiles))


def _parts(rows: list[Row]) -> Iterator[list[Row]]:
    for start in range(0, len(rows), _MOST_IN_A_TRANSACTION):
        yield rows[start : start + _MOST_IN_A_TRANSACTION]


def _write(record: Import, actor: str, chunk: Chunk) -> tuple[int, int]:
    profile_changes.set_profiles(record, chunk.profiles)
    return len(chunk.rows), sum(_submit(record, actor, rows) for rows in _parts(chunk.rows))


def _start_of_ids(import_id: int) -> str:
    return f"{OWN_ID_START}{import_id:x}."


def submission_of(import_id: int, rows: list[Row], actor: str) -> Submission:
    """The rows as the write path takes them."""
    scores = [row.score() for row in rows]
    for row, score in zip(rows, scores, strict=True):
        if score.at is None and row.at is not None:
            score.at = clock.to_datetime(row.at)
    start = _start_of_ids(import_id)
    own_ids = [start + row.own_id for row in rows]
    return Submission(scores, import_id=import_id, own_ids=own_ids, actor=actor)


def _submit(record: Import, actor: str, rows: list[Row]) -> int:
    replacing.take_event_ids(record, rows)
    submission = submission_of(record.pk, rows, actor)
    submission.fence = record.require_writing
    (outcome,) = submit_scores([submission], ranked=False)
    if isinstance(outcome, Refusal):
        line = rows[outcome.item or 0].line
        reason = f"A write since the check has made line {line} wrong ({outcome})"
        raise Refusal(outcome.code, f"{reason}. Nothing was imported.")
    return sum(not receipt.duplicate for receipt in outcome) - _inherit_voids(record, rows)


def _inherit_voids(record: Import, rows: list[Row]) -> int:
    """Adds each row's event to the moderators' voids of the event that it follows.

    It comes after the write, so that it misses no void made since the file was checked.
    Returns the number of events that it voided.
    """
    followers = {row.follows: row for row in rows if row.follows}
    user_ids = {row.user_id for row in followers.values()}
    by_moderators = VoidedEvent.objects.exclude(void__in=lookups.import_voids())
    covering = by_moderators.filter(player__in=user_ids, ledger_id__in=followers)

    def inherit(players: dict[str, LockedPlayer]) -> int:
        voided = {}
        for old in covering.filter(player__in=players).order_by("void_id"):
            row = followers[old.ledger_id]
            own_id = _start_of_ids(record.pk) + row.own_id
            event_id = stored_event_id(row.event_id) if row.event_id else own_id
            found = Event.objects.filter(
                event_id=event_id, board__slug=row.board, player=row.user_id
            )
            if (event := (found.filter(group=row.group) if row.group else found).first()) is None:
                continue
            _, is_new = VoidedEvent.objects.get_or_create(
                void_id=old.void_id,
                player_id=row.user_id,
                ledger_id=event.pk,
                season_id=event.season_id,
            )
            if is_new:
                void = Void.objects.select_for_update().get(pk=old.void_id)
                void.total, void.done = void.total + 1, void.done + 1
                void.season_ids = sorted({*void.season_ids, event.season_id})
                void.save(update_fields=["total", "done", "season_ids"])
                Event.objects.filter(pk=event.pk).update(
                    void_id=min(void.pk, event.void_id or void.pk)
                )
                voided[event.pk] = event.season_id, row.user_id
        refold(players, set(voided.values()), "void")
        return len(voided)

    affected = set(covering.values_list("player", flat=True))
    return change_players(affected, inherit) if affected else 0
