"""Notices when the column that was taken for the player would make one player of two people."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from zlib import crc32

from rankings.files.faults import Ambiguity, Option, column_option
from rankings.files.parsers.column_maps import ColumnMap
from rankings.files.parsers.names import lookalike_key
from rankings.files.parsers.records import Cells
from rankings.scoring.scores import Score

ScoredRow = tuple[int, Score, ColumnMap, Cells]


class Namesakes:
    """Finds rows that have one id, and differ in a column that tells people apart."""

    def __init__(self, unit: str, note: Callable[[str], object]) -> None:
        self._unit = unit.lower()
        self._note = note
        self._first_seen: dict[object, tuple[int, dict[str, str]]] = {}
        # For each name that several people share, the headings that tell them apart.
        self.shared: dict[object, list[str]] = {}

    def check(self, line: int, score: Score, column_map: ColumnMap, cells: Cells) -> None:
        """Raises an Ambiguity if this id was met before with another name, bib or club."""
        now = _details(column_map, cells)
        first_line, then = self._first_seen.setdefault(_key(score, column_map), (line, now))
        for heading in now if first_line != line else ():
            if len(_different([then, now], [heading])) > 1:
                two, one = Option("namesakes", "split"), Option("namesakes", "merge")
                if column_map.columns.taken.get("user_name") == (heading,):
                    two = column_option("user_id", heading)
                raise Ambiguity(
                    f"{score.user_id!r} has the {heading} {now[heading]!r} here, and"
                    f" {then[heading]!r} on {self._unit} {first_line}."
                    f" For two players use {two}, and for one use {one}",
                    [two, one],
                )

    def find_shared(self, rows: Iterable[ScoredRow]) -> None:
        """Fills `shared`, with no more headings for a name than it needs."""
        by_key = defaultdict(list)
        for _, score, column_map, cells in rows:
            by_key[_key(score, column_map)].append(_details(column_map, cells))
        for (name, *_), people in by_key.items():
            for heading in people[0] if len(people) > 1 else ():
                used = self.shared.get(name, [])
                if len(_different(people, [*used, heading])) > len(_different(people, used)):
                    self.shared[name] = [*used, heading]

    def qualify(self, score: Score, column_map: ColumnMap, cells: Cells) -> None:
        """Makes a shared name such as Sam into Sam (Reds). An email address stays private."""
        details = _details(column_map, cells)
        values = filter(None, (details.get(heading) for heading in self.shared[score.user_id]))
        shown = [f"{crc32(v.lower().encode()):08x}" if "@" in v else v for v in values]
        if shown:
            score.user_id = f"{score.user_id} ({', '.join(shown)})"
            self._note(f"Named a namesake {score.user_id!r}. Use that name in other files too.")


def _key(score: Score, column_map: ColumnMap) -> tuple[object, ...]:
    if column_map.columns.apart_within_event:
        return score.user_id, score.board, score.at and score.at.date(), score.event_id
    return (score.user_id,)


def _details(column_map: ColumnMap, cells: Cells) -> dict[str, str]:
    return {heading: str(cells[place])[:60] for heading, place in column_map.telling_apart.items()}


def _different(people: list[dict[str, str]], headings: list[str]) -> set[tuple[str, ...]]:
    """The combinations of values under these headings, among the rows that have them all."""
    rows = ([each.get(heading, "") for heading in headings] for each in people)
    return {tuple(map(lookalike_key, row)) for row in rows if all(row)}
