"""Final tables as wholes: whether one is current, and deleting one."""

from django.db.models import F, QuerySet

from rankings.core import sort_keys, sql
from rankings.core.pacing import let_writers_in
from rankings.history.models import FinalTable
from rankings.parts import plans
from seasons.models import Season

# On MySQL, a write that commits behind a chunk waits for the chunk's share of the log.
ROWS_IN_A_CHUNK = 1000 if sql.MYSQL else 5000
# A request compares a group with its standings only up to this size.
LARGEST_COMPARED_GROUP = 1000


def plan_name(table: FinalTable) -> str:
    """Every archiver of a table shares its parts."""
    return f"final table {table.pk}"


def is_current(table: FinalTable) -> bool:
    """Whether the standings are still those that it was begun from. Once false, always false."""
    return Season.objects.filter(pk=table.season_id, edits=table.edits).exists()


def is_group_current(table: FinalTable, group: str) -> bool:
    """Whether a group's standings are the same as its rows. False too if it is large or absent."""
    spans = table.groups.filter(group=group).values_list("spans", flat=True).first()
    if spans is None or spans[""][1] > LARGEST_COMPARED_GROUP:
        return False
    before, total = spans[""]
    rows = sql.fetch(
        "SELECT user_id, place FROM history_finalrow"
        " WHERE table_id = %s AND position > %s AND position <= %s ORDER BY position",
        [table.pk, before, before + total],
    )
    keys = sql.fetch(
        "SELECT sort_key FROM rankings_standing WHERE season_id = %s"
        f" AND sort_key >= %s AND sort_key < %s ORDER BY sort_key LIMIT {total + 1}",
        [table.season_id, *sort_keys.group_range(group)],
    )
    standings = sort_keys.without_owner(table.season.board, (key for (key,) in keys))
    return len(rows) == total and list(rows) == list(standings)


def discard(table: FinalTable) -> None:
    """Makes a faulty table out of date, so that another takes its place."""
    Season.objects.filter(pk=table.season_id, edits=table.edits).update(edits=table.edits + 1)


def published_and_current() -> list[FinalTable]:
    """The published tables whose standings have not been edited since."""
    published = FinalTable.objects.filter(edits=F("season__ranked_edits"))
    return list(published.filter(edits=F("season__edits")).select_related("season__board"))


def superseded() -> QuerySet[FinalTable]:
    """Tables that are older than the published one."""
    return FinalTable.objects.filter(edits__lt=F("season__ranked_edits"))


def delete(table: FinalTable) -> None:
    """Deletes a table in chunks, so that writers are not held up."""
    plans.forget(plan_name(table))
    while True:
        with sql.atomic():
            if not FinalTable.objects.select_for_update().filter(pk=table.pk).first():
                return
            beyond = table.rows.order_by("position").values_list("position", flat=True)
            first_kept = beyond[ROWS_IN_A_CHUNK : ROWS_IN_A_CHUNK + 1].first()
            if first_kept is None:
                table.rows.all().delete()
                table.tombstones.all().delete()
                table.groups.all().delete()
                FinalTable.objects.filter(pk=table.pk).delete()
                return
            table.rows.filter(position__lt=first_kept).delete()
        let_writers_in()
