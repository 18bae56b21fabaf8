"""Where each group's rows are in a final table."""

from collections.abc import Collection, Mapping

import msgspec

from rankings.core import sql
from rankings.history.cursors import Cursor

# By country, and under "" for all: the number of rows before a group's, and of its own.
Spans = dict[str, list[int]]


def stored(table_id: int, groups: Collection[bytes]) -> dict[bytes, Spans]:
    select = "SELECT group_id, spans FROM history_finalgroup WHERE table_id = %s AND group_id IN "
    rows = sql.fetch(select + sql.marks(len(groups)), [table_id, *groups])
    return {group: msgspec.json.decode(spans) for group, spans in rows}


def save(table_id: int, groups: Mapping[bytes, Spans]) -> None:
    rows = [(table_id, group, msgspec.json.encode(each).decode()) for group, each in groups.items()]
    columns = "table_id", "group_id", "spans"
    if rows:
        sql.run(*sql.insert("history_finalgroup", columns, rows, replacing_by=2))


def ended_by(rows: sql.Rows, start: Cursor, *, is_last: bool) -> dict[bytes, Spans]:
    """The groups that are complete with the rows after `start`. The first may have begun before."""
    found: dict[bytes, Spans] = {}
    if start.in_group:
        found[start.group] = {
            country: [start.totals[country] - own, own] for country, own in start.in_group.items()
        }
    for _, position, _, _, _, country, country_position, _, group in rows:
        spans = found.setdefault(group, {})
        spans.setdefault("", [position - 1, 0])[1] += 1
        if country:
            spans.setdefault(country, [country_position - 1, 0])[1] += 1
    if not is_last:
        found.popitem()
    return found
