"""Reads a file as the importer does, without importing it."""

import io
import re
import shlex
from dataclasses import replace

import pytest
from openpyxl import Workbook

from rankings.core import catalog
from rankings.core.progress import no_progress
from rankings.core.refusals import Refusal
from rankings.files.faults import ImportReport, options_of
from rankings.files.parsers.options import READING_OPTIONS, FileOptions
from rankings.files.scorefiles import ScoreFile
from tests.factories import BoardFactory

_OPTION = re.compile(r"--skip-bad-rows|--[a-z-]+ (?:'[^']*'|[^\s,]*[^\s,.])")


class Reader:
    """`source` is the file that was read last, and `report` what was said of it."""

    def __init__(self, folder):
        self._path = folder / "scores"

    def open(self, content, board_options=None, **options):
        catalog.forget()
        board = BoardFactory(**{"decimals": 1} | (board_options or {}))
        self._path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self._options = FileOptions(board.slug, **options)
        self.source = ScoreFile(self._path, self._options)
        return self.source

    def __call__(self, content, board_options=None, **options):
        self.open(content, board_options, **options)
        return self._scores()

    def pairs(self, content, board_options=None, **options):
        return [(s.user_id, s.points) for s in self(content, board_options, **options)]

    def refusal(self, content, board_options=None, **options):
        with pytest.raises(Refusal) as caught:
            self(content, board_options, **options)
        message = str(caught.value)
        # A command that the message quotes has options of its own.
        offered = options_in(re.sub("`.*?`", "", message))
        assert sorted(map(str, options_of(caught.value))) == sorted(offered)
        return message

    def following(self, advice):
        """The last file's scores, with the options in `advice` typed as a shell would take them."""
        options = self._options
        for flag, *value in map(shlex.split, advice):
            if flag == "--column":
                field, _, heading = value[0].partition("=")
                options = replace(options, columns=options.columns | {field: heading})
            else:
                (name,) = (each.name for each in READING_OPTIONS if each.flag == flag)
                options = replace(options, **{name: value[0] if value else True})
        self.source = ScoreFile(self._path, options)
        return self._scores()

    def _scores(self):
        self.report = ImportReport()
        found = list(self.source.scores(self.report, no_progress))
        self.report.refuse_if_any()
        return [score for _, score in found]


def options_in(message):
    return list(dict.fromkeys(_OPTION.findall(message)))


def workbook(*rows, formats=None, more_sheets=()):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for address, number_format in (formats or {}).items():
        book.active[address].number_format = number_format
    for title, header in more_sheets:
        book.create_sheet(title).append(header)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()
