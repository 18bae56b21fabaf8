import random
from collections import Counter
from datetime import UTC, datetime

import pytest
import time_machine
from django.core.management import CommandError

from rankings.consistency.check import Check
from rankings.core.refusals import Refusal
from rankings.files import import_lock, scratch, writing
from rankings.files.importing import apply, checked
from rankings.files.models import Import
from rankings.files.parsers.options import FileOptions
from rankings.files.previewing import preview
from rankings.files.scorefiles import ScoreFile
from rankings.history import archive
from rankings.models import Event
from rankings.moderation import voids
from rankings.moderation.ledger import EventFilter
from seasons.models import Season
from seasons.points import HIGHEST_SCORE
from tests.concurrency import at_once

UNDATED = "player,score\nann,5\nbo,3\nann,5\n"
DATED = "player,score,date\nann,5,2021-03-28\nbo,3,2021-03-28\nann,5,2021-03-28\n"
NAMED = "player,score,event_id\nann,5,m1\nbo,3,m1\nann,5,m2\n"
EVERY_KIND = pytest.mark.parametrize("file", [UNDATED, DATED, NAMED], ids=["bare", "at", "id"])
TABLE = [("ann", "10"), ("bo", "3")]


@EVERY_KIND
def test_the_same_scores_again_change_nothing_however_they_are_saved(desk, file):
    desk.load(file)
    assert "Nothing to add" in desk.load(file)
    assert "Nothing to add" in desk.load(file.replace(",", ";").replace(";3", ";3,0"), "--add")
    assert desk.scores() == TABLE
    assert (Import.objects.count(), Event.objects.count()) == (1, 3)


@EVERY_KIND
def test_an_edited_file_is_stopped_until_it_replaces_the_first(desk, file):
    first = desk.load_for_id(file + file.splitlines()[2].replace("bo", "cy"))
    edited = file.replace("bo,3", "bo,4")
    assert f"--replace {first}" in desk.refused(edited)
    for _ in range(2):
        desk.load(edited, "--replace", first)
        assert desk.scores() == [("ann", "10"), ("bo", "4")]
    assert Check().run().differences == 0


@EVERY_KIND
def test_an_undone_import_can_be_made_again(desk, file):
    first = desk.load_for_id(file)
    desk.run("undo_import", first)
    assert desk.scores() == []
    desk.load(file)
    assert desk.scores() == TABLE
    assert [line.split()[4] for line in desk.run("list_imports").splitlines()] == [
        "undone",
        "finished",
    ]


@pytest.mark.parametrize("file", [DATED, NAMED], ids=["at", "id"])
def test_a_file_that_has_grown_adds_only_its_new_rows(desk, file):
    desk.load(file)
    grown = file + file.splitlines()[2].replace("m1", "m2")
    assert "added 1 score" in desk.load(grown)
    assert desk.scores() == [("ann", "10"), ("bo", "6")]


@pytest.mark.parametrize("file", [DATED, NAMED], ids=["at", "id"])
def test_a_moderators_void_outlasts_a_replacement(desk, file):
    first = desk.load_for_id(file)
    voids.void_events(EventFilter(user_id="bo"), "tests")
    desk.load(file.replace("ann,5", "ann,6"), "--replace", first)
    assert desk.scores() == [("ann", "12")]


def test_repeated_undated_rows_count_again_only_with_add(desk):
    desk.load(UNDATED)
    desk.load("player,score\nbo,4")
    assert "Line 3 repeats" in desk.refused("player,score\ncy,1\nann,5")
    for _ in range(2):
        desk.load("player,score\ncy,1\nann,5", "--add")
    assert desk.scores() == [("ann", "15"), ("bo", "7"), ("cy", "1")]


def test_other_results_of_the_same_day_are_new(desk):
    desk.load(DATED)
    desk.load("player,score,date\nbo,4,2021-03-28")
    assert desk.scores() == [("ann", "10"), ("bo", "7")]


def test_every_kind_of_fault_is_found_before_anything_is_written(new_desk, django_api):
    desk = new_desk(min_points=-5)
    django_api.board(desk.slug).send("max", HIGHEST_SCORE - 1, event_id="m0")
    start = "user_id,points,event_id,at,board\nann,1,m1,,\n"
    for rows, words in {
        "bo,1.5": "Line 3, column points: points 1.5 has more than the board's 0 decimals. Use a",
        "bo,-6": "Line 3, column points: points -6 is below min_points",
        "bo,1,,2999-01-01": "Line 3, column at: at 2999-01-01 00:00:00+00:00 is over 5 minutes",
        "bo,1,,,nope": "Line 3, column board: board 'nope' does not exist",
        "ann,2,m1": "Line 3, column event_id: event_id 'm1' already gives 'ann' other points, 1",
        "max,2,m0": "in the ledger",
        "max,1\nmax,1": "Line 4, column points: points would take the sum for 'max' past 64 bits",
        "bo,x\n" * 50: "Stopped looking after 10 faults",
    }.items():
        assert words in desk.refused(start + rows)
    assert (Import.objects.count(), Event.objects.count()) == (0, 1)


def test_a_missing_file_or_import_is_a_sentence(desk):
    with pytest.raises(CommandError, match="No such file"):
        desk.run("import_scores", desk.folder / "absent.csv")
    assert desk.refused(UNDATED, "--replace", 999) == "There is no import 999."
    assert desk.refused("player,score\n") == "scores.csv has no scores."


