"""The records of an xlsx workbook, with each cell as text, a number or a date."""

import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from rankings.core.refusals import Refusal
from rankings.files.parsers.headings import LINES_ABOVE_HEADER, find_header
from rankings.files.parsers.options import FileOptions
from rankings.files.parsers.records import (
    Cells,
    ParsedFile,
    Record,
    Unusable,
    choose_sheet,
    empty_file,
    under_header,
)
from rankings.files.parsers.workbook_limits import check_limits

# All that a spreadsheet keeps of a number; any more are the noise of binary fractions.
SIGNIFICANT_DIGITS = 15
_FIXED_DECIMALS = re.compile(r"[#,]*0(?:\.(0{1,9}))?")
_UNSAVED_FORMULA = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_ONLY_ZEROS = re.compile("00+")


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise Refusal("invalid", "This is an xls file, or has a password. Save it as xlsx or CSV.")
    return start == b"PK\x03\x04"


@contextmanager
def _as_xlsx() -> Iterator[None]:
    """openpyxl has no error of its own for a damaged file, and raises a dozen kinds."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        reason = f"This cannot be read as xlsx ({error}). Save it again as xlsx or CSV."
        raise Refusal("invalid", reason) from None


@contextmanager
def open_workbook(path: Path, options: FileOptions) -> Iterator[ParsedFile]:
    # Here, since loading it would add a fifth of a second to every other import.
    from openpyxl import load_workbook

    # It warns of styles and extensions that it would lose on saving, which we never do.
    warnings.filterwarnings("ignore", module="openpyxl")
    size = path.stat().st_size
    with path.open("rb") as file:
        with _as_xlsx():
            check_limits(archive := ZipFile(file), size)
            has_results = not _has_unsaved_formulas(archive)
            workbook = load_workbook(file, read_only=True, data_only=has_results, keep_links=False)
        with closing(workbook):
            sheet = _sheet_of_scores(workbook.worksheets, options)
            head = _head(sheet)
            if not any(map(any, head)):
                raise empty_file()
            header = find_header(head, options.columns)

            def records() -> Iterator[Record]:
                rows = islice(_rows(sheet), header.rows.start, None)
                return under_header(rows, header, [head[index] for index in header.rows])

            header_line = header.rows.start + 1 if header.rows else 0
            yield ParsedFile(records, lambda _: file.tell() / size, header_line)


def _has_unsaved_formulas(archive: ZipFile) -> bool:
    """A program may write formulas without working them out. Their cells would pass for empty."""
    for part in archive.namelist():
        with archive.open(part) as content:
            if "worksheets/" in part and _UNSAVED_FORMULA.search(content.read(1024**2)):
                return True
    return False


def _sheet_of_scores(sheets: list[Any], options: FileOptions) -> Any:
    def likelihood(sheet: Any) -> int:
        head = _head(sheet) if sheet.sheet_state == "visible" else []
        return find_header(head, options.columns).fields_named if any(map(any, head)) else -1

    return choose_sheet({sheet.title: sheet for sheet in sheets}, likelihood, options.sheet)


def _head(sheet: Any) -> list[Cells]:
    return [cells for _, cells in islice(_rows(sheet), LINES_ABOVE_HEADER)]


def _rows(sheet: Any) -> Iterator[tuple[int, Cells]]:
    # Some programs state a sheet's size wrongly, and the rows beyond it would be lost.
    sheet.reset_dimensions()
    with _as_xlsx():
        for line, cells in enumerate(sheet.iter_rows(), 1):
            yield line, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> object:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Unusable(f"holds the error {value}")
    if cell.data_type == "f":
        return Unusable(
            "holds a formula with no result. Open the file in a spreadsheet and save it"
        )
    if isinstance(value, str):
        return value.strip()
    if type(value) is int and _ONLY_ZEROS.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, float):
        return _number(value, cell.number_format)
    if isinstance(value, timedelta):
        return _clock_face(value, cell.number_format)
    if isinstance(value, time):
        since_midnight = datetime.combine(datetime.min, value) - datetime.min  # noqa: DTZ901
        return _clock_face(since_midnight, cell.number_format)
    return value


def _number(value: float, number_format: str) -> Decimal:
    """A game's 32-bit float keeps all its digits, by which its noise is recognised later."""
    is_32_bit = abs(value) < 1e38 and struct.unpack("f", struct.pack("f", value)) == (value,)
    if is_32_bit and not value.is_integer():
        return Decimal(repr(value))
    number = Decimal(f"{value:.{SIGNIFICANT_DIGITS}g}")
    # No board could hold a fraction without end, such as =2/3, so it is taken as it is shown.
    is_endless = len(number.as_tuple().digits) >= SIGNIFICANT_DIGITS - 1 and abs(value) < 1e6
    if is_endless and (shown := _FIXED_DECIMALS.fullmatch(number_format)):
        return round(number, len(shown[1] or ""))
    return number


def _clock_face(span: timedelta, number_format: str) -> str:
    """A spreadsheet takes a typed 1:23 for hours and minutes; shown as typed, it is not."""
    sign, span = ("-", -span) if span < timedelta(0) else ("", span)
    minutes, seconds = divmod(span // timedelta(seconds=1), 60)
    face = f"{sign}{minutes // 60}:{minutes % 60:02}"
    if "s" in number_format.lower() or seconds or span.microseconds:
        return f"{face}:{seconds:02}.{span.microseconds:06}".removesuffix(".000000")
    return face
