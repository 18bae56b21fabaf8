"""Generated players, and the games that they play."""

import random
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from itertools import accumulate, product
from typing import Any, NamedTuple

from msgspec.structs import replace

from leaderboard_site.demo.football import FootballLeague
from rankings.scoring.scores import Score
from seasons.columns import Column
from seasons.leagues import League
from seasons.options import BoardOptions
from seasons.rewards import Reward

PLAYERS = 600
PROBLEMS = 12
_FIRST_WORDS = """Amber Arctic Brisk Cobalt Cosmic Crimson Dizzy Élan Ember Frost Fuzzy Golden Hyper
    Iron Jade Lucky Lunar Misty Neon Nimble Nova Pixel Quiet Rapid Rogue Rusty Salty Shadow Solar
    Static Storm Turbo Über Velvet Wild Zen"""
_SECOND_WORDS = """Badger Bishop Blade Comet Crane Drift Falcon Fox Gambit Gecko Heron Jackal Kite
    Knight Koala Lynx Mantis Moth Orca Otter Panda Pawn Piñata Raven Rook Spark Tiger Viper Wolf"""
_SPELLINGS = ("{0}{1}", "{0}{1}", "{0} {1}", "{2}_{3}", "{2}{3}{4}", "{0}{1}{4}")
# Most players first.
_COUNTRIES = "US DE BR JP GB FR KR IN PL SE CA ES MX AU NL TR IT UA AR NO FI PH ZA NG NZ"

_CLAN_WORDS = ("Ash Dawn Night Tide Thorn Cinder", "Guard Legion Riders Pact")
# By id.
CLANS = {
    "-".join(words).lower(): " ".join(words) for words in product(*map(str.split, _CLAN_WORDS))
}

_RATED = {"blitz": "Blitz chess", "rapid": "Rapid chess"}
# Each with the time of a perfect lap, in seconds.
_TRACKS = {
    "harbour": ("Harbour Circuit", 82),
    "alpine": ("Alpine Pass", 127),
    "dunes": ("Dune Sprint", 47),
}
_LAPS: dict[str, Any] = {"rule": "best", "order": "low", "ties": "earliest", "period": "weekly"}
BOARDS = {
    "main": BoardOptions(name="Monthly wins"),
    **{slug: BoardOptions(name=name, rule="latest") for slug, name in _RATED.items()},
    **{
        slug: BoardOptions(name=name, decimals=3, format="time", **_LAPS)
        for slug, (name, _) in _TRACKS.items()
    },
    "league": BoardOptions(
        name="Football league",
        period="quarterly",
        columns=(Column("gd", "GD"), Column("goals", "Goals"), Column("played", "Played", "none")),
    ),
    "contest": BoardOptions(
        name="Programming contest",
        period="weekly",
        columns=(Column("penalty", "Penalty", "low", format="time"),),
    ),
    "arena": BoardOptions(
        name="Arena league",
        period="manual",
        league=League(("bronze", "silver", "gold", "diamond"), size=20, promote=5, relegate=4),
        rewards=(
            Reward("champion", top=1),
            Reward("medal", top=3),
            Reward("chest", top_percent=40),
        ),
    ),
    "raids": BoardOptions(name="Clan raids", period="weekly", grouped=True),
    "clans": BoardOptions(name="Clans", teams_of="raids", rewards=(Reward("banner", top=3),)),
}


class _Player(NamedTuple):
    user_id: str
    name: str
    country: str
    # In standard deviations above the average player.
    skill: float


