"""Has an import take the place of earlier events, and gives them back their event ids after it.

A sheet is the truth for all that it covers: the results that its import added, and those of
earlier imports that it repeated.
"""

from collections.abc import Collection
from typing import Any

from django.db import connection
from django.db.models import Value
from django.db.models.constants import OnConflict

from rankings.core import sql
from rankings.files.lookups import covered_by
from rankings.files.models import DisplacedEvent, Import
from rankings.files.pruned_rows import require_replaceable
from rankings.files.scratch import ROWS_IN_A_CHUNK, Chunk, Row
from rankings.models import Event
from rankings.models.ledger import OWN_ID_PREFIX
from rankings.moderation import pruned_events, voids

_EARLIER_EVENT = "record_id", "ledger_id", "is_replaced"


def note_earlier_events(record: Import, chunk: Chunk) -> None:
    """Stores which events of earlier imports the chunk repeats or takes the place of."""
    rows = [(record.pk, pk, pk in chunk.replaces) for pk in chunk.repeats | chunk.replaces]
    if rows:
        with sql.atomic():
            sql.run(*sql.insert("files_earlierevent", _EARLIER_EVENT, sorted(rows)))


@sql.atomic()
def begin_replacing(record: Import, replaced: Collection[Import], actor: str, reason: str) -> None:
    """Makes the void of all that the file takes the place of, if there is anything."""
    record.require_writing()
    pruned_events.hold_off_pruning()
    require_replaceable(replaced)
    insert = connection.ops.insert_statement(OnConflict.IGNORE)
    columns = ", ".join(_EARLIER_EVENT)
    with connection.cursor() as cursor:
        for events in covered_by(replaced):
            rows = events.values_list(Value(record.pk), "pk", Value(True))
            select, values = rows.query.sql_with_params()
            cursor.execute(f"{insert} files_earlierevent ({columns}) {select}", values)
    listed = record.earlier_events.filter(is_replaced=True)
    if not listed.exists():
        return
    events = Event.objects.filter(pk__in=listed.values("ledger_id"))
    shown = {"import_id": max(each.pk for each in replaced)} if replaced else {}
    record.replacing_void = voids.begin_void(events, actor, reason, shown)
    record.save(update_fields=["replacing_void"])
    owners = set(events.values_list("import_id", flat=True).distinct())
    for owner in Import.objects.filter(pk__in=owners, replaced_by=None):
        others = owner.events().filter(void_id=None).exclude(pk__in=listed.values("ledger_id"))
        if replaced and owner.in_force and not others.exists():
            Import.objects.filter(pk=owner.pk).update(replaced_by=record)
    listed.delete()


def take_event_ids(record: Import, rows: list[Row]) -> None:
    """Frees the ids of void events, which would make their replacements duplicates."""
    if ledger_ids := [row.displaces for row in rows if row.displaces]:
        with sql.atomic():
            record.require_writing()
            held = Event.objects.select_for_update().filter(pk__in=ledger_ids).exclude(void_id=None)
            events = list(held.values_list("pk", "player", "event_id"))
            # An erasure since the check may have taken them all.
            if events and record.replacing_void_id:
                columns = "record_id", "ledger_id", "user_id", "event_id"
                kept = [(record.pk, pk, user.encode(), id_.encode()) for pk, user, id_ in events]
                sql.run(*sql.insert("files_displacedevent", columns, kept))
            _set_event_ids({pk: _id_of_displaced(pk) for pk, _, _ in events})


def return_event_ids(record: Import) -> None:
    """Once the import's own events are void, gives those that it replaced their ids again."""
    while displaced := list(record.displaced_events.order_by("ledger_id")[:ROWS_IN_A_CHUNK]):
        with sql.atomic():
            _return_event_ids(record, displaced)
            record.displaced_events.filter(ledger_id__lte=displaced[-1].ledger_id).delete()


def _return_event_ids(record: Import, displaced: list[DisplacedEvent]) -> None:
    ids = {each.ledger_id: each.event_id for each in displaced}
    events = Event.objects.filter(pk__in=ids)
    fields = "pk", "board", "player", "group", "board__grouped"
    wanted: dict[tuple[Any, ...], int] = {}
    grouped = set()
    for pk, board_id, user_id, group, is_grouped in events.values_list(*fields):
        # An event id is unique within a group only where scores name it, so not in a league.
        wanted[ids[pk], board_id, user_id, group if is_grouped else ""] = pk
        grouped |= {board_id} if is_grouped else set()
    if not wanted:
        return
    select = "SELECT event_id, board_id, user_id, group_id, id, import_id FROM rankings_event"
    holders = sql.select_by_key(
        select, ("event_id", "board_id", "user_id"), list({key[:3] for key in wanted})
    )
    freed = {}
    for event_id, board_id, user_id, group, pk, import_id in sql.fetch(*holders):
        named = group.decode() if board_id in grouped else ""
        key = event_id.decode(), board_id, user_id.decode(), named
        if import_id != record.pk:
            wanted.pop(key, None)
        elif key in wanted:
            freed[pk] = _id_of_displaced(pk)
    _set_event_ids(freed | {pk: ids[pk] for pk in wanted.values()})


def _id_of_displaced(ledger_id: int) -> str:
    return f"{OWN_ID_PREFIX}replaced.{ledger_id:x}"


def _set_event_ids(ids: dict[int, str]) -> None:
    update = "UPDATE rankings_event SET event_id = %s WHERE id = %s"
    if ids:
        sql.run(*(sql.Statement(update, [id_.encode(), pk]) for pk, id_ in ids.items()))
