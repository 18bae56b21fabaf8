"""Imports and exports on boards with columns, limits on results, and `previous`."""

import csv
import hashlib
import json
from pathlib import Path

import pytest
import time_machine

from rankings.files.models import Import
from rankings.index.sql_ranks import SqlRanks
from rankings.models import Event
from rankings.moderation import voids
from rankings.queries import ranks
from seasons.columns import Column
from tests.client import bearer, columns

FOOTBALL = Path(__file__).resolve().parents[3] / "shared" / "football"
LEAGUE = Column("gd"), Column("goals"), Column("played", order="none")
DATED = "user_id,points,at\n"


def table(desk):
    return desk.export().splitlines()[1:]


def read_in_sql(wanted, **_):
    return [SqlRanks().read(*each) for each in wanted]


@pytest.mark.skipif(not FOOTBALL.is_dir(), reason="needs the data in ../shared/football")
def test_a_league_ends_as_published(new_desk, django_api, monkeypatch):
    with (FOOTBALL / "table-2011-12.csv").open(encoding="utf-8", newline="") as file:
        _, *published = csv.reader(file)
    desk = new_desk(period="manual", columns=LEAGUE)
    desk.run("season", "schedule", desk.slug, "2011-12", "--starts=2011-08-01", "--ends=2100-01-01")
    desk.run("import_scores", FOOTBALL / "results-2011-12.csv", "--board", desk.slug)
    board = django_api.board(desk.slug)

    def assert_published(state):
        assert board.seasons()["2011-12"]["state"] == state
        for entries in board.page(limit=50)["data"], json.loads(desk.export("--format=json")):
            rows = [(e["rank"], e["user_id"], e["score"], *e["columns"].values()) for e in entries]
            assert [list(map(str, row)) for row in rows] == published
        fields = "rank", "user_id", "score", "gd", "goals", "played"
        assert [[row[field] for field in fields] for row in desk.rows()] == published

    assert_published("open")
    with monkeypatch.context() as patch:
        patch.setattr(ranks.rank_store(), "read", read_in_sql)
        assert_published("open")
    desk.run("season", "close", desk.slug, "2011-12", "--skip-grace")
    desk.run("archive_seasons")
    assert_published("archived")


@pytest.mark.parametrize("format", ["csv", "json"])
def test_an_export_imports_again(new_desk, format):
    own = Column("name", "Score", "none"), Column("time", order="low", decimals=6, format="time")
    first, second = (new_desk(rule="best", columns=own) for _ in range(2))
    first.load("user_id,points,time,name\nann,3,1:23.456,-1\nbo,3,0.000001,\ncy,3,83.456,2\n")
    assert first.export().splitlines() == [
        "rank,user_id,user_name,country,score,name,time",
        "1,bo,bo,,3,0,0.000001",
        "2,ann,ann,,3,-1,83.456",
        "2,cy,cy,,3,2,83.456",
    ]
    second.load(first.export("--format", format))
    assert second.export() == first.export()


@pytest.mark.parametrize(("heading", "cell"), [("event_id", "m1"), ("at", "2021-03-28")])
def test_a_row_whose_columns_changed_is_a_changed_row(new_desk, heading, cell):
    desk = new_desk(columns=LEAGUE[:1])
    sheet = f"user_id,points,gd,{heading}\nann,3,0,{cell}\nbo,3,%s,{cell}\n"
    first = desk.load_for_id(sheet % 1)
    assert "use --again" in desk.load((sheet % "+1.0").replace(",0,", ",,"))
    assert "Line 3 changes a result for 'bo'" in desk.refused(sheet % -1)
    assert "3  ann  gd 0\n   2             3  bo  gd -1" in desk.load(
        sheet % -1, "--replace", first, "--dry-run"
    )
    second = desk.load_for_id(sheet % -1, "--replace", first)
    assert table(desk) == ["1,ann,ann,,3,0", "2,bo,bo,,3,-1"]
    desk.run("undo_import", second)
    assert table(desk) == ["1,bo,bo,,3,1", "2,ann,ann,,3,0"]


def test_a_replacement_may_bring_the_column_that_its_sheet_lacked(new_desk):
    desk = new_desk(columns=LEAGUE[:2])
    first = desk.load_for_id("Team,Pts,For\nA,3,4\n", "--column=gd=", "--column=goals=For")
    desk.load("Team,Pts,For,GD\nA,3,4,2\n", "--replace", first)
    assert table(desk) == ["1,A,A,,3,2,4"]


@pytest.mark.parametrize(
    ("rule", "rows", "words"),
    [
        ("best", "ann,1,,", "Line 2, column gd: columns.gd is needed, since the rule is best"),
        ("add", "ann,1,0.5,", "Line 2, column gd: columns.gd 0.5 has more than the column's 0"),
        ("add", "ann,1,1,m1\nann,1,2,m1", "already gives 'ann' other columns on line 2"),
        ("add", f"ann,1,{2**62},\nann,1,{2**62},", "Line 3, column gd: columns.gd would take"),
    ],
)
def test_a_bad_column_is_named_before_anything_is_written(new_desk, rule, rows, words):
    desk = new_desk(rule=rule, columns=LEAGUE[:1])
    assert words in desk.refused(f"user_id,points,gd,event_id\n{rows}\n")
    assert not Import.objects.exists()


