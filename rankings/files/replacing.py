"""What a file replaces. A sheet is the truth for all that it covers: the results that its import
added, and those of earlier imports that it repeated.
"""

from collections.abc import Collection, Iterator
from typing import Any

from django.db import connection
from django.db.models import BinaryField, Q, QuerySet, Value
from django.db.models.constants import OnConflict
from django.db.models.functions import Left, Right

from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.files.models import DisplacedEvent, Import
from rankings.files.scratch import OWN_ID_START, ROWS_IN_A_CHUNK, UNDATED, Chunk, Row
from rankings.models import Event
from rankings.models.ledger import OWN_ID_PREFIX
from rankings.moderation import voids
from rankings.moderation.models import Void
from seasons.models import DEFAULT_BOARD, Season

# The actor of the void that undoes an import which was cut short.
AUTOMATIC = "Rostrum"


def find_import(import_id: int) -> Import:
    record = Import.objects.select_related("void").filter(pk=import_id).first()
    if record is None:
        raise Refusal("not_found", f"There is no import {import_id}.")
    return record


def latest_version(record: Import) -> Import:
    """The import itself, or the one that has taken its place."""
    while record.replaced_by:
        record = record.replaced_by
    return record


def default_board(replace: Collection[int]) -> str:
    """The board of rows that name none: that of the imports being replaced, if they have one."""
    slugs = {slug for import_id in replace for slug in find_import(import_id).boards}
    return slugs.pop() if len(slugs) == 1 else DEFAULT_BOARD


def chosen_columns(replace: Collection[int]) -> dict[str, str]:
    """The headings that were chosen by hand for the imports being replaced."""
    versions = (latest_version(find_import(import_id)) for import_id in sorted(replace))
    return {field: heading for each in versions for field, heading in each.columns.items()}


def newest_sheet_with(ledger_id: int, owner: Import, touched: Collection[int]) -> Import:
    """The import to replace in order to change an event that `owner` added.

    It is one of those `touched` by the file, so a file of one week is not put for a whole sheet.
    """
    later = Import.objects.filter(pk__gt=owner.pk, earlier_events__ledger_id=ledger_id)
    return next((e for e in later.order_by("-pk") if e.in_force and e.pk in touched), owner)


def import_voids() -> QuerySet[Void]:
    """The voids that undid or replaced imports. All others are moderators'."""
    undoing, replacing = Import.objects.values("void"), Import.objects.values("replacing_void")
    return Void.objects.filter(Q(pk__in=undoing) | Q(pk__in=replacing) | Q(actor=AUTOMATIC))


def in_pages(events: QuerySet[Event], *fields: str) -> Iterator[list[tuple[Any, ...]]]:
    """The ledger id and these fields of each event, in bounded memory."""
    ordered, after = events.order_by("pk").values_list("pk", *fields), 0
    while rows := list(ordered.filter(pk__gt=after)[:ROWS_IN_A_CHUNK]):
        yield rows
        after = rows[-1][0]


def covered_by(replaced: Collection[Import]) -> Iterator[QuerySet[Event]]:
    """The events that these imports cover, in parts that each follow an index."""
    for record in replaced:
        yield record.events()
        yield Event.objects.filter(pk__in=record.earlier_events.values("ledger_id"))


def is_covered_by(replaced: Collection[Import]) -> str:
    """The same events as `covered_by`, as an SQL condition on `rankings_event`."""
    ids = ",".join(str(int(each.pk)) for each in replaced)
    if not ids:
        return "FALSE"
    return (
        f"(import_id IS NOT NULL AND (import_id IN ({ids}) OR EXISTS (SELECT 1 FROM"
        f" files_earlierevent WHERE record_id IN ({ids}) AND ledger_id = rankings_event.id)))"
    )


def undated_seasons(earlier: Collection[Import], board: str) -> set[str]:
    """The seasons of these imports' undated rows on a board, or failing those, of all their rows.

    In the ledger, an undated row with an event id looks like a dated one.
    """
    every: set[int] = set()
    undated: set[int] = set()
    for events in covered_by(earlier):
        seasons = events.filter(board__slug=board).values_list("season", flat=True).distinct()
        every.update(seasons)
        ends = seasons.alias(
            first=Left("event_id", len(OWN_ID_START), output_field=BinaryField()),
            last=Right("event_id", 1, output_field=BinaryField()),
        )
        undated.update(ends.filter(first=OWN_ID_START.encode(), last=UNDATED.encode()))
    return set(Season.objects.filter(pk__in=undated or every).values_list("slug", flat=True))


def note_earlier_events(record: Import, chunk: Chunk) -> None:
    """Stores which events of earlier imports the chunk repeats or takes the place of."""
    rows = [(record.pk, pk, pk in chunk.replaces) for pk in chunk.repeats | chunk.replaces]
    if rows:
        with sql.atomic():
            columns = "record_id", "ledger_id", "is_replaced"
            sql.run(*sql.insert("files_earlierevent", columns, sorted(rows)))


@sql.atomic()
def begin_replacing(record: Import, replaced: Collection[Import], actor: str, reason: str) -> None:
    """Makes the void of all that the file takes the place of, if there is anything."""
    insert = connection.ops.insert_statement(OnConflict.IGNORE)
    with connection.cursor() as cursor:
        for events in covered_by(replaced):
            rows = events.values_list(Value(record.pk), "pk", Value(True))
            select, values = rows.query.sql_with_params()
            columns = "record_id, ledger_id, is_replaced"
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
    events = Event.objects.filter(pk__in=ids).values_list("pk", "board", "player")
    wanted: dict[tuple[Any, ...], int] = {(ids[pk], board, user): pk for pk, board, user in events}
    if not wanted:
        return
    select = "SELECT event_id, board_id, user_id, id, import_id FROM rankings_event"
    holders = sql.select_by_key(select, ("event_id", "board_id", "user_id"), list(wanted))
    freed = {}
    for event_id, board_id, user_id, pk, import_id in sql.fetch(*holders):
        if import_id == record.pk:
            freed[pk] = _id_of_displaced(pk)
        else:
            del wanted[event_id.decode(), board_id, user_id.decode()]
    _set_event_ids(freed | {pk: ids[pk] for pk in wanted.values()})


def _id_of_displaced(ledger_id: int) -> str:
    return f"{OWN_ID_PREFIX}replaced.{ledger_id:x}"


def _set_event_ids(ids: dict[int, str]) -> None:
    update = "UPDATE rankings_event SET event_id = %s WHERE id = %s"
    if ids:
        sql.run(*(sql.Statement(update, [id_.encode(), pk]) for pk, id_ in ids.items()))
