"""Which column holds which field: as --column says, or else the only one that could."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from rankings.files.faults import Ambiguity, column_option, either
from rankings.files.parsers import headings as known
from rankings.files.parsers.candidates import Candidates
from rankings.files.parsers.names import canonical_name
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.samples import Choice, Samples
from rankings.files.parsers.tables import quoted
from seasons.models import Board

FIELD_LABELS = {
    "user_id": "Player",
    "points": "Points",
    "user_name": "Name to show",
    "at": "Date",
    "time_of_day": "Time of day",
    "event_id": "Event id",
    "board": "Board",
    "version": "Version",
    "country": "Country",
    "avatar_url": "Avatar",
    "metadata": "Metadata",
    "correction": "Correction",
}
FIELDS = tuple(FIELD_LABELS)
NEEDED = "user_id", "points"
_ID_HEADING = re.compile(r"(?:^|[\W_])(?i:u?u?id|guid)$|[a-z](?:Id|ID)$")
_SOUNDS_LIKE_POINTS = re.compile("point|pts|score|total|time|win", re.IGNORECASE)
_MOST_RIVALS_SHOWN = 5


@dataclass(frozen=True)
class Columns:
    taken: Mapping[str, Choice]
    # Whether the player's column holds names that people typed, and not exact ids.
    typed_names: bool
    # Under one id, two different values in one of these would be two people.
    telling_apart: Sequence[str]
    # Where a row may say DQ or the like, in place of a position.
    placings: Sequence[str]

    def heading(self, field: str) -> str:
        return "+".join(self.taken[field])


class ColumnChooser:
    """`taken` holds what was settled, even after `choose` has refused."""

    def __init__(self, samples: Samples, chosen: Mapping[str, str], board: Board) -> None:
        self.taken: dict[str, Choice] = {}
        self._samples = samples
        self._chosen = chosen
        self._candidates = Candidates(samples, self.taken, board)

    def choose(self) -> Columns:
        """Raises a Refusal with every question that the headings leave open."""
        chosen, candidates, questions = self._chosen, self._candidates, []
        for field in sorted(FIELDS, key=lambda field: not chosen.get(field)):
            if wanted := chosen.get(field):
                found = self._find(wanted)
            else:
                found = [] if field in chosen else candidates.of(field)
            if len(found) == 1:
                self.taken[field] = found[0]
            elif found:
                questions.append(self._rivals(field, found))
            elif wanted or field in NEEDED:
                questions.append(self._missing(field, wanted))
        if questions:
            options = [option for each in questions for option in each.options]
            raise Ambiguity(".\nAlso, ".join(map(str, questions)), options)
        player = self.taken["user_id"]
        is_id = self._samples.is_headed(player, known.PLAYER_IDS | known.TEAM_IDS | {"userid"})
        telling_apart = [] if "user_id" in chosen else candidates.telling_people_apart()
        return Columns(
            self.taken,
            typed_names=not is_id and not _ID_HEADING.search(player[0]),
            telling_apart=[heading for (heading,) in telling_apart],
            placings=[heading for (heading,) in candidates.headed(known.PLACINGS)],
        )

    def _find(self, wanted: str) -> list[Choice]:
        if wanted in self._samples.cells:
            return [(wanted,)]
        parts = [self._headings_like(part) for part in wanted.split("+")]
        if all(len(each) == 1 for each in parts):
            return [tuple(each[0] for each in parts)]
        return [(heading,) for heading in self._headings_like(wanted)]

    def _headings_like(self, wanted: str) -> list[str]:
        if (exact := canonical_name(wanted)) in self._samples.cells:
            return [exact]
        name = known.plain(wanted)
        return [heading for heading, each in self._samples.plain.items() if name and each == name]

    def _rivals(self, field: str, found: Sequence[Choice]) -> Ambiguity:
        headings = ["+".join(choice) for choice in found[:_MOST_RIVALS_SHOWN]]
        shown = [
            f"{heading!r} ({quoted(self._samples.values(choice)[:1]) or 'empty'})"
            for heading, choice in zip(headings, found, strict=False)
        ]
        options = [column_option(field, each) for each in headings + [""] * (field not in NEEDED)]
        names = f"{', '.join(shown[:-1])} and {shown[-1]}"
        return Ambiguity(f"{names} could each hold {field}. Say which: {either(options)}", options)

    def _missing(self, field: str, wanted: str | None) -> Ambiguity:
        near = get_close_matches(wanted or "", self._samples.cells, 1, 0.7)
        likely = near or ["+".join(each) for each in self._fitting(field)[:_MOST_RIVALS_SHOWN]]
        options = [column_option(field, heading) for heading in likely or [""]]
        label = FIELD_LABELS[field].lower()
        what = f"headed {wanted!r}" if wanted else f"known to hold the {label}"
        return Ambiguity(
            f"no column is {what}. The headings are {quoted(self._samples.cells)}."
            f" Name the one for {field}, as with {either(options)}",
            options,
        )

    def _fitting(self, field: str) -> list[Choice]:
        """The columns that are worth offering for a field, the likeliest first."""
        samples, free = self._samples, self._candidates.free()
        if (usual := self._candidates.of(field)) or field not in NEEDED:
            return usual
        if field == "points":
            fitting = [each for each in free if samples.most(each, is_number)]
            fitting.sort(key=lambda each: not _SOUNDS_LIKE_POINTS.search(each[0]))
        else:
            fitting = sorted(filter(samples.is_text, free), key=samples.distinct, reverse=True)
        return fitting or free or [("HEADING",)]