def test_a_cut_short_import_is_finished_in_its_own_season(new_desk, monkeypatch, django_api):
    desk, chance = new_desk(period="monthly"), random.Random(1)
    rows = [(f"p{chance.randrange(60)}", chance.randrange(5)) for _ in range(300)]
    file = "player,score\n" + "".join(f"{user_id},{points}\n" for user_id, points in rows)
    monkeypatch.setattr(scratch, "ROWS_IN_A_CHUNK", 20)
    monkeypatch.setattr(writing, "_MOST_IN_A_TRANSACTION", 7)

    def interrupt(done, total):
        raise KeyboardInterrupt

    source = ScoreFile(desk.save(file), FileOptions(desk.slug))
    with (
        time_machine.travel(datetime(2021, 3, 31, 23, 59, tzinfo=UTC)),
        checked(source) as plan,
        pytest.raises(KeyboardInterrupt),
    ):
        apply(plan, "tests", progress=interrupt)
    assert 0 < Event.objects.count() < len(rows)
    assert Import.objects.get().state == "unfinished"

    desk.load(file)
    sums = Counter()
    for user_id, points in rows:
        sums[user_id] += points
    table = django_api.board(desk.slug).table(season="2021-03")
    assert {user_id: score for _, user_id, score in table} == dict(sums)
    assert Event.objects.filter(void_id=None).count() == len(rows)
    assert [each.state for each in Import.objects.order_by("pk")] == ["failed", "finished"]


def test_imports_of_one_file_at_the_same_time_count_it_once(desk):
    path = desk.save(UNDATED)
    at_once(lambda _: desk.run("import_scores", path, "--board", desk.slug), range(3))
    assert desk.scores() == TABLE


def test_an_import_does_not_wait_for_ever_for_its_turn(desk, monkeypatch):
    monkeypatch.setattr(import_lock, "WAIT_SECONDS", 0)
    with import_lock.boards_locked([desk.slug]):
        (message,) = at_once(lambda _: desk.refused(UNDATED), range(1))
    assert "Another import is running" in message


def test_later_rows_are_newer_results_and_give_the_profile(new_desk):
    desk = new_desk(rule="latest", ties="earliest")
    desk.load("user_id,name,rating\nzed,Z,9\nzed,Zed,7\nann,,7\n")
    assert desk.export().splitlines()[1:] == ["1,zed,Zed,,7", "2,ann,ann,,7"]


def test_an_archived_season_is_filled_and_ranked_again(new_desk):
    desk = new_desk(period="monthly", timezone="Asia/Tokyo")
    desk.load("player,score,at\nann,1,2021-03-31 23:30\nbo,1,2021-03-31T23:30Z")
    archive.archive_due()
    desk.load("player,score\ncy,2", "--season", "2021-03")
    assert desk.scores("--season", "2021-03") == [("cy", "2"), ("ann", "1")]
    assert Season.objects.get(slug="2021-03").revision == 2
    assert desk.scores("--season", "2021-04") == [("bo", "1")]


def test_a_dry_run_shows_the_table_and_writes_nothing(new_desk):
    desk = new_desk(period="monthly")
    output = desk.load(DATED + "cy,1,2021-03-01", "--dry-run")
    assert "2021-03 would have 3 players" in output
    assert (Import.objects.count(), Event.objects.count(), Season.objects.count()) == (0, 0, 0)


@pytest.mark.parametrize("rule", ["add", "best", "latest"])
def test_the_preview_is_the_table_that_the_import_leaves(new_desk, django_api, rule):
    desk, chance = new_desk(rule=rule), random.Random(rule)

    def file():
        rows = [f"p{chance.randrange(30)},{chance.randrange(9)}" for _ in range(25)]
        return "\n".join(["player,score", *rows])

    django_api.board(desk.slug).fill({"p1": 4, "p2": 6, "other": 7})
    django_api.put("/v1/players/p3/ban", b"")
    first = int(desk.load_for_id(file()))
    source = ScoreFile(desk.save(file() + "\np2,1\np3,50"), FileOptions(desk.slug))
    with checked(source, replace=[first]) as plan:
        ((_, _, total, top),) = preview(plan, rows_shown=10).tables
        apply(plan, "tests")
    table = django_api.board(desk.slug).table()
    assert [(row.rank, row.user_id, row.score) for row in top] == table[:10]
    assert total == len(table)


def test_a_mistyped_id_does_not_void_another_boards_import(desk, new_desk):
    first = desk.load_for_id(UNDATED)
    assert "on another board" in new_desk().refused(UNDATED, "--replace", first)
    assert desk.scores() == TABLE


def test_a_replaced_import_is_not_restored_beside_its_replacement(desk):
    first = desk.load_for_id(NAMED)
    second = desk.load_for_id(NAMED.replace("bo,3", "bo,4"), "--replace", first)
    void_id = Import.objects.get(pk=second).replacing_void_id

    with pytest.raises(Refusal, match=f"import {second}"):
        voids.restore_void(void_id, "tests")
    assert desk.scores() == [("ann", "10"), ("bo", "4")]

    desk.load(NAMED, "--replace", second, "--reason", "the first was right")
    assert desk.scores() == [("ann", "10"), ("bo", "3")]
