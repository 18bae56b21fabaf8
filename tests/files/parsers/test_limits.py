"""A file that is built to take endless time or memory is refused."""

import io
import random
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from rankings.files.parsers import json_files
from rankings.files.parsers.workbook_limits import LARGEST_SHARED_TEXT
from tests.files.parsers.reading import workbook

pytestmark = pytest.mark.stack("sqlite")

SHEET = "xl/worksheets/sheet1.xml"
ROWS_END = "</sheetData>"


def tampered(before, addition, part=SHEET, padding=0):
    """`padding` is bytes that do not shrink, which hide how far the rest does."""
    original, saved = ZipFile(io.BytesIO(workbook(["Name", "Score"], ["Ann", 1]))), io.BytesIO()
    assert part in original.namelist()
    with ZipFile(saved, "w", ZIP_DEFLATED) as archive:
        for name in original.namelist():
            content = original.read(name).decode()
            if name == part:
                assert before in content
                content = content.replace(before, addition + before)
            archive.writestr(name, content)
        archive.writestr("xl/media/image1.png", random.Random(1).randbytes(padding))
    return saved.getvalue()


WORKBOOKS = {
    "tags in one row": lambda: tampered(ROWS_END, f"<row>{'<c/>' * 300_000}</row>"),
    "16,384 columns": lambda: tampered(ROWS_END, '<row><c r="ZZZ3"/></row>'),
    "50,000,000 cells": lambda: tampered(ROWS_END, '<row><c r="XFD3"/></row>' * 4000),
    "tags outside its rows": lambda: tampered(ROWS_END, "<a/>" * 1_100_000, padding=50_000),
    "bytes in one text": lambda: tampered(ROWS_END, f"<row><c><v>{'1' * 3_500_000}</v></c></row>"),
    "DOCTYPE": lambda: tampered("<worksheet", '<!DOCTYPE worksheet [<!ENTITY a "aaaa">]>'),
    "500 sheets": lambda: tampered("</sheets>", "<sheet/>" * 501, "xl/workbook.xml"),
}


@pytest.mark.parametrize("limit", WORKBOOKS)
def test_a_workbook_past_a_limit_is_refused(read, limit):
    assert limit in read.refusal(WORKBOOKS[limit]())


def test_shared_text_past_its_limit_is_refused(read):
    saved = io.BytesIO(workbook(["Name", "Score"], ["Ann", 1]))
    with ZipFile(saved, "a", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/texts.xml", bytes(LARGEST_SHARED_TEXT + 1))
    assert "bytes of shared text" in read.refusal(saved.getvalue())


def test_a_workbook_may_reach_excels_last_column_and_hold_pictures(read):
    content = tampered(ROWS_END, '<row r="3"><c r="XFD3"/></row>', padding=2000)
    assert read.pairs(content) == [("Ann", 1)]


TEXT_FILES = {
    "Line 2: it is over the limit": "Name,Score\n" + '"a\n",' * 100_000,
    "over 16,384 columns": "Name,Score" + ",a" * 20_000,
    "nested too deeply": "[" * 100_000,
    "Item 1, column name: user_id must be 1 to 64": '[{"name": "'
    + "a" * 200_000
    + '", "score": 1}]',
    "Save this one as JSON Lines": "[[" + "1," * (json_files.MOST_VALUES + 1) + "1]]",
}


@pytest.mark.parametrize("words", TEXT_FILES)
def test_a_text_file_past_a_limit_is_refused(read, words):
    assert words in read.refusal(TEXT_FILES[words])


def test_json_on_one_line_may_be_longer_than_a_line_of_scores(read):
    items = ",".join(f'{{"name": "p{n}", "score": {n}}}' for n in range(6000))
    assert len(read(f'{{"scores": [{items}]}}')) == 6000
