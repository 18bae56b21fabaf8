"""The columns that could hold each field. One is taken; two or more are a question for the user."""

import re
from collections.abc import Collection, Mapping, Sequence

from rankings.files.parsers import headings as known
from rankings.files.parsers.dates import UNIX_TIME, is_date
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.samples import Choice, Samples
from seasons.models import Board

# These fields go by their headings alone, and take the first group of which the file has one.
_GROUPS: dict[str, Sequence[Collection[str]]] = {
    "event_id": (["eventid"], ["matchid", "gameid", "raceid"]),
    "board": (["board", "leaderboard"],),
    "version": (["version"],),
    "country": (["country"], ["countrycode"], ["nation", "nationality"], ["nat", "noc", "fed"]),
    "avatar_url": (["avatarurl"], ["avatar"]),
    "metadata": (["metadata"],),
    "correction": (["correction"],),
}
# Dates of the player, not of the result. Under K/D/A are three numbers that are no date at all.
_NOT_OF_THE_RESULT = re.compile(r"birth|born|\bd\W?o\W?b\b|joined|since|regist|expir|^\w/\w/\w$")
_CLOCK = re.compile(r"(?:[01]?\d|2[0-3])[:.][0-5]\d.*")
_START_NUMBERS = "bib", "bibno", "bibnumber"


class Candidates:
    """Among the columns that are not yet in `taken`, which the caller fills as it goes."""

    def __init__(self, samples: Samples, taken: Mapping[str, Choice], board: Board) -> None:
        self._samples = samples
        self._taken = taken
        self._board = board

    def of(self, field: str) -> list[Choice]:
        if field in _GROUPS:
            return self.headed(*_GROUPS[field])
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

    def telling_people_apart(self) -> list[Choice]:
        """Under one id, two different values in such a column would be two people."""
        player, name = self._taken["user_id"], self._taken.get("user_name", ())
        if self._samples.is_headed(player, known.PLAYER_IDS | known.TEAMS | {"userid"}):
            return []
        if len(name) == 1:
            return [name]
        groups = _START_NUMBERS, ["age"], known.TEAM_IDS, known.TEAMS
        return [each for group in groups for each in self.headed(group)]

    def _player(self) -> list[Choice]:
        samples = self._samples
        if ids := self.headed(["userid"], known.PLAYER_IDS):
            return [("user_id",)] if ("user_id",) in ids else ids
        names = self.full_names() or self.headed(known.NAMES)
        if found := self.headed(known.PLAYERS | {"id"}):
            return found + [each for each in names if self._numbers_the_rows(found[0], each)]
        teams = self.headed(known.TEAM_IDS, known.TEAMS)
        if names:
            # `TeamId,Name` is a table of teams, unless a team has several names in it.
            ids = self.headed(known.TEAM_IDS)
            return ids if ids and samples.distinct(ids[0]) >= samples.distinct(names[0]) else names
        texts = list(filter(samples.is_text, self.free()))
        if teams:
            return [each for each in texts if self._could_name_members(each, teams[0])] + teams
        return texts if len(texts) == 1 and not samples.repeats(texts[0]) else []

    def _numbers_the_rows(self, ids: Choice, names: Choice) -> bool:
        """An `id` that is new on every row, while a fifth of the names come back."""
        samples = self._samples
        is_new_on_each = samples.is_headed(ids, ["id"]) and not samples.repeats(ids)
        return is_new_on_each and 4 * samples.repeats(names) >= samples.distinct(names) > 0

    def _could_name_members(self, column: Choice, team: Choice) -> bool:
        samples = self._samples
        is_finer = samples.repeats(team) and samples.distinct(column) > samples.distinct(team)
        return bool(is_finer) and not samples.plain[column[0]].startswith("opp")

    def _points(self) -> list[Choice]:
        if {"user_id", "points"} <= self._samples.cells.keys():
            return [("points",)]
        points, scores, totals, ratings, times, results = (
            [each for each in self.headed(group) if self._samples.some(each, is_number)]
            for group in known.POINTS_GROUPS
        )
        # Beside points, a time or a rating is a detail, unless the board is one for those.
        if (points or scores) and self._board.format != "time":
            times = []
        if points and self._board.rule != "latest":
            ratings = []
        times = [each for each in times if not self._has_unix_times(each)]
        found = points + scores + totals + ratings + times
        return found or results or self.headed(*known.POINTS_GROUPS)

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
        return (
            self.headed(["at"], known.DATES, known.RECORDING_DATES)
            or list(filter(self._has_unix_times, self.headed(["time"])))
            or [
                each
                for each in self.free()
                if self._samples.most(each, is_date)
                and not _NOT_OF_THE_RESULT.search(each[0].casefold().replace("_", " "))
            ]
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
