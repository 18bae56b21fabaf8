"""A board's columns in a table, each marked with how wide the table must be to show it.

The stylesheet folds a column away in a narrower table, so that the name keeps its room. Those that
are only shown go first, and then those that rank, from the last.
"""

from collections.abc import Sequence
from html import escape
from math import ceil

from django.utils.safestring import SafeString

from rankings.core import sort_keys
from rankings.index.windows import Slice
from rankings.pages.fragments import fragment_format
from rankings.pages.wording import column_texts, count_text, score_text
from seasons.models import Board

# Widths in rem. The stylesheet has a class `needs-N` for each step from the least to the most.
_LEAST, _STEP, _MOST = 18, 2, 60
_NAME, _REPLAY, _CHARACTER, _PADDING = 7.5, 1.5, 0.56, 0.75
# A table wider than a phone's has larger type and avatars too.
_PHONE, _AVATAR = 30, 4


class Cells:
    """The headings and the cells of a slice's columns."""

    def __init__(self, board: Board, slice_: Slice) -> None:
        self._columns, members = board.columns, slice_.members
        self.scaled = list(sort_keys.columns_of_all(board, members))
        self._texts = [column_texts(board, row) for row in self.scaled]
        scores = [score_text(board, sort_keys.score_of(board, each)) for each in members]
        last_rank = f"={count_text(slice_.position + len(members))}"
        width = _width(["Rank", last_rank]) + _NAME + _width(["Score", *scores])
        width += _REPLAY * board.public_metadata
        self._needs = [0] * len(board.columns)
        for number, column in sorted(enumerate(board.columns), key=lambda pair: not pair[1].ranks):
            width += _width([*column.heading.split(), *(row[number] for row in self._texts)])
            steps = ceil((width + _AVATAR * (width > _PHONE)) / _STEP)
            self._needs[number] = min(max(steps * _STEP, _LEAST), _MOST)

    def headings(self) -> SafeString:
        return self._html("heading", [escape(column.heading) for column in self._columns])

    def row(self, place: int) -> SafeString:
        return self._html("cell", self._texts[place])

    def _html(self, template: str, texts: Sequence[str]) -> SafeString:
        shape, cells = fragment_format(template), zip(self._needs, texts, strict=True)
        return SafeString("".join([shape % {"needs": n, "text": text} for n, text in cells]))


def _width(texts: Sequence[str]) -> float:
    return max(map(len, texts), default=0) * _CHARACTER + _PADDING
