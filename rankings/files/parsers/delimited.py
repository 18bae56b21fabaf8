"""The records of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from rankings.files.parsers.headings import LINES_ABOVE_HEADER, find_header
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import (
    MOST_COLUMNS,
    Cells,
    ParsedFile,
    Record,
    empty_file,
    fault_at,
    under_header,
)
from rankings.files.parsers.texts import LONGEST_LINE, TextFile, too_long

_SEPARATORS = ",;\t|"
# How a spreadsheet saves CSV that was pasted into its first column.
_ONE_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"\s*')


def read_delimited(file: TextFile, options: FileOptions) -> ParsedFile:
    head = list(islice(file.lines(), LINES_ABOVE_HEADER))
    filled = [line for line in head if line.strip()]
    if not filled:
        raise empty_file()
    is_wrapped = all(map(_ONE_QUOTED_CELL.fullmatch, filled))
    head = [_unwrapped(line) for line in head] if is_wrapped else head
    splits = {separator: _row_from_each_line(head, separator) for separator in _SEPARATORS}
    headers = {each: find_header(rows, options.columns) for each, rows in splits.items()}
    separator = max(headers, key=lambda each: headers[each][:2])
    header = headers[separator]
    if len(header.headings) > MOST_COLUMNS:
        raise fault_at(header.rows.start + 1, f"it has over {MOST_COLUMNS:,} columns")
    header_rows = [splits[separator][index] for index in header.rows]

    def records() -> Iterator[Record]:
        lines: Iterable[str] = islice(file.lines(), header.rows.start, None)
        rows = _rows(map(_unwrapped, lines) if is_wrapped else lines, separator, header.rows.start)
        return under_header(rows, header, header_rows)

    return ParsedFile(
        records, file.share_read, header.rows.start + 1 if header.rows else 0, separator
    )


def _unwrapped(line: str) -> str:
    found = _ONE_QUOTED_CELL.fullmatch(line)
    return found[1].replace('""', '"') if found else line


def _row_from_each_line(head: Sequence[str], separator: str) -> list[Cells]:
    """Each is read afresh, so that a stray quote in a title cannot hide the header."""
    rows: list[Cells] = [[] for _ in head]
    for index, row in enumerate(rows):
        with suppress(csv.Error):
            cells = next(csv.reader(head[index:], delimiter=separator, skipinitialspace=True))
            row += map(str.strip, cells[: MOST_COLUMNS + 1])
    return rows


def _rows(lines: Iterable[str], separator: str, above: int) -> Iterator[tuple[int, Cells]]:
    line, length = above + 1, 0

    def measured() -> Iterator[str]:
        """Quoted line breaks let one row run over any number of lines."""
        nonlocal length
        for text in lines:
            length += len(text)
            if length > 2 * LONGEST_LINE:
                raise too_long(line)
            yield text

    # Strict, or a quote that is never closed would swallow the rows after it.
    reader = csv.reader(measured(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield line, list(map(str.strip, cells))
            line, length = above + reader.line_num + 1, 0
    except csv.Error as error:
        raise fault_at(line, f"its quotes do not pair up ({error})") from None
