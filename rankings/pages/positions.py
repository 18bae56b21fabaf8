"""The sort keys at chosen positions, which stand for a board of any size."""

from collections.abc import Sequence

from rankings.core import sort_keys
from rankings.index.windows import Page
from rankings.queries.ranks import RankQuery, read_standings
from seasons.models import Season


def keys_at(season: Season, positions: Sequence[int], country: str = "") -> dict[int, bytes]:
    """By position, for rising positions. One that is past the end is left out."""
    pages = [Page(position - 1, 1, country) for position in positions]
    slices = read_standings(RankQuery(season.board.slug, season.slug, pages)).slices
    return {
        slice_.position: sort_keys.key_of(slice_.members[0]) for slice_ in slices if slice_.members
    }