class World:
    """Each method plays one game, and returns its scores. No time means now."""

    def __init__(self) -> None:
        self._chance = random.Random(2)
        handles = list(product(_FIRST_WORDS.split(), _SECOND_WORDS.split()))
        words = self._chance.sample(handles, PLAYERS)
        self._players = [self._player(number, *each) for number, each in enumerate(words, 1)]
        # Good players play more, so the top of a board is also where it moves.
        self._keenness = list(accumulate(2.2 ** min(player.skill, 1.8) for player in self._players))
        self._ratings: dict[tuple[str, str], int] = {}
        self._games: Counter[tuple[str, str]] = Counter()
        self._solved: Counter[tuple[str, str]] = Counter()
        self._clans = {each.user_id: self._chance.choice(list(CLANS)) for each in self._players}
        self.match = FootballLeague().match

    def _player(self, number: int, first: str, second: str) -> _Player:
        chance, countries = self._chance, _COUNTRIES.split()
        parts = first, second, first.lower(), second.lower(), chance.randint(2, 99)
        (country,) = chance.choices(countries, [1 / (n + 3) for n in range(len(countries))])
        name = chance.choice(_SPELLINGS).format(*parts)
        return _Player(f"player-{number}", name, country, chance.gauss())

    def _anyone(self) -> _Player:
        return self._chance.choices(self._players, cum_weights=self._keenness)[0]

    def wins(self, at: datetime | None = None, most: int = 1) -> list[Score]:
        return [_score(self._anyone(), "main", self._chance.randint(1, most), at)]

    def chess(self, at: datetime | None = None) -> list[Score]:
        board = self._chance.choice(list(_RATED))
        white, black = self._anyone(), self._anyone()
        if white is black:
            return []
        lead = self._rating(board, white) - self._rating(board, black)
        white_wins = self._chance.random() < _expected(250 * (white.skill - black.skill))
        stake = round(32 * (white_wins - _expected(lead)))
        return [self._rate(board, white, stake, at), self._rate(board, black, -stake, at)]

    def _rating(self, board: str, player: _Player) -> int:
        first = round(1500 + 250 * player.skill + self._chance.gauss(0, 90))
        return self._ratings.setdefault((board, player.user_id), first)

    def _rate(self, board: str, player: _Player, change: int, at: datetime | None) -> Score:
        key = board, player.user_id
        self._ratings[key] += change
        self._games[key] += 1
        return _score(player, board, self._ratings[key], at, self._games[key])

    def lap(self, at: datetime | None = None) -> list[Score]:
        board, player = self._chance.choice(list(_TRACKS)), self._anyone()
        slower = 1.09 - 0.018 * player.skill + abs(self._chance.gauss(0, 0.03))
        return [_score(player, board, Decimal(f"{_TRACKS[board][1] * slower:.3f}"), at)]

    def attempt(self, at: datetime | None = None) -> list[Score]:
        """A try at the player's next problem of the week, each of which is harder than the last."""
        player, chance = self._anyone(), self._chance
        key = f"{at or datetime.now(UTC):%G-%V}", player.user_id
        solved = self._solved[key]
        if solved == PROBLEMS or chance.random() > _expected(
            200 * (player.skill + 2) - 80 * solved
        ):
            return []
        self._solved[key] += 1
        # The time that it took, and 20 minutes for each wrong answer.
        seconds = chance.randint(120, 600) * (solved + 1) + 1200 * chance.choice((0, 0, 0, 1, 2))
        return [replace(_score(player, "contest", 1, at), columns={"penalty": seconds})]

    def duel(self, at: datetime | None = None) -> list[Score]:
        player = self._anyone()
        return [_score(player, "arena", self._haul(player), at)]

    def raid(self, at: datetime | None = None) -> list[Score]:
        player = self._anyone()
        score = _score(player, "raids", 5 * self._haul(player), at)
        return [replace(score, group=self._clans[player.user_id])]

    def _haul(self, player: _Player) -> int:
        return max(1, round(self._chance.gauss(25 + 6 * player.skill, 8)))


def _expected(lead: float) -> float:
    """Elo's chance of a win."""
    return 1 / (1 + 10 ** (-lead / 400))


def _score(
    player: _Player, board: str, points: object, at: datetime | None, version: int | None = None
) -> Score:
    return Score(player.user_id, points, board, None, at, version, player.name, player.country)
