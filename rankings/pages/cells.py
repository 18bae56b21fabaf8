"""A board's columns in a table, each marked with how wide the table must be to show it.

The stylesheet folds a column away in a narrower table, so that the name keeps its room. Those that
are only shown go first, and then those that rank, from the last.
"""

from functools import lru_cache
from html import escape
from itertools import repeat
from math import ceil

from django.utils.safestring import SafeString

from rankings.core import sort_keys
from rankings.index.windows import Slice
from rankings.pages.fragments import fragment_format
from rankings.pages.wording import count_text, score_text
from seasons.columns import Columns
from seasons.models import Board

# Widths in rem. The stylesheet has a class `needs-N` for each step from the least to the most.
_LEAST, _STEP, _MOST = 18, 2, 60
_NAME, _REPLAY, _CHARACTER, _PADDING = 7.5, 1.5, 0.56, 0.75
# A table wider than a phone's has larger type and avatars too.
_PHONE, _AVATAR = 30, 4

# Polls ask for the same few values again and again.
_cell_text = lru_cache(16_384)(score_text)


class Cells:
    """The headings and the cells of a slice's columns."""

    def __init__(self, board: Board, slice_: Slice) -> None:
        members = slice_.members
        self.scaled = list(sort_keys.columns_of_all(board, members))
        by_column = zip(board.columns, zip(*self.scaled, strict=True), strict=False)
        texts = [list(map(_cell_text, repeat(column), values)) for column, values in by_column]
        # The longest score is at one end or the other.
        ends = [
            score_text(board, sort_keys.score_of(board, m)) for m in (*members[:1], *members[-1:])
        ]
        last_rank = f"={count_text(slice_.position + len(members))}"
        taken = _width("Rank", last_rank) + _width("Score", *ends) + _REPLAY * board.public_metadata
        longest = tuple([max(map(len, each)) for each in texts])
        self.headings, row_format = _layout(board.columns, taken, longest)
        self.rows = [row_format.format(*row) for row in zip(*texts, strict=True)]


@lru_cache(1024)
def _layout(columns: Columns, taken: float, longest: tuple[int, ...]) -> tuple[SafeString, str]:
    """The headings, and a format for a row's cells, given the length of each column's values."""
    width, needs = taken + _NAME, {}
    for column, length in sorted(
        zip(columns, longest, strict=False), key=lambda pair: not pair[0].ranks
    ):
        width += _width(*column.heading.split(), "0" * length)
        steps = ceil((width + _AVATAR * (width > _PHONE)) / _STEP)
        needs[column] = min(max(steps * _STEP, _LEAST), _MOST)
    heading, cell = fragment_format("heading"), fragment_format("cell")
    # A site's own template may have braces.
    cell = cell.replace("{", "{{").replace("}", "}}")
    headings = cells = ""
    for number, column in enumerate(columns if needs else ()):
        headings += heading % {"needs": needs[column], "text": escape(column.heading)}
        cells += cell % {"needs": needs[column], "text": f"{{{number}}}"}
    return SafeString(headings), cells


def _width(*texts: str) -> float:
    return max(map(len, texts)) * _CHARACTER + _PADDING
