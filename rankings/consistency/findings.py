"""What a check has found. Each part has its own, and they add up."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from players.models import Player
from rankings.core import catalog
from rankings.index.store import Updates
from rankings.scoring.erasures import erasure_times
from seasons.models import Season

_EXAMPLES_KEPT = 20


class Difference(NamedTuple):
    season: str
    what: str
    user_id: str = ""

    def __str__(self) -> str:
        player = f", player {self.user_id!r}" if self.user_id else ""
        return f"{self.season}{player}: {self.what}"


class Findings(Struct):
    standings_checked: int = 0
    # Many parts may see the same fault of a whole season, which counts once.
    of_seasons: set[Difference] = set()
    of_players: int = 0
    player_examples: list[Difference] = []
    # The ids of the seasons that the rank store should rebuild.
    wrong_in_store: set[int] = set()
    # By live season's id and then by country, the ranked standings that the store was given.
    ranked: dict[int, dict[str, int]] = {}

    @property
    def differences(self) -> int:
        return len(self.of_seasons) + self.of_players

    @property
    def examples(self) -> list[Difference]:
        return [*sorted(self.of_seasons), *self.player_examples][:_EXAMPLES_KEPT]

    def note(self, season: Season, what: str, user_id: str) -> None:
        if catalog.current_season(season):
            found = Difference(str(season), what, user_id)
            self.add(
                Findings(of_players=1, player_examples=[found])
                if user_id
                else Findings(of_seasons={found})
            )

    def note_in_store(self, season: Season, what: str, user_id: str) -> None:
        self.wrong_in_store.add(season.pk)
        self.note(season, what, user_id)

    def drop_erased_examples(self) -> None:
        """Comes before they are stored or told, as no erasure reaches memory. They still count."""
        if user_ids := {each.user_id for each in self.player_examples}:
            stored = Player.objects.filter(pk__in=user_ids).values_list("pk", flat=True)
            gone = erasure_times(user_ids).keys() - set(stored)
            self.player_examples = [e for e in self.player_examples if e.user_id not in gone]

    def count_ranked(self, chunk: Updates) -> None:
        for season, updates in chunk.items():
            if not season.archived:
                self._count(season.pk, Counter(each.country for each in updates if each.member))

    def add(self, other: "Findings") -> None:
        self.standings_checked += other.standings_checked
        self.of_seasons |= other.of_seasons
        self.of_players += other.of_players
        self.player_examples = [*self.player_examples, *other.player_examples][:_EXAMPLES_KEPT]
        self.wrong_in_store |= other.wrong_in_store
        for season_id, by_country in other.ranked.items():
            self._count(season_id, by_country)

    def _count(self, season_id: int, by_country: Mapping[str, int]) -> None:
        ranked = self.ranked.setdefault(season_id, {})
        for country, players in by_country.items():
            ranked[country] = ranked.get(country, 0) + players
