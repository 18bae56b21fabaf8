"""Fills and checks a section of a final table, a chunk at a time: a range of the sort key."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from rankings.core import snapshots, sort_keys, sql
from rankings.core.pacing import let_writers_in
from rankings.core.progress import Progress
from rankings.core.snapshots import Reader
from rankings.history import final_groups, final_tables, tombstones
from rankings.history.cursors import Counts, Cursor
from rankings.history.final_groups import Spans
from rankings.history.models import FinalTable
from rankings.parts import ranges
from seasons.points import HIGHEST_SCORE

_COLUMNS = (
    *("table_id", "position", "shared_rank", "user_id", "place"),
    *("country", "country_position", "country_shared_rank", "group_id"),
)


class Section(NamedTuple):
    """The rows after `start`, up to and with `end`. The last section has no end."""

    table_id: int
    start: Cursor = Cursor()
    end: Cursor | None = None

    @property
    def last_position(self) -> int:
        return self.end.position if self.end else HIGHEST_SCORE


def section_after(table: FinalTable, previous: Section | None) -> Section | None:
    """The table's next section, or with None its first."""
    start = previous.end if previous else Cursor()
    if start is None:
        return None
    standings = f"rankings_standing{sql.using('standing_in_order')}"
    key = ranges.last_value("sort_key", standings, start.key, season_id=table.season_id)
    return Section(table.pk, start, _cursor_at(table, start, key) if key else None)


def _cursor_at(table: FinalTable, start: Cursor, key: bytes) -> Cursor:
    groups = sql.fetch(
        f"SELECT group_id FROM rankings_standing{sql.using('standing_in_order')}"
        " WHERE season_id = %s AND sort_key = %s",
        [table.season_id, key],
    )
    return start.counted_to(table.season, key, groups[0][0] if groups else b"")


class _Chunk(NamedTuple):
    rows: sql.Rows
    groups: dict[bytes, Spans]
    end: Cursor
    is_last: bool


def _rank_next_chunk(table: FinalTable, section: Section, start: Cursor) -> _Chunk:
    season, most = table.season, final_tables.ROWS_IN_A_CHUNK
    standings = sql.fetch(
        "SELECT sort_key, country, group_id FROM rankings_standing WHERE season_id = %s"
        f" AND sort_key > %s AND sort_key <= %s ORDER BY sort_key LIMIT {most}",
        [season.pk, start.key, section.end.key if section.end else sort_keys.ABOVE_ALL],
    )
    keys_by_country = {"": [row[0] for row in standings]}
    for key, country, _ in standings:
        if country:
            keys_by_country.setdefault(country, []).append(key)
    places = {each: _places(table, start, each, keys) for each, keys in keys_by_country.items()}
    rows = []
    parts = sort_keys.without_owner(season.board, keys_by_country[""])
    for (user_id, place), (_, country, group) in zip(parts, standings, strict=True):
        overall, in_country = next(places[""]), next(places[country]) if country else (0, 0)
        rows.append((table.pk, *overall, user_id, place, country, *in_country, group))
    is_last, groups = len(rows) < most, {}
    if season.board.has_groups and (rows or start.in_group):
        groups = final_groups.ended_by(rows, start, is_last=is_last and not section.end)
    return _Chunk(rows, groups, start.past(season, standings), is_last)


def _places(
    table: FinalTable, start: Cursor, country: str, keys: list[bytes]
) -> Iterator[tuple[int, int]]:
    """The position and the shared rank of each of the next keys of one country, or of all."""
    ranks = start.counter(table.season, country).count(keys)
    return enumerate(ranks, start.totals.get(country, 0) + 1)


def fill(table: FinalTable, section: Section, progress: Progress, read: Reader) -> bool:
    """Stores the ranks after the last that is stored. False if the table is outdated or gone.

    Every caller would store the same rows, so any number may be at it.
    """
    # From a snapshot the section is the whole table, in which parts may have left gaps.
    cursor = _stored_so_far(table, section) if read is snapshots.now else section.start
    while True:
        with sql.atomic():
            select = f"SELECT id FROM history_finaltable WHERE id = %s{sql.FOR_SHARE}"
            if not sql.fetch(select, [table.pk]):
                return False
            is_behind = tombstones.lock_edits(table.season_id) != table.edits
            if is_behind and not read(partial(final_tables.is_current, table)):
                return False
            rows, groups, cursor, is_last = read(partial(_rank_next_chunk, table, section, cursor))
            kept = tombstones.mark_departed(table.season_id, rows) if is_behind else rows
            if kept:
                sql.run(*sql.insert("history_finalrow", _COLUMNS, kept, keeping_existing=True))
            final_groups.save(table.pk, groups)
        if rows:
            progress(cursor.position - section.start.position, 0)
        if is_last:
            return True
        let_writers_in()


def _stored_so_far(table: FinalTable, section: Section) -> Cursor:
    last = sql.fetch(
        "SELECT user_id, place FROM history_finalrow WHERE table_id = %s AND position > %s"
        " AND position <= %s ORDER BY position DESC LIMIT 1",
        [table.pk, section.start.position, section.last_position],
    )
    if not last:
        return section.start
    key = sort_keys.with_owner(table.season.board, *last[0])
    return _cursor_at(table, section.start, key)


def checked_totals(
    table: FinalTable, section: Section, read: Reader = snapshots.now
) -> Counts | None:
    """Ranks afresh and compares every row. Gives the totals at its end, or None if any differs.

    The answer holds only if the table is still current.
    """
    cursor = section.start
    while True:
        after = cursor.position
        rows, groups, cursor, is_last = read(partial(_rank_next_chunk, table, section, cursor))
        stored = sql.fetch(
            f"SELECT {','.join(_COLUMNS)} FROM history_finalrow WHERE table_id = %s"
            " AND position > %s AND position <= %s ORDER BY position",
            [table.pk, after, section.last_position if is_last else cursor.position],
        )
        if list(stored) != rows and not _differ_only_in_tombstones(table, stored, rows):
            return None
        if groups and groups != final_groups.stored(table.pk, groups):
            return None
        if is_last:
            break
        if sql.MYSQL:
            let_writers_in()
    if section.end:
        # The next section starts from what the database counted, which must be what we ranked.
        return cursor.totals if cursor == section.end else None
    has_stray_tombstones = table.tombstones.exists() and final_tables.is_current(table)
    return None if has_stray_tombstones else cursor.totals


def _differ_only_in_tombstones(table: FinalTable, stored: sql.Rows, rows: sql.Rows) -> bool:
    positions = {row[1] for row in set(stored) ^ set(rows)}
    return table.tombstones.filter(position__in=positions).count() == len(positions)
