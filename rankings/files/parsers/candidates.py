"""The columns that could hold each field. One is taken; two or more are a question for the user."""

import re
from collections.abc import Collection

from rankings.core import catalog
from rankings.files.parsers import headings as known
from rankings.files.parsers.dates import UNIX_TIME, is_date
from rankings.files.parsers.numbers import is_number
from rankings.files.parsers.records import Unusable
from rankings.files.parsers.samples import SampledColumn, Samples
from seasons.models import Board
from seasons.schedule import PREVIOUS

_CLOCK = re.compile(r"(?:[01]?\d|2[0-3])[:.][0-5]\d.*")


class Candidates:
    """Among the columns that are not yet in `taken`, which the caller fills field by field."""

    def __init__(self, samples: Samples, board: Board) -> None:
        self.all = {
            each: SampledColumn(samples, [each], place) for place, each in enumerate(samples)
        }
        self.taken: dict[str, SampledColumn] = {}
        self._samples = samples
        self._board = board

    def of(self, field: str) -> list[SampledColumn]:
        if field in known.BY_HEADING_ALONE:
            return self.headed(*known.BY_HEADING_ALONE[field])
        return {
            "user_id": self._player,
            "points": self._points,
            "user_name": self._name,
            "at": self._date,
            "time_of_day": self._time_of_day,
            "season": self._season,
        }[field]()

    def free(self) -> list[SampledColumn]:
        taken = {heading for column in self.taken.values() for heading in column.parts}
        return [column for heading, column in self.all.items() if heading not in taken]

    def headed(self, *groups: Collection[str]) -> list[SampledColumn]:
        """The free columns of the first group of headings that has any."""
        free = self.free()
        return next(filter(None, ([c for c in free if c.plain in group] for group in groups)), [])

    def joined(self, columns: list[SampledColumn]) -> SampledColumn:
        return SampledColumn(self._samples, [each.heading for each in columns])

    def full_names(self) -> list[SampledColumn]:
        """A first name joined to its last name, if the file has them apart."""
        firsts, lasts = self.headed(known.FIRST_NAMES, ["name"]), self.headed(known.LAST_NAMES)
        is_pair = len(firsts) == len(lasts) == 1 and firsts[0].is_text() and lasts[0].is_text()
        return [self.joined(firsts + lasts)] if is_pair else []

    def sides(self) -> list[SampledColumn]:
        """The two columns of names, if each row is a whole match."""
        pairs = ([*self.headed(one), *self.headed(other)] for one, other in known.SIDES)
        return next((p for p in pairs if len(p) == 2 and all(map(SampledColumn.is_text, p))), [])

    def numbers(self) -> list[SampledColumn]:
        """The free columns of numbers that could be results: no positions, ages, bibs or ids."""
        others = known.POSITIONS | known.PERSONAL | {""}
        found = (c for c in self.free() if c.plain not in others and c.most(is_number))
        return [each for each in found if not known.ends_in_id(each.heading)]

    def _player(self) -> list[SampledColumn]:
        """Where a board has groups, a column of them is no player's, even if it is not taken."""
        groups = known.GROUPS if self._board.has_groups else ()
        return [each for each in self._any_player() if each.plain not in groups]

    def _any_player(self) -> list[SampledColumn]:
        if ids := self.headed(["userid"], known.PLAYER_IDS):
            return [each for each in ids if each.heading == "user_id"] or ids
        found = self._player_without_id()
        # An id such as steam_id may be the player's, or that of anything else in the row.
        not_players = known.TEAM_IDS.union(*known.BY_HEADING_ALONE["event_id"])
        ids = [c for c in self.free() if known.ends_in_id(c.heading) and c.distinct > 1]
        return found and [c for c in ids if c not in found and c.plain not in not_players] + found

    def _player_without_id(self) -> list[SampledColumn]:
        names = self.full_names() or self.headed(known.NAMES)
        found = self.headed(known.PLAYERS | {"id"})
        if found and (names or found != self.headed(["member"])):
            # Ids are public, and a form's Username is an email address.
            is_private = found[0].has_emails()
            return found + [c for c in names if is_private or _numbers_the_rows(found[0], c)]
        if names:
            # `TeamId,Name` is a table of teams, unless a team has several names in it.
            ids = self.headed(known.TEAM_IDS)
            return ids if ids and ids[0].distinct >= names[0].distinct else names
        texts = [each for each in self.free() if each.is_text()]
        # A team, or "Member", as often describes the player who is named in another column.
        if weak := found or self.headed(known.TEAM_IDS, known.TEAMS):
            return [c for c in texts if c not in weak and _could_be_player(c, weak[0])] + weak
        return texts if len(texts) == 1 and not texts[0].repeats else []

    def _points(self) -> list[SampledColumn]:
        board = self._board
        if {"user_id", "points"} <= self.all.keys():
            return [self.all["points"]]
        points, scores, totals, ratings, times, results = (
            [each for each in self.headed(group) if each.some(_may_be_points)]
            for group in known.POINTS_GROUPS
        )
        # Beside points, a time or a rating is a detail, unless the board is one for those.
        if (points or scores) and board.format != "time":
            times = []
        if points and board.rule != "latest":
            ratings = []
        times = [each for each in times if not each.most(_is_unix_time)]
        found = points + scores + totals + ratings + times or results
        if not found:
            return self.headed(*known.POINTS_GROUPS)
        others = [each for each in self.numbers() if each.plain not in known.FOR_POINTS]
        is_for_times = board.format == "time" or board.order == "low"
        if found == (ratings if board.rule != "latest" else []) + ([] if is_for_times else times):
            return found + others
        # A table builds up to its result, so what follows the points may be the real ones.
        likely = (each for each in others if known.sounds_like_points(each.heading))
        return found + [
            c for c in likely if "total" in c.heading.lower() or c.place > found[0].place
        ]

    def _name(self) -> list[SampledColumn]:
        if exact := [each for each in self.free() if each.heading == "user_name"]:
            return exact
        player = self.taken.get("user_id")
        if player and player.plain in known.TEAMS:
            return self.headed(["teamname"])
        if player and (len(player.parts) > 1 or player.plain in known.NAMES):
            return self.headed(["displayname"])
        found = self.headed(["username"]) or self.full_names()
        found = found or self.headed(known.NAMES, known.PLAYERS)
        if not found and player and player.plain in known.TEAM_IDS | {"id"}:
            return self.headed(["teamname"], known.TEAMS)
        return found

    def _date(self) -> list[SampledColumn]:
        return (
            self.headed(["at"], known.DATES, known.RECORDING_DATES)
            or [each for each in self.headed(["time"]) if each.most(_is_unix_time)]
            or [c for c in self.free() if c.most(is_date) and not known.is_other_date(c.heading)]
        )

    def _time_of_day(self) -> list[SampledColumn]:
        """Beside a date, unless it has values such as 45:10, which make it a finishing time."""
        if "at" not in self.taken or self._board.format == "time":
            return []
        times = self.headed(["time"])
        return [t for t in times if not t.some(lambda c: is_number(c) and not _CLOCK.match(str(c)))]

    def _season(self) -> list[SampledColumn]:
        """Only if it names the board's seasons: a sheet may have others, such as Spring."""
        return [each for each in self.headed(["season"]) if any(map(self._is_season, each.values))]

    def _is_season(self, name: str) -> bool:
        board = self._board
        if name == PREVIOUS or not board.pk:
            return name == PREVIOUS
        return board.period != "none" and bool(catalog.remembered(board.slug).named(name))


def _may_be_points(cell: object) -> bool:
    return is_number(cell) or type(cell) is Unusable


def _is_unix_time(cell: object) -> bool:
    return bool(UNIX_TIME.fullmatch(str(cell)))


def _numbers_the_rows(ids: SampledColumn, names: SampledColumn) -> bool:
    """An `id` that is new on every row, while a fifth of the names come back."""
    return ids.plain == "id" and not ids.repeats and 4 * names.repeats >= names.distinct > 0


def _could_be_player(column: SampledColumn, team: SampledColumn) -> bool:
    """Whether it comes before the team with as many values, or has several for one team."""
    more = column.distinct - team.distinct
    fits = more >= 0 if column.place < team.place else more > 0 < team.repeats
    return fits and not column.plain.startswith("opp")
