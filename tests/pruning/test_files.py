"""Imports onto a board whose earlier rows have been pruned, and the export of the ledger."""

import csv
import io
import json
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError

from rankings.core.refusals import Refusal
from rankings.files import importing
from rankings.files.models import Import
from rankings.files.parsers.options import FileOptions
from rankings.files.scorefiles import ScoreFile
from rankings.pruning import exporting
from tests.client import bearer, ok

DATED = "user_id,points,at\nann,5,2031-03-01\nann,5,2031-03-01\nbo,3,2031-03-02\n"
WITH_IDS = "user_id,points,event_id\nann,5,m1\nann,5,m2\nbo,3,m1\n"
UNDATED = "user_id,points\nann,5\nann,5\nbo,3\n"
SCORES = [("ann", "10"), ("bo", "3")]


@pytest.fixture
def desk(new_desk, clock):
    return new_desk(keep_events=1)


@pytest.mark.parametrize("sheet", [DATED, WITH_IDS, UNDATED])
def test_the_same_file_adds_nothing_and_cannot_be_taken_back(desk, prune, sheet):
    first = desk.load_for_id(sheet)
    assert prune() == 3
    assert "there already" in desk.load(sheet)
    assert "have been pruned" in desk.refused(sheet.replace("bo,3", "bo,4"), "--replace", first)
    with pytest.raises(CommandError, match=r"3 of the results .* have been pruned"):
        desk.run("undo_import", first)
    assert desk.scores() == SCORES


@pytest.mark.parametrize(("sheet", "row"), [(DATED, "ann,5,2031-03-01"), (WITH_IDS, "ann,5,m3")])
def test_a_sheet_that_has_grown_adds_only_its_new_rows(desk, prune, sheet, row):
    desk.load(sheet)
    prune()
    grown = desk.load_for_id(f"{sheet}{row}\n")
    assert desk.scores() == [("ann", "15"), ("bo", "3")]
    without_bo = sheet.rpartition("bo")[0]
    assert "repeats results that have been pruned" in desk.refused(without_bo, "--replace", grown)
    desk.run("undo_import", grown)
    assert desk.scores() == SCORES


def test_rows_that_may_be_pruned_ones_are_still_asked_about(desk, prune):
    desk.load(UNDATED)
    prune()
    assert "--add" in desk.refused(f"{UNDATED}cy,1\n")
    assert "--add" in desk.refused(DATED)


@pytest.mark.parametrize(
    ("as_read_then", "as_read_now"),
    [
        ("Team,Points\nReds,5\nBlues,3", "Name,Points\nAnn,5\nBo,3"),
        ("Name,Points,Date\nA,5,2031-03-01", "Name,Points,Date\nAnn,5,2031-03-01"),
    ],
)
def test_a_pruned_file_that_the_first_release_read_otherwise_does_not_count_twice(
    desk, prune, as_read_then, as_read_now
):
    desk.load(as_read_then)
    Import.objects.update(first_sent_at=None, dated_from=None)
    assert prune()
    refusal = desk.refused(as_read_now)
    assert "read in another way" in refusal
    assert "--replace" not in refusal


@pytest.mark.parametrize("sheet", [DATED, WITH_IDS])
def test_a_typo_in_a_pruned_row_is_told_what_works(desk, prune, sheet):
    desk.load(sheet)
    prune()
    refusal = desk.refused(sheet.replace("bo,3", "bo,4"))
    assert "put the row back as it was, with 3 as its points, import again, and send" in refusal
    assert "--replace" not in refusal
    assert "--add" not in refusal


def test_a_typo_in_a_newer_row_of_a_pruned_sheet_is_told_what_works(desk, prune):
    desk.load(DATED)
    prune()
    grown = desk.load_for_id(f"{DATED}cy,11,2031-03-05\n")
    corrected = f"{DATED}cy,1,2031-03-05\n"
    assert f"undo import {grown} and then import again." in desk.refused(corrected)
    assert "Undo it and then import again" in desk.refused(corrected, "--replace", grown)
    desk.run("undo_import", grown)
    desk.load(corrected)
    assert desk.scores() == [*SCORES, ("cy", "1")]


