"""The sort keys at chosen positions, which outline a board of any size."""

from collections.abc import Sequence

from rankings import cards
from rankings.index.interface import Page
from rankings.reading import Question, read_standings
from seasons.models import Season


def keys_at(season: Season, positions: Sequence[int], country: str = "") -> dict[int, bytes]:
    """By position, for rising positions. One that is past the end is left out."""
    pages = [Page(position - 1, 1, country) for position in positions]
    runs = read_standings(Question(season.board.slug, season.slug, pages)).runs
    return {run.position: cards.key_of(run.cards[0]) for run in runs if run.cards}
