"""A football league of clubs from made-up towns."""

import random
from collections.abc import Iterator
from datetime import datetime
from itertools import product

from rankings.scoring.scores import Score

CLUBS = 20
MATCHES_IN_A_ROUND = CLUBS // 2
_TOWNS = ("Pixel Quartz Neon Gecko Turbo Velvet Cobalt", "wick mouth bury ford")
_ENDINGS = ("Albion", "Athletic", "City", "Rovers", "Town", "United", "Wanderers")
_SHOTS = 10


class FootballLeague:
    def __init__(self) -> None:
        self._chance = chance = random.Random(2)
        towns = chance.sample(list(product(*map(str.split, _TOWNS))), CLUBS)
        self._names = [f"{''.join(town)} {chance.choice(_ENDINGS)}" for town in towns]
        # The share of its shots that each club scores.
        self._aims = [chance.uniform(0.07, 0.22) for _ in towns]
        self._fixtures = _round_robin()

    def match(self, at: datetime | None = None) -> list[Score]:
        """Plays the next fixture."""
        home, away = next(self._fixtures)
        goals = [
            sum(self._chance.random() < self._aims[club] for _ in range(_SHOTS))
            for club in (home, away)
        ]
        return [self._score(home, *goals, at=at), self._score(away, *goals[::-1], at=at)]

    def _score(self, club: int, scored: int, conceded: int, *, at: datetime | None) -> Score:
        points = 3 if scored > conceded else int(scored == conceded)
        columns = {"gd": scored - conceded, "goals": scored, "played": 1}
        name = self._names[club]
        return Score(f"club-{club + 1}", points, "league", at=at, user_name=name, columns=columns)


def _round_robin() -> Iterator[tuple[int, int]]:
    """Round after round, in each of which every club plays once."""
    clubs = list(range(CLUBS))
    while True:
        yield from ((clubs[n], clubs[-1 - n]) for n in range(MATCHES_IN_A_ROUND))
        clubs.insert(1, clubs.pop())
