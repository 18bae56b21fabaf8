"""Filling, checking and deleting final tables, a chunk at a time."""

from collections.abc import Iterator
from functools import partial

from django.db.models import F, QuerySet

from rankings.core import snapshots, sort_keys, sql
from rankings.core.pacing import let_writers_in
from rankings.core.progress import Progress
from rankings.core.snapshots import Reader
from rankings.history import final_groups, tombstones
from rankings.history.models import FinalTable
from rankings.index.ties import RankCounter
from seasons.models import Season
from seasons.points import HIGHEST_SCORE

# On MySQL, a write that commits behind a chunk waits for the chunk's share of the log.
ROWS_IN_A_CHUNK = 1000 if sql.MYSQL else 5000
# A request compares a group with its standings only up to this size.
LARGEST_COMPARED_GROUP = 1000
_COLUMNS = (
    *("table_id", "position", "shared_rank", "user_id", "place"),
    *("country", "country_position", "country_shared_rank", "group_id"),
)


def _rank_next_chunk(table: FinalTable) -> list[tuple[sql.Value, ...]]:
    """The rows after the table's last key. Moves the table on in memory, and saves nothing."""
    standings = sql.fetch(
        "SELECT sort_key, country, group_id FROM rankings_standing"
        f" WHERE season_id = %s AND sort_key > %s ORDER BY sort_key LIMIT {ROWS_IN_A_CHUNK}",
        [table.season_id, bytes(table.last_key)],
    )
    keys_by_country = {"": [row[0] for row in standings]} if standings else {}
    for key, country, _ in standings:
        if country:
            keys_by_country.setdefault(country, []).append(key)
    places = {country: _count(table, country, keys) for country, keys in keys_by_country.items()}
    rows: list[tuple[sql.Value, ...]] = []
    parts = sort_keys.without_owner(table.season.board, keys_by_country.get("", ()))
    for (user_id, place), (_, country, group) in zip(parts, standings, strict=True):
        overall, in_country = next(places[""]), next(places[country]) if country else (0, 0)
        rows.append((table.pk, *overall, user_id, place, country, *in_country, group))
    if standings:
        table.last_key = standings[-1][0]
    return rows


def _count(table: FinalTable, country: str, keys: list[bytes]) -> Iterator[tuple[int, int]]:
    """The position and the shared rank of each of the next keys of one country, or of all."""
    before, (score, rank) = table.totals.get(country, 0), table.last_ties.get(country, ("", 0))
    counter = RankCounter(
        sort_keys.score_bytes(table.season.board), before, rank, bytes.fromhex(score)
    )
    ranks = counter.count(keys)
    table.totals[country] = counter.position
    table.last_ties[country] = [counter.tie_prefix.hex(), counter.rank]
    return enumerate(ranks, before + 1)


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


def fill(table: FinalTable, progress: Progress, read: Reader) -> None:
    """Stores the ranks. Each chunk commits with `last_key`, so callers can share or resume it."""
    while True:
        with sql.atomic():
            locked = FinalTable.objects.select_for_update().filter(pk=table.pk).first()
            is_behind = tombstones.lock_edits(table.season_id) != table.edits
            if locked is None or (is_behind and not read(partial(is_current, table))):
                return
            locked.season = table.season
            rows = read(partial(_rank_next_chunk, locked))
            if not rows:
                return
            kept = tombstones.mark_departed(table.season_id, rows) if is_behind else rows
            if kept:
                sql.run(*sql.insert("history_finalrow", _COLUMNS, kept))
            if table.season.board.has_groups:
                final_groups.extend(table, rows)
            locked.save(update_fields=["totals", "last_key", "last_ties"])
        progress(locked.totals[""], 0)
        if len(rows) < ROWS_IN_A_CHUNK:
            return
        let_writers_in()


def matches_standings(table: FinalTable, read: Reader = snapshots.now) -> bool:
    """Ranks afresh and compares every row. The answer holds only if the table is still current."""
    fresh, groups = FinalTable(pk=table.pk, season=table.season), final_groups.Comparison(table)
    while True:
        after = fresh.totals.get("", 0)
        rows = read(partial(_rank_next_chunk, fresh))
        is_last = len(rows) < ROWS_IN_A_CHUNK
        stored = sql.fetch(
            f"SELECT {','.join(_COLUMNS)} FROM history_finalrow WHERE table_id = %s"
            " AND position > %s AND position <= %s ORDER BY position",
            [table.pk, after, HIGHEST_SCORE if is_last else after + ROWS_IN_A_CHUNK],
        )
        if list(stored) != rows and not _differ_only_in_tombstones(table, stored, rows):
            return False
        if table.season.board.has_groups and not groups.agrees(rows, is_last=is_last):
            return False
        if is_last:
            totals = FinalTable.objects.filter(pk=table.pk).values_list("totals", flat=True)
            has_stray_tombstones = table.tombstones.exists() and is_current(table)
            return totals.first() == fresh.totals and not has_stray_tombstones
        if sql.MYSQL:
            let_writers_in()


def _differ_only_in_tombstones(table: FinalTable, stored: sql.Rows, rows: sql.Rows) -> bool:
    positions = {row[1] for row in set(stored) ^ set(rows)}
    return table.tombstones.filter(position__in=positions).count() == len(positions)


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
