"""A text file's lines, decoded and of bounded length."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from rankings.core.refusals import Refusal
from rankings.files.faults import Option, either
from rankings.files.parsers.records import fault_at

# Far above the widest row of valid fields.
LONGEST_LINE = 131_072


class TextFile:
    def __init__(self, path: Path, encoding: str) -> None:
        self._path = path
        with path.open("rb") as file:
            start = file.read(LONGEST_LINE)
        # Excel's "Unicode Text" says by its first bytes what it is.
        is_utf_16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self._encoding = "utf-16" if is_utf_16 and encoding == "utf-8-sig" else encoding
        lines_at_start = max(start.count(b"\n"), start.count(b"\r"), 1)
        self._lines_expected = lines_at_start * max(path.stat().st_size, 1) / max(len(start), 1)

    def share_read(self, line: int) -> float:
        return min(line / self._lines_expected, 1)

    def read(self, most: int) -> str:
        with self._open(lambda: 0) as file:
            return file.read(most).removeprefix("\ufeff")

    def lines(self) -> Iterator[str]:
        number = 0
        with self._open(lambda: number) as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
                if len(line) == LONGEST_LINE:
                    raise too_long(number)
                # Every line of UTF-16 has zero bytes. A stray one in a name is cleaned later.
                if "\0" in line and (number == 1 or line[0] == "\0"):
                    raise UnicodeError
                yield line

    @contextmanager
    def _open(self, lines_read: Callable[[], int]) -> Iterator[TextIO]:
        try:
            file = self._path.open(encoding=self._encoding, newline="")
        except (LookupError, ValueError):
            raise Refusal("invalid", f"{self._encoding!r} is not known", "--encoding") from None
        try:
            with file:
                yield file
        except UnicodeError as error:
            line = lines_read()
            if isinstance(error, UnicodeDecodeError):
                line += len((error.object[: error.start] + b".").splitlines())
            name = self._encoding.upper().removesuffix("-SIG")
            options = [Option("encoding", each) for each in ("cp1252", "utf-16-le")]
            raise fault_at(
                max(line, 1),
                f"this is not text in {name}. Save the file as CSV UTF-8 or xlsx, or name its"
                f" encoding, such as {either(options)}",
                options=options,
            ) from None


def too_long(line: int) -> Refusal:
    return fault_at(line, f"it is over the limit of {LONGEST_LINE - 1:,} characters")
