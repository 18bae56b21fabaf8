"""Suggests the scores at which to split a board into ranges of equal size."""

from rankings.core.refusals import Refusal
from rankings.index.windows import Page
from rankings.queries.entries import entries_of
from rankings.queries.ranks import RankQuery, read_standings
from seasons.points import Number
from seasons.splits import MOST_PARTITIONS


def even_boundaries(board: str, season: str | None, ranges: int) -> list[Number]:
    """The boundaries; fewer where many players share a score, since a tie cannot be split."""
    if not 2 <= ranges <= MOST_PARTITIONS:
        raise Refusal("invalid", f"must be from 2 to {MOST_PARTITIONS}", "ranges")
    first = read_standings(RankQuery(board, season, [Page(0, 1)]))
    total, rules = first.slices[0].total, first.season.board
    if total < ranges:
        raise Refusal("invalid", f"{first.season} has too few players to divide: {total}")
    # A boundary is the lowest score of the range above it: its last on a `high` board.
    last_of_range = int(rules.order == "high")
    cuts = [Page(total * number // ranges - last_of_range, 1) for number in range(1, ranges)]
    slices = read_standings(RankQuery(board, first.season.slug, cuts)).slices
    return sorted({entry.score for slice_ in slices for entry in entries_of(rules, slice_)})
