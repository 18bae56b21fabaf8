"""Which column holds which field: as --column says, or else the only one that could."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from string import digits

from rankings.files.faults import Ambiguity, column_option, either
from rankings.files.parsers import headings as known
from rankings.files.parsers.candidates import Candidates
from rankings.files.parsers.names import canonical_name
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.records import quoted
from rankings.files.parsers.samples import Choice, Samples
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
_MOST_RIVALS_SHOWN = 5


@dataclass(frozen=True)
class Columns:
    """The columns that hold the fields, and the headings of those that rows are checked by."""

    taken: Mapping[str, Choice]
    # Whether the player's column holds names that people typed, and not exact ids.
    typed_names: bool
    # Whether the date was taken for its values alone, under a heading that says nothing certain.
    date_is_guessed: bool
    # Under one id, two different values in one of these would be two people.
    telling_apart: Sequence[str]
    # Whether those differ from one event to the next, as ages and teams do.
    apart_within_event: bool
    # Other numbers, such as rounds, of which the points may be the sum.
    rounds: Sequence[str]
    position: str | None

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
        return self._columns()

    def _columns(self) -> Columns:
        samples, candidates, player = self._samples, self._candidates, self.taken["user_id"]
        exact = known.PLAYER_IDS | known.TEAM_IDS | {"userid", "username"}
        is_id = samples.is_headed(player, exact) or bool(known.ends_in_id(player[0]))
        # A bare `id` may be of anything. Other ids, and teams, have no namesakes.
        is_unique = samples.is_headed(player, known.TEAMS) or (
            is_id and not samples.is_headed(player, ["id"])
        )
        lasting = candidates.lasting_identity()[:1]
        apart = [] if is_unique else lasting or ([] if is_id else candidates.personal_details())
        dates = known.DATES | known.RECORDING_DATES | {"at"}
        return Columns(
            self.taken,
            typed_names=not is_id,
            date_is_guessed="at" in self.taken.keys() - self._chosen.keys()
            and not samples.is_headed(self.taken["at"], dates),
            telling_apart=[choice[0] for choice in apart],
            apart_within_event=not lasting,
            rounds=[heading for (heading,) in candidates.numbers()],
            position=next((heading for (heading,) in candidates.headed(known.POSITIONS)), None),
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
            fitting.sort(key=lambda each: not known.sounds_like_points(each[0]))
            # Such as Week 1, Week 2 and Week 3, which are added up.
            numbered = [heading for (heading,) in fitting if heading[-1].isdigit()]
            stems = {heading.rstrip(digits) for heading in numbered}
            if len(numbered) > 1 and len(stems) == 1 and stems != {"column "}:
                fitting.insert(0, tuple(numbered))
        else:
            fitting = sorted(filter(samples.is_text, free), key=samples.distinct, reverse=True)
        return fitting or free or [("HEADING",)]
