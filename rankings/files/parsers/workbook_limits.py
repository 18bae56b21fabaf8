"""Refuses a workbook that would take far more time or memory than its size suggests.

openpyxl builds each row whole, keeps all that is not a row, and fills in missing rows and cells
one by one. So the parts are measured first, by a parser that keeps nothing.
"""

from contextlib import suppress
from string import digits
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

from rankings.core.refusals import Refusal
from rankings.files.parsers.records import MOST_COLUMNS

_MIB = 1024**2
LARGEST_UNPACKED = 1024 * _MIB
# The texts of all sheets are one part, which has to be held in memory.
LARGEST_SHARED_TEXT = 128 * _MIB
# Real sheets shrink to a tenth or a twentieth.
HIGHEST_COMPRESSION = 100
MOST_PARTS = 10_000
MOST_SHEETS = 500
# As many as Excel has.
MOST_ROWS = 1_048_576
# With the empty ones to the left of a row's last.
MOST_CELLS = 50_000_000
MOST_SHARED_TEXTS = 2 * MOST_ROWS
# Held at once: the tags in one row or shared text, and those outside any.
_MOST_TAGS_IN_A_ROW = 8 * MOST_COLUMNS
_MOST_OTHER_TAGS = 1_000_000


def check_limits(archive: ZipFile, file_size: int) -> None:
    """Raises a Refusal for a workbook that is past a limit."""
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    texts = sum(part.file_size for part in parts if "worksheets/" not in part.filename)
    _at_most(len(parts), MOST_PARTS, "parts")
    _at_most(texts, LARGEST_SHARED_TEXT, "bytes of shared text")
    largest = min(max(HIGHEST_COMPRESSION * file_size, 4 * _MIB), LARGEST_UNPACKED)
    _at_most(unpacked, largest, "bytes when unpacked")
    meter = _Meter()
    for part in parts:
        # Pictures are not XML. Where a sheet is damaged, openpyxl stops at the same place.
        with archive.open(part) as content, suppress(expat.ExpatError):
            meter.measure(content)


def _at_most(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        reason = f"This workbook is over the limit of {limit:,} {what}. Save the sheet as CSV."
        raise Refusal("too_large", reason)


class _Meter:
    def __init__(self) -> None:
        self._cells = self._shared_texts = self._sheets = 0

    def measure(self, content: IO[bytes]) -> None:
        self._rows = self._other_tags = self._tags = self._row_began_at = 0
        self._is_in_row = False
        self._last_cell = ""
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = lambda *_: _at_most(1, 0, "DOCTYPE declarations")
        while chunk := content.read(_MIB):
            before = self._tags
            parser.Parse(chunk)
            if len(chunk) == _MIB and self._tags == before:
                _at_most(_MIB + 1, _MIB, "bytes in one text")
            self._check_open_row()
            _at_most(self._other_tags, _MOST_OTHER_TAGS, "tags outside its rows")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tags += 1
        if self._is_in_row:
            self._last_cell = attributes.get("r", self._last_cell)
            return
        name = tag.rpartition(":")[2]
        if name == "row":
            self._rows += 1
            _at_most(max(self._rows, float(attributes.get("r", 0))), MOST_ROWS, "rows")
        elif name == "si":
            self._shared_texts += 1
            _at_most(self._shared_texts, MOST_SHARED_TEXTS, "different texts")
        else:
            self._other_tags += 1
            self._sheets += name == "sheet"
            _at_most(self._sheets, MOST_SHEETS, "sheets")
            return
        self._is_in_row, self._row_tag, self._row_began_at = True, tag, self._tags

    def _end(self, tag: str) -> None:
        if self._is_in_row and tag == self._row_tag:
            self._check_open_row()
            width = 0
            for letter in self._last_cell.rstrip(digits).upper()[:4]:
                width = 26 * width + ord(letter) - ord("@")
            _at_most(width, MOST_COLUMNS, "columns")
            self._cells += max(width, 0)
            _at_most(self._cells, MOST_CELLS, "cells")
            self._is_in_row, self._last_cell = False, ""

    def _check_open_row(self) -> None:
        if self._is_in_row:
            _at_most(self._tags - self._row_began_at, _MOST_TAGS_IN_A_ROW, "tags in one row")
