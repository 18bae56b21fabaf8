"""Notices when the column that was taken for the player would make one player of two people."""

from collections import defaultdict
from collections.abc import Iterable
from zlib import crc32

from rankings.files.faults import Ambiguity, ImportReport, Option, column_option
from rankings.files.parsers.names import lookalike_key
from rankings.files.parsers.tables import FileRow
from rankings.scoring.scores import Score


class Namesakes:
    """Finds rows that have one id, and differ in a column that tells people apart."""

    def __init__(self, report: ImportReport) -> None:
        self._report = report
        self._first_seen: dict[object, tuple[int, dict[str, str]]] = {}
        # For each name that several people share, the headings that tell them apart.
        self.shared: dict[object, list[str]] = {}

    def check(self, row: FileRow, score: Score) -> None:
        """Raises an Ambiguity if this id was met before with another name, bib or club."""
        now = _details(row)
        first_line, then = self._first_seen.setdefault(_key(row, score), (row.line, now))
        for heading in now if first_line != row.line else ():
            if len(_different([then, now], [heading])) > 1:
                two, one = Option("namesakes", "split"), Option("namesakes", "merge")
                if row.map.headings.get("user_name") == heading:
                    two = column_option("user_id", heading)
                raise Ambiguity(
                    f"{score.user_id!r} has the {heading} {now[heading]!r} here, and"
                    f" {then[heading]!r} on {self._report.unit.lower()} {first_line}."
                    f" For two players use {two}, and for one use {one}",
                    [two, one],
                )

    def find_shared(self, rows: Iterable[tuple[FileRow, Score]]) -> None:
        """Fills `shared`, with no more headings for a name than it needs."""
        by_key = defaultdict(list)
        for row, score in rows:
            by_key[_key(row, score)].append(_details(row))
        for (name, *_), people in by_key.items():
            for heading in people[0] if len(people) > 1 else ():
                used = self.shared.get(name, [])
                if len(_different(people, [*used, heading])) > len(_different(people, used)):
                    self.shared[name] = [*used, heading]

    def qualify(self, row: FileRow, score: Score) -> None:
        """Makes a shared name such as Sam into Sam (Reds). An email address stays private."""
        details = _details(row)
        values = filter(None, (details.get(heading) for heading in self.shared[score.user_id]))
        shown = [f"{crc32(v.lower().encode()):08x}" if "@" in v else v for v in values]
        if shown:
            score.user_id = f"{score.user_id} ({', '.join(shown)})"
            self._report.note(
                f"Named a namesake {score.user_id!r}. Use that name in other files too."
            )


def _key(row: FileRow, score: Score) -> tuple[object, ...]:
    if row.map.columns.apart_within_event:
        return score.user_id, score.board, score.group, score.at and score.at.date(), score.event_id
    return (score.user_id,)


def _details(row: FileRow) -> dict[str, str]:
    return {each: str(row.cell(each))[:60] for each in row.map.columns.telling_apart}


def _different(people: list[dict[str, str]], headings: list[str]) -> set[tuple[str, ...]]:
    """The combinations of values under these headings, among the rows that have them all."""
    rows = ([each.get(heading, "") for heading in headings] for each in people)
    return {tuple(map(lookalike_key, row)) for row in rows if all(row)}