def test_a_file_without_columns_keeps_the_digest_that_earlier_versions_gave_it(desk):
    desk.load("user_id,points\nann,1\n")
    unset = [
        "event_id",
        "at",
        "version",
        "user_name",
        "country",
        "avatar_url",
        "metadata",
        "correction",
    ]
    score = {"user_id": "ann", "points": 1, "board": desk.slug} | dict.fromkeys(unset)
    digest = hashlib.sha256(json.dumps(score, separators=(",", ":")).encode()).digest()
    assert Import.objects.get().digest == digest


def test_only_the_counted_results_are_summed_and_the_unranked_are_reported(new_desk):
    desk = new_desk(counted=2, min_results=2)
    said = desk.load(f"user_id,points\nann,{2**62}\nann,{2**62 - 1}\nann,5\nbo,9\n")
    assert "short of min_results, and unranked: 1." in said
    assert desk.scores() == [("ann", str(2**63 - 1))]


def test_a_file_may_reach_max_results_and_not_pass_it(new_desk):
    desk = new_desk(rule="best", max_results=2)
    sheet = f"{DATED}ann,1,2021-03-01\nann,2,2021-03-02\n"
    for option in "--skip-bad-rows", "--dry-run":
        assert "'ann' would have 3 results" in desk.refused(f"{sheet}ann,3,2021-03-03\n", option)
    assert not Import.objects.exists()
    first = desk.load_for_id(sheet)
    assert "added 1 score" in desk.load(f"{sheet}bo,1,2021-03-03\n")
    assert "1 of them from this file" in desk.refused(f"{DATED}ann,3,2021-03-03\n")
    second = desk.load_for_id(sheet.replace(",2,", ",5,"), "--replace", first)
    assert desk.scores() == [("ann", "5"), ("bo", "1")]
    desk.run("undo_import", second)
    assert desk.scores() == [("ann", "2"), ("bo", "1")]


def test_a_voided_row_takes_no_place_when_its_sheet_is_replaced(new_desk):
    desk = new_desk(max_results=2)
    sheet = f"{DATED}ann,100,2021-03-01\nann,2,2021-03-02\n"
    first = desk.load_for_id(sheet)
    voids.finish(voids.begin_void(Event.objects.filter(points=100), "test", "cheated", {}))
    said = desk.load(f"{sheet}ann,3,2021-03-03\n", "--replace", first)
    assert "Left out line 2, which a moderator has voided." in said
    assert desk.scores() == [("ann", "5")]


@time_machine.travel("2021-04-15")
def test_previous_names_the_season_that_ended_last(new_desk, django_api):
    desk = new_desk(period="quarterly")
    sheet = f"{DATED}ann,1,\nbo,2,2021-03-01\n"
    desk.load(sheet, "--season=previous")
    assert "use --again" in desk.load(sheet, "--season=2021-Q1")
    desk.load("user_id,points,season\ncy,3,previous\ndi,4,2021-Q2\ned,5,\n")
    assert desk.scores("--season=previous") == [("cy", "3"), ("bo", "2"), ("ann", "1")]
    assert columns(django_api.board(desk.slug).page(), "user_id") == ["ed", "di"]
    address = f"/v1/boards/{desk.slug}/seasons/previous/export"
    download = django_api.get(address, bearer(django_api.key))
    assert download.text == desk.export("--season=2021-Q1")
    assert f"{desk.slug}-2021-Q1.csv" in download.headers["Content-Disposition"]

    header = "user_id,points,season,at\n"
    assert "2021-Q2, not 2021-Q1" in desk.refused(f"{header}fay,1,previous,2021-04-02\n")
    assert "unlike --season" in desk.refused(f"{header}fay,1,previous,\n", "--season=2021-Q2")
    assert "Line 3, column season" in desk.refused(f"{header}fay,1,previous,\ngus,1,Q9,\n")
    assert "Ignored 'season'" in desk.load(f"{header}fay,1,Spring,\n")


def test_rows_that_no_manual_season_takes_are_told_what_to_do(new_desk):
    desk = new_desk(period="manual")
    desk.run("season", "schedule", desk.slug, "cup", "--starts=2011-08-01", "--ends=2012-06-01")
    assert "Schedule one that covers it" in desk.refused("Date,Team,Pts\n2013-01-01,Reds,3")
    assert "such as cup" in desk.refused("Team,Pts\nReds,3")


def test_a_nightly_file_of_ratings_is_not_taken_for_a_sheet_that_lost_rows(new_desk):
    desk, head = new_desk(rule="latest", period="none"), "user_id,points,version,event_id\n"
    desk.load(head + "ann,1500,9,r9\nbo,1400,3,r3")
    assert "--replace" not in desk.load(head + "ann,1500,9,r9\nbo,1410,4,r4")
    assert desk.scores() == [("ann", "1500"), ("bo", "1410")]
