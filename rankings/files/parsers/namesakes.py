"""Notices when the column that was taken for the player would make one player of two people."""

from rankings.files.faults import Ambiguity, column_option
from rankings.files.parsers.columns import Columns
from rankings.files.parsers.layouts import Layout
from rankings.files.parsers.names import lookalike_key
from rankings.files.parsers.tables import Cells
from rankings.scoring.scores import Score

# A wrong column shows long before this, and the rows take a few megabytes.
MOST_ROWS_COMPARED = 10_000


class Namesakes:
    def __init__(self, unit: str) -> None:
        self.rows_left = MOST_ROWS_COMPARED
        self._unit = unit.lower()
        self._first_seen: dict[object, tuple[int, list[str]]] = {}

    def check(self, line: int, score: Score, layout: Layout, cells: Cells) -> None:
        """Raises a Doubt if this id was met before beside another name, number, age or team."""
        self.rows_left -= 1
        key: object = score.user_id
        if "user_name" not in layout.places:
            # Numbers, ages and teams change from one event to the next, but not within one.
            key = key, score.board, score.at, score.event_id
        first = self._first_seen.get(key)
        values = [str(cells[place])[:60] for place in layout.telling_apart]
        if first is None:
            self._first_seen[key] = line, values
            return
        first_line, first_values = first
        for other, then, now in zip(
            layout.columns.telling_apart, first_values, values, strict=False
        ):
            if then != now and then and now and lookalike_key(then) != lookalike_key(now):
                player = layout.columns.heading("user_id")
                is_name = layout.columns.taken.get("user_name") == (other,)
                two = column_option("user_id", other if is_name else f"{player}+{other}")
                one = column_option("user_id", player)
                raise Ambiguity(
                    f"{score.user_id!r} has the {other} {now!r} here, and {then!r} on"
                    f" {self._unit} {first_line}. For two players use {two}, and for one use {one}",
                    [two, one],
                )
