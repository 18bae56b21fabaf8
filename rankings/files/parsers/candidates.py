"""The columns that could hold each field. One is taken; two or more are a question for the user."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from rankings.files.parsers import headings as known
from rankings.files.parsers.dates import UNIX_TIME, is_date
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.records import Unusable
from rankings.files.parsers.samples import Choice, Samples
from seasons.models import Board

_CLOCK = re.compile(r"(?:[01]?\d|2[0-3])[:.][0-5]\d.*")
_MOST_TELLING_APART = 10


def _may_be_points(cell: object) -> bool:
    return is_number(cell) or type(cell) is Unusable


class Candidates:
    """Among the columns that are not yet in `taken`, which the caller fills as it goes."""

    def __init__(self, samples: Samples, taken: Mapping[str, Choice], board: Board) -> None:
        self._samples = samples
        self._taken = taken
        self._board = board

    def of(self, field: str) -> list[Choice]:
        if field in known.BY_HEADING_ALONE:
            return self.headed(*known.BY_HEADING_ALONE[field])
        return {
            "user_id": self._player,
            "points": self._points,
            "user_name": self._name,
            "at": self._date,
            "time_of_day": self._time_of_day,
        }[field]()

    def free(self) -> list[Choice]:
        taken = {heading for choice in self._taken.values() for heading in choice}
        return [(heading,) for heading in self._samples.cells if heading not in taken]

    def headed(self, *groups: Collection[str]) -> list[Choice]:
        """The free columns of the first group that has any."""
        free = self.free()
        for group in groups:
            if found := [each for each in free if self._samples.is_headed(each, group)]:
                return found
        return []

    def full_names(self) -> list[Choice]:
        """A first name joined to its last name, if the file has them apart."""
        firsts, lasts = self.headed(known.FIRST_NAMES, ["name"]), self.headed(known.LAST_NAMES)
        is_pair = len(firsts) == len(lasts) == 1 and all(map(self._samples.is_text, firsts + lasts))
        return [firsts[0] + lasts[0]] if is_pair else []

    def numbers(self) -> list[Choice]:
        """The free columns of numbers that could be results: no positions, ages, bibs or ids."""
        samples, others = self._samples, known.POSITIONS | known.PERSONAL | {""}
        found = (each for each in self.free() if samples.most(each, is_number))
        return [c for c in found if not samples.is_headed(c, others) and not known.ends_in_id(c[0])]

    def lasting_identity(self) -> list[Choice]:
        """The column that differs between two people with one id even on different days."""
        if len(name := self._taken.get("user_name", ())) == 1:
            return [name]
        return [c for c in self.free() if self._samples.most(c, lambda cell: "@" in str(cell)[1:])]

    def personal_details(self) -> list[Choice]:
        """The columns that differ between two people with one name in the same event."""
        samples = self._samples
        found = self.headed(known.PERSONAL) + [c for c in [self._taken.get("country")] if c]
        rows_by_name = Counter(samples.values(self._taken["user_id"])).values()
        if 2 * sum(rows > 1 for rows in rows_by_name) <= len(rows_by_name):
            # The table has one row for each person, so any difference is a sign of two.
            found += [c for c in self.free() if samples.is_text(c) and not known.ends_in_id(c[0])]
            found += self.headed(known.POSITIONS)
        return list(dict.fromkeys(found))[:_MOST_TELLING_APART]

    def _player(self) -> list[Choice]:
        if ids := self.headed(["userid"], known.PLAYER_IDS):
            return [("user_id",)] if ("user_id",) in ids else ids
        found = self._player_without_id()
        # An id such as steam_id may be the player's, or that of anything else in the row.
        not_players = known.TEAM_IDS.union(*known.BY_HEADING_ALONE["event_id"])
        ids = [c for c in self.free() if known.ends_in_id(c[0]) and self._samples.distinct(c) > 1]
        rivals = [c for c in ids if c not in found and not self._samples.is_headed(c, not_players)]
        return rivals + found if found else []

    def _player_without_id(self) -> list[Choice]:
        samples = self._samples
        names = self.full_names() or self.headed(known.NAMES)
        found = self.headed(known.PLAYERS | {"id"})
        if found and (names or found != self.headed(["member"])):
            return found + [each for each in names if self._numbers_the_rows(found[0], each)]
        if names:
            # `TeamId,Name` is a table of teams, unless a team has several names in it.
            ids = self.headed(known.TEAM_IDS)
            return ids if ids and samples.distinct(ids[0]) >= samples.distinct(names[0]) else names
        texts = list(filter(samples.is_text, self.free()))
        # A team, or "Member", as often describes the player who is named in another column.
        if weak := found or self.headed(known.TEAM_IDS, known.TEAMS):
            return [c for c in texts if c not in weak and self._could_be_player(c, weak[0])] + weak
        return texts if len(texts) == 1 and not samples.repeats(texts[0]) else []

    def _numbers_the_rows(self, ids: Choice, names: Choice) -> bool:
        """An `id` that is new on every row, while a fifth of the names come back."""
        samples = self._samples
        is_new_on_each = samples.is_headed(ids, ["id"]) and not samples.repeats(ids)
        return is_new_on_each and 4 * samples.repeats(names) >= samples.distinct(names) > 0

    def _could_be_player(self, column: Choice, team: Choice) -> bool:
        """Whether it comes before the team with as many values, or has several for one team."""
        samples = self._samples
        more = samples.distinct(column) - samples.distinct(team)
        fits = more >= 0 if samples.is_before(column, team) else more > 0 < samples.repeats(team)
        return fits and not samples.plain[column[0]].startswith("opp")

    def _points(self) -> list[Choice]:
        board = self._board
        if {"user_id", "points"} <= self._samples.cells.keys():
            return [("points",)]
        points, scores, totals, ratings, times, results = (
            [each for each in self.headed(group) if self._samples.some(each, _may_be_points)]
            for group in known.POINTS_GROUPS
        )
        # Beside points, a time or a rating is a detail, unless the board is one for those.
        if (points or scores) and board.format != "time":
            times = []
        if points and board.rule != "latest":
            ratings = []
        times = [each for each in times if not self._has_unix_times(each)]
        found = points + scores + totals + ratings + times or results
        if not found:
            return self.headed(*known.POINTS_GROUPS)
        others = [c for c in self.numbers() if not self._samples.is_headed(c, known.FOR_POINTS)]
        is_for_times = board.format == "time" or board.order == "low"
        if found == (ratings if board.rule != "latest" else []) + ([] if is_for_times else times):
            return found + others
        # A table builds up to its result, so what follows the points may be the real ones.
        return found + [
            each
            for each in others
            if known.sounds_like_points(each[0])
            and ("total" in each[0].lower() or self._samples.is_before(found[0], each))
        ]

    def _name(self) -> list[Choice]:
        samples, player = self._samples, self._taken.get("user_id", ())
        if ("user_name",) in self.free():
            return [("user_name",)]
        if samples.is_headed(player, known.TEAMS):
            return self.headed(["teamname"])
        if len(player) > 1 or samples.is_headed(player, known.NAMES):
            return self.headed(["displayname"])
        found = self.headed(["username"]) or self.full_names()
        found = found or self.headed(known.NAMES, known.PLAYERS)
        if not found and samples.is_headed(player, known.TEAM_IDS | {"id"}):
            return self.headed(["teamname"], known.TEAMS)
        return found

    def _date(self) -> list[Choice]:
        dates = (c for c in self.free() if self._samples.most(c, is_date))
        return (
            self.headed(["at"], known.DATES, known.RECORDING_DATES)
            or list(filter(self._has_unix_times, self.headed(["time"])))
            or [each for each in dates if not known.is_no_result_date(each[0])]
        )

    def _has_unix_times(self, column: Choice) -> bool:
        return self._samples.most(column, lambda cell: UNIX_TIME.fullmatch(str(cell)))

    def _time_of_day(self) -> list[Choice]:
        """Beside a date, unless it has values such as 45:10, which make it a finishing time."""
        if "at" not in self._taken or self._board.format == "time":
            return []
        return [
            each
            for each in self.headed(["time"])
            if not self._samples.some(each, lambda c: is_number(c) and not _CLOCK.fullmatch(str(c)))
        ]