def test_a_sheet_that_lacks_a_pruned_row_is_warned_of(desk, prune):
    desk.load(DATED)
    prune()
    source = ScoreFile(desk.save(DATED.replace("bo,", "zebedee,")), FileOptions(desk.slug))
    with importing.checked(source) as plan:
        (warning,) = plan.report.warnings
    assert "keeps 1 result that this file lacks" in warning
    assert "--replace" not in warning


def test_a_row_with_the_id_of_a_games_pruned_score(desk, django_api, prune):
    django_api.board(desk.slug).send("ann", 5, event_id="m1")
    prune()
    assert "which has been pruned" in desk.refused(WITH_IDS.replace("5,m1", "6,m1"))
    desk.load(WITH_IDS)
    assert desk.scores() == SCORES


def test_pruned_rows_count_towards_max_results(new_desk, prune):
    desk = new_desk(keep_events=1, max_results=2)
    desk.load(DATED)
    prune()
    assert "would have 3 results" in desk.refused("user_id,points,at\nann,1,2031-03-05\n")


def test_a_newer_import_can_be_replaced_and_undone(desk, prune):
    desk.load(DATED)
    prune()
    newer = desk.load_for_id("user_id,points,at\nbo,1,2031-03-05\n")
    newest = desk.load_for_id("user_id,points,at\nbo,2,2031-03-05\n", "--replace", newer)
    assert desk.scores()[1] == ("bo", "5")
    desk.run("undo_import", newest)
    assert desk.scores()[1] == ("bo", "4")


def test_pruning_between_the_check_and_the_write_stops_a_replacement(desk, prune, clock):
    first = int(desk.load_for_id(DATED))
    clock.shift(timedelta(days=2))
    source = ScoreFile(desk.save(DATED.replace("bo,3", "bo,4")), FileOptions(desk.slug))
    with importing.checked(source, replace=[first]) as plan:
        assert prune(days=0) == 3
        with pytest.raises(Refusal, match="have been pruned"):
            importing.apply(plan, "tests")
    assert desk.scores() == SCORES


def test_the_export_is_the_apis_list_oldest_first(desk, moderator, clock, monkeypatch):
    monkeypatch.setattr(exporting, "EVENTS_IN_A_CHUNK", 2)
    api = moderator.api
    api.board(desk.slug).fill({"ann": 5, "bo": 3, "cy": 1}, event_id="m1", metadata={"a": 0.1})
    clock.shift(timedelta(days=1))
    api.new_board(decimals=2, grouped=True).send("ann", Decimal("1.25"), group="red")
    moderator.void(user_id="bo")

    def exported(*flags):
        lines = desk.run("export_events", "--format", "jsonl", *flags).splitlines()
        return [json.loads(line, parse_float=Decimal) for line in lines]

    listed = ok(api.get("/v1/events", bearer(api.key)))["data"][::-1]
    assert exported() == listed
    assert exported("--board", desk.slug) == exported("--until", "2031-03-11") == listed[:3]
    assert exported("--since", "2031-03-11T01:00+01:00") == listed[3:]
    with pytest.raises(CommandError, match="season needs a board"):
        exported("--season", "all")


def test_users_text_stays_text_in_a_spreadsheet(desk, django_api):
    ok(django_api.put("/v1/boards/g", {"grouped": True, "columns": [{"name": "laps"}]}))
    more = {"event_id": "+1", "group": "@g", "correction": '-2+3, "x"', "metadata": {"é": "=1\n"}}
    django_api.board("g").send("=cmd()", -5, columns={"laps": 2}, **more)
    (row,) = csv.DictReader(io.StringIO(desk.run("export_events"), newline=""))
    assert [row[name] for name in ("user_id", "points", "columns", *more, "voided", "version")] == [
        *("'=cmd()", "-5", '{"laps":2}', "'+1", "'@g", '\'-2+3, "x"', '{"é":"=1\\n"}'),
        *("false", ""),
    ]
