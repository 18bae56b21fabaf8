"""Reads a board at chosen positions, which stand for a board of any size."""

from collections.abc import Iterable

from rankings.core import sort_keys
from rankings.core.refusals import Refusal
from rankings.core.visibility import STAFF
from rankings.index.windows import Page
from rankings.queries.entries import shown_score
from rankings.queries.ranks import RankQuery, read_standings
from seasons.models import Season
from seasons.points import Number
from seasons.splits import MOST_PARTITIONS


def keys_at(
    season: Season, positions: Iterable[int], country: str = "", group: str = ""
) -> dict[int, bytes]:
    """The sort key at each position. A position that is past the end is left out."""
    pages = [Page(position - 1, 1, country) for position in positions]
    slices = read_standings(RankQuery(season.board.slug, season.slug, pages, group, STAFF)).slices
    return {each.position: sort_keys.key_of(each.members[0]) for each in slices if each.members}


def even_boundaries(board: str, season: str | None, ranges: int) -> list[Number]:
    """The scores that split a board into equal ranges, or fewer if many players are tied."""
    if not 2 <= ranges <= MOST_PARTITIONS:
        raise Refusal("invalid", f"must be from 2 to {MOST_PARTITIONS}", "ranges")
    first = read_standings(RankQuery(board, season, [Page(0, 1)], viewer=STAFF))
    total, rules = first.slices[0].total, first.season.board
    if total < ranges:
        raise Refusal("invalid", f"{first.season} has too few players to divide: {total}")
    # A boundary is the lowest score of the range above it: its last on a `high` board.
    shift = 0 if rules.order == "high" else 1
    keys = keys_at(first.season, (total * n // ranges + shift for n in range(1, ranges)))
    return sorted({shown_score(rules, key) for key in keys.values()})
