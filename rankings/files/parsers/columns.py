"""Which column holds which field: as --column says, or else the only one that could."""

from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches
from string import digits
from typing import Self

from rankings.files.faults import Ambiguity, column_option, either
from rankings.files.parsers import headings as known
from rankings.files.parsers.board_columns import boards_among, columns_of_boards, headings_for
from rankings.files.parsers.candidates import Candidates
from rankings.files.parsers.names import canonical_name
from rankings.files.parsers.numbers import is_number, leading_number
from rankings.files.parsers.records import quoted
from rankings.files.parsers.samples import SampledColumn, Samples
from seasons.models import Board

FIELD_LABELS = {
    "user_id": "Player",
    "points": "Points",
    "user_name": "Name to show",
    "group": "Group",
    "at": "Date",
    "time_of_day": "Time of day",
    "event_id": "Event id",
    "board": "Board",
    "season": "Season of the row",
    "version": "Version",
    "country": "Country",
    "avatar_url": "Avatar",
    "metadata": "Metadata",
    "correction": "Correction",
}
NEEDED = "user_id", "points"
_MOST_RIVALS_SHOWN = 5
_MOST_TELLING_APART = 10


class Columns:
    """`taken` has the column of each field that is settled, even after `choose` has refused."""

    def __init__(self, samples: Samples, board: Board) -> None:
        self.candidates = Candidates(samples, board)
        self.taken = self.candidates.taken
        self._board = board

    def choose(self, chosen: Mapping[str, str]) -> Self:
        """Raises a Refusal with every question that the headings leave open."""
        questions = []
        boards = self._columns_for("board", chosen)
        slugs = [self._board.slug, *(slug for each in boards for slug in each.values)]
        self._own = columns_of_boards(slugs)
        # The board's own columns and the group come first, so that none is guessed to be the
        # player, the points or the date.
        group = ["group"] if any(each.grouped for each in boards_among(slugs)) else []
        fields = [*self._own, *group, *(field for field in FIELD_LABELS if field != "group")]
        # A row further down may name a board with other columns.
        others = [field for field in chosen if field not in fields]
        if chosen.get("group") and "group" in others and not boards:
            raise Ambiguity(f"board {self._board.slug!r} is not grouped, so a row has no group")
        if (
            others := [field for field in others if field != "group" or chosen[field]]
        ) and not boards:
            raise Ambiguity(f"{others[0][:60]!r} is no field. The fields are {', '.join(fields)}")
        for field in sorted(fields + others, key=lambda field: not chosen.get(field)):
            found, wanted = self._columns_for(field, chosen), chosen.get(field)
            if len(found) == 1:
                self.taken[field] = found[0]
            elif field == "user_id" and not wanted and (sides := self.candidates.sides()):
                raise _whole_matches(*sides)
            elif found:
                questions.append(_rivals(field, found[:_MOST_RIVALS_SHOWN]))
            elif wanted or field in NEEDED:
                questions.append(self._missing(field, wanted))
        if questions:
            options = [option for each in questions for option in each.options]
            raise Ambiguity(".\nAlso, ".join(map(str, questions)), options)
        self._find_checks(chosen)
        return self

    def _columns_for(self, field: str, chosen: Mapping[str, str]) -> list[SampledColumn]:
        if field in chosen:
            return self._find(chosen[field]) if chosen[field] else []
        return self._usual(field)

    def _usual(self, field: str) -> list[SampledColumn]:
        if field in FIELD_LABELS:
            return self.candidates.of(field)
        # A label such as Points does not take the heading `points`.
        free = (each.heading for each in self.candidates.free() if each.heading not in FIELD_LABELS)
        own = self._own.get(field)
        headings = headings_for(own, self._own.values(), free) if own else []
        return [self.candidates.all[heading] for heading in headings]

    def _find_checks(self, chosen: Mapping[str, str]) -> None:
        """Finds what the rows are to be checked by, mostly among the columns that are left."""
        candidates, player, date = self.candidates, self.taken["user_id"], self.taken.get("at")
        exact = known.PLAYER_IDS | known.TEAM_IDS | {"userid", "username"}
        # Whether the player's column holds names that people typed, and not exact ids.
        self.typed_names = player.plain not in exact and not known.ends_in_id(player.parts[0])
        # Whether the date was taken for its values alone, under a heading that is not certain.
        certain = known.DATES | known.RECORDING_DATES | {"at"}
        self.date_is_guessed = bool(date and "at" not in chosen and date.plain not in certain)
        # Other numbers, such as rounds, of which the points may be the sum.
        self.rounds = [each.heading for each in candidates.numbers()]
        # Other texts, one of which may be the group.
        self.texts = [each.heading for each in candidates.free() if each.is_text()]
        self.position = next((each.heading for each in candidates.headed(known.POSITIONS)), None)
        self.remarks = {each.heading for each in candidates.headed(known.REMARKS)}
        # The greatest in each column such as Laps. It has no bearing on a best lap.
        own = [each for field, each in self.taken.items() if field in self._own]
        self.distances = {
            each.heading: max(each.values, key=leading_number, default="")
            for each in candidates.free() + own
            if each.plain in known.DISTANCES and self.taken["points"].plain not in known.LAPS
        }

        name = self.taken.get("user_name")
        emails = [each for each in candidates.free() if each.has_emails()]
        lasting = [name] if name and len(name.parts) == 1 else emails[:1]
        apart = lasting or (self._personal_details() if self.typed_names else [])
        # A bare `id` may be of anything. Other ids, and teams, have no namesakes.
        is_unique = player.plain in known.TEAMS or not (self.typed_names or player.plain == "id")
        # Under one id, two different values in one of these would be two people.
        self.telling_apart = [] if is_unique else [each.parts[0] for each in apart]
        # Whether those differ from one event to the next, as ages and teams do.
        self.apart_within_event = not lasting

    def _personal_details(self) -> list[SampledColumn]:
        """The columns that differ between two people with one name in the same event."""
        candidates = self.candidates
        found = candidates.headed(known.PERSONAL) + [c for c in [self.taken.get("country")] if c]
        rows_by_name = Counter(self.taken["user_id"].values).values()
        if 2 * sum(rows > 1 for rows in rows_by_name) <= len(rows_by_name):
            # The table has one row for each person, so any difference is a sign of two.
            found += [
                c for c in candidates.free() if c.is_text() and not known.ends_in_id(c.heading)
            ]
            found += candidates.headed(known.POSITIONS)
        return list(dict.fromkeys(found))[:_MOST_TELLING_APART]

    def _find(self, wanted: str) -> list[SampledColumn]:
        parts = [self._headed_like(part) for part in wanted.split("+")]
        if wanted not in self.candidates.all and all(len(each) == 1 for each in parts):
            return [self.candidates.joined([each[0] for each in parts])]
        return self._headed_like(wanted)

    def _headed_like(self, wanted: str) -> list[SampledColumn]:
        columns, name = self.candidates.all, known.plain(wanted)
        if exact := columns.get(wanted) or columns.get(canonical_name(wanted)):
            return [exact]
        return [each for each in columns.values() if name and each.plain == name]

    def _missing(self, field: str, wanted: str | None) -> Ambiguity:
        near = get_close_matches(wanted or "", self.candidates.all, 1, 0.7)
        likely = near or [each.heading for each in self._fitting(field)[:_MOST_RIVALS_SHOWN]]
        fallback = "HEADING" if field in NEEDED else ""
        options = [column_option(field, heading) for heading in likely or [fallback]]
        label = FIELD_LABELS.get(field, field).lower()
        what = f"headed {wanted!r}" if wanted else f"known to hold the {label}"
        return Ambiguity(
            f"no column is {what}. The headings are {quoted(self.candidates.all)}."
            f" Name the one for {field}, as with {either(options)}",
            options,
        )

    def _fitting(self, field: str) -> list[SampledColumn]:
        """The columns that are worth offering for a field, the likeliest first."""
        if (usual := self._usual(field)) or field not in NEEDED:
            return usual
        free = self.candidates.free()
        if field == "user_id":
            return (
                sorted(filter(SampledColumn.is_text, free), key=lambda each: -each.distinct) or free
            )
        fitting = [
            each for each in free if each.most(is_number) and each.plain not in known.POSITIONS
        ]
        fitting.sort(key=lambda each: not known.sounds_like_points(each.heading))
        # Such as Week 1, Week 2 and Week 3, which are added up.
        numbered = [each for each in fitting if each.heading[-1].isdigit()]
        stems = {each.heading.rstrip(digits) for each in numbered}
        if len(numbered) > 1 and len(stems) == 1 and stems != {"column "}:
            fitting.insert(0, self.candidates.joined(numbered))
        return fitting or free


def _rivals(field: str, rivals: list[SampledColumn]) -> Ambiguity:
    *others, last = (f"{c.heading!r} ({quoted(c.values[:1]) or 'empty'})" for c in rivals)
    headings = [each.heading for each in rivals] + [""] * (field not in NEEDED)
    options = [column_option(field, heading) for heading in headings]
    names = f"{', '.join(others)} and {last}"
    return Ambiguity(f"{names} could each hold {field}. Say which: {either(options)}", options)


def _whole_matches(one: SampledColumn, other: SampledColumn) -> Ambiguity:
    """Offers no column, since either would give a table of half the results."""
    return Ambiguity(
        f"{one.heading!r} and {other.heading!r} are the two sides of a match, but a row holds one"
        " side's result. Give each match two rows, each with a name and the points that it won,"
        " under headings such as Date, Player and Points"
    )
