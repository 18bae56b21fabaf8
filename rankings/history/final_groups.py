"""Where each group's rows are in a final table."""

from collections.abc import Collection

import msgspec

from rankings.core import sql
from rankings.history.models import FinalTable

# By country, and under "" for all: the number of rows before a group's, and of its own.
Spans = dict[str, list[int]]


def stored(table_id: int, groups: Collection[bytes]) -> dict[bytes, Spans]:
    select = "SELECT group_id, spans FROM history_finalgroup WHERE table_id = %s AND group_id IN "
    rows = sql.fetch(select + sql.marks(len(groups)), [table_id, *groups])
    return {group: msgspec.json.decode(spans) for group, spans in rows}


def extend(table: FinalTable, rows: sql.Rows) -> None:
    """Counts the next rows of a table into their groups. The first group may have begun before."""
    found = stored(table.pk, [rows[0][-1]])
    _count(found, rows)
    saved = [(table.pk, group, msgspec.json.encode(each).decode()) for group, each in found.items()]
    columns = "table_id", "group_id", "spans"
    sql.run(*sql.insert("history_finalgroup", columns, saved, replacing_by=2))


def _count(found: dict[bytes, Spans], rows: sql.Rows) -> None:
    for _, position, _, _, _, country, country_position, _, group in rows:
        spans = found.setdefault(group, {})
        spans.setdefault("", [position - 1, 0])[1] += 1
        if country:
            spans.setdefault(country, [country_position - 1, 0])[1] += 1


class Comparison:
    """Compares a table's groups with its rows as they should be, which come a chunk at a time."""

    def __init__(self, table: FinalTable) -> None:
        self._table_id = table.pk
        self._unfinished: dict[bytes, Spans] = {}

    def agrees(self, rows: sql.Rows, *, is_last: bool) -> bool:
        found = self._unfinished
        _count(found, rows)
        self._unfinished = {} if is_last else dict([found.popitem()])
        return found == stored(self._table_id, found)
