import random
import re
import shlex
from collections import Counter
from datetime import UTC, datetime
from importlib import import_module

import pytest
import time_machine
from django.apps import apps
from django.db import connection

from players.models import Player
from rankings.audit.models import AuditEntry
from rankings.consistency.check import Check
from rankings.core.refusals import Refusal
from rankings.files import lookalikes
from rankings.files.importing import apply, checked
from rankings.files.models import EarlierEvent, Import
from rankings.files.parsers.options import FileOptions
from rankings.files.scorefiles import ScoreFile
from rankings.models import Event
from rankings.moderation import voids
from rankings.moderation.erasure import erase_player
from rankings.moderation.ledger import EventFilter
from rankings.scoring.changes import set_profile

MARCH = datetime(2021, 3, 20, tzinfo=UTC)


@pytest.fixture(params=["date", "match id"])
def sheet(request):
    """Makes a file from {week: "Ann 1, Bo 0"}, with rows known by their date or by an id."""

    def sheet(weeks):
        rows = [
            f"{result.replace(' ', ',')},2021-03-0{week}"
            for week, results in weeks.items()
            for result in results.split(", ")
        ]
        return "\n".join([f"player,score,{request.param}", *rows])

    return sheet


def totals(desk, *args):
    return {user_id: int(score) for user_id, score in desk.scores(*args)}


def states():
    return [each.state for each in Import.objects.order_by("pk")]


def advised(message):
    return shlex.split(" ".join(dict.fromkeys(re.findall(r"--replace \d+", message))))


def test_a_sheet_replaces_the_weeks_that_it_repeated_and_its_undo_brings_them_back(desk, sheet):
    desk.load(sheet({1: "Ann 1, Bo 0, Cy 2, Di 3"}))
    whole = {1: "Ann 1, Bo 0, Cy 2, Di 3", 2: "Ann 1, Bo 0"}
    second = desk.load_for_id(sheet(whole))
    before = desk.export()
    fixed = sheet({1: "Ann 0, Bo 1, Cyril 2", 2: "Ann 1, Bo 0"})
    assert advised(desk.refused(fixed)) == ["--replace", second]

    assert "would have 3 players" in desk.load(fixed, "--replace", second, "--dry-run")
    third = desk.load_for_id(fixed, "--replace", second)
    assert totals(desk) == {"Ann": 1, "Bo": 1, "Cyril": 2}
    assert states() == ["replaced", "replaced", "finished"]
    assert f"replaced by import {third}" in desk.run("undo_import", second)
    assert advised(desk.refused(sheet(whole))) == ["--replace", third]

    assert f"Brought back import {second}" in desk.run("undo_import", third)
    assert (desk.export(), states()) == (before, ["finished", "finished", "undone"])
    assert "added 1 score" in desk.load(sheet(whole | {3: "Bo 5"}))
    assert Check().run().differences == 0


def test_following_the_advice_fixes_weeks_that_came_in_separate_files(desk, sheet):
    for week in 1, 2:
        desk.load(sheet({week: "Ann 1, Bo 0, Cy 1"}))
    fixed = sheet({1: "Ann 0, Bo 1, Cy 1", 2: "Ann 0, Bo 2, Cy 1"})
    desk.load(fixed, *advised(desk.refused(fixed)))
    assert totals(desk) == {"Ann": 0, "Bo": 3, "Cy": 2}


def test_a_sheet_leaves_alone_what_it_never_covered(desk, sheet):
    desk.load(sheet({1: "Ann 1", 2: "Ann 2"}))
    second = desk.load_for_id(sheet({2: "Ann 2", 3: "Ann 4"}))
    desk.load(sheet({2: "Ann 8", 3: "Ann 4"}), "--replace", second)
    assert (totals(desk), states()) == ({"Ann": 13}, ["finished", "replaced", "finished"])


def test_an_undo_does_not_double_a_row_that_a_later_file_has_put_back(desk, sheet):
    first = desk.load_for_id(sheet({1: "Ann 1, Bo 2"}))
    second = desk.load_for_id(sheet({1: "Ann 1"}), "--replace", first)
    third = desk.load_for_id(sheet({1: "Ann 1, Bo 2", 2: "Cy 4"}))
    desk.run("undo_import", second)
    assert totals(desk) == {"Ann": 1, "Bo": 2, "Cy": 4}
    desk.run("undo_import", third)
    assert totals(desk) == {"Ann": 1, "Bo": 2}


def test_versions_are_undone_in_turn_and_an_old_id_means_the_newest(desk, sheet):
    ids = [desk.load_for_id(sheet({1: "Ann 1"}))]
    ids += [desk.load_for_id(sheet({1: f"Ann {n}"}), "--replace", ids[0]) for n in (2, 3)]
    with pytest.raises(Refusal, match="Undo that import"):
        voids.restore_void(Import.objects.get(pk=ids[-1]).replacing_void_id, "tests")
    for points in 3, 2, 1:
        assert totals(desk) == {"Ann": points}
        desk.run("undo_import", ids.pop())
    assert totals(desk) == {}


def test_a_moderators_void_holds_through_versions_and_can_still_be_restored(desk, sheet):
    last = desk.load_for_id(sheet({1: "Ann 1, Bo 2"}))
    void = voids.void_events(EventFilter(user_id="Bo"), "tests")
    for points in 3, 4:
        last = desk.load_for_id(sheet({1: f"Ann {points}, Bo 2"}), "--replace", last)
        assert totals(desk) == {"Ann": points}
    voids.restore_void(void.pk, "tests")
    assert totals(desk) == {"Ann": 4, "Bo": 2}


def test_a_row_missing_from_a_grown_sheet_is_pointed_out(desk, sheet):
    first = desk.load_for_id(sheet({1: "Ann 1, Bo 2"}))
    output = desk.load(sheet({1: "Ann 1, Robert 2"}), "--dry-run")
    assert re.search(r"keeps 1 result that this file lacks.*'Bo' 2", output)
    assert advised(output) == ["--replace", first]


def test_a_corrected_week_is_not_advised_to_replace_the_whole_sheet(desk, sheet):
    first = desk.load_for_id(sheet({1: "Ann 1, Bo 0"}))
    whole = desk.load_for_id(sheet({1: "Ann 1, Bo 0", 2: "Ann 1, Bo 0"}))
    week = sheet({1: "Ann 1, Bo 5"})
    assert advised(desk.refused(week)) == ["--replace", first]
    assert "voids 2 results that this file lacks" in desk.load(
        week, "--replace", whole, "--dry-run"
    )
    assert "lacks" not in desk.load(week, "--replace", first)
    assert totals(desk) == {"Ann": 2, "Bo": 5}
    last = sheet({1: "Ann 1, Bo 6", 2: "Ann 2, Bo 0"})
    desk.load(last, *advised(desk.refused(last)))
    assert totals(desk) == {"Ann": 3, "Bo": 6}


def test_advice_to_replace_says_what_would_be_lost(desk):
    desk.load("player,score,date\nAnn,1,2021-03-01\nBo,0,2021-03-01\nAnn,3,2021-03-08")
    message = desk.refused("player,score,date\nAnn,1,2021-03-01\nBo,5,2021-03-01")
    assert "also voids 1 result that this file lacks, dated 2021-03-08 ('Ann' 3)" in message


def test_a_renamed_row_is_pointed_out_in_its_own_import_until_that_is_replaced(desk, sheet):
    first = desk.load_for_id(sheet({1: "Ann 1, Boo 2"}))
    desk.load(sheet({2: "Ann 1, Bo 1"}))
    assert advised(desk.load(sheet({1: "Ann 1, Bo 2", 2: "Ann 1, Bo 1"}))) == ["--replace", first]
    fixed = sheet({1: "Ann 1, Bo 2", 2: "Ann 1, Bo 3"})
    output = desk.load(fixed, "--replace", Import.objects.last().pk)
    assert "'Boo' 2" in output
    desk.load(fixed, *advised(output))
    assert totals(desk) == {"Ann": 2, "Bo": 5}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Player,Points\nAnn,3\nBo,1", "Player,Points,Date"),
        ("Player,Points\nAnn,3\nBo,1", "Player,Points,Match ID"),
        ("Player,Points,Date\nAnn,3,2021-03-01\nBo,1,2021-03-01", "Player,Points,Date,Match ID"),
    ],
)
def test_a_sheet_that_gains_a_date_or_an_id_does_not_count_twice(desk, before, after):
    desk.load(before)
    extra = after.count(",") - 1
    rows = [("Ann,3", 1), ("Bo,1", 1), ("Ann,2", 8)]
    grown = "\n".join([after, *(row + f",2021-03-0{day}" * extra for row, day in rows)])
    assert "lacks" not in desk.load(grown, *advised(desk.refused(grown)))
    assert totals(desk) == {"Ann": 5, "Bo": 1}


def test_a_sheet_grows_in_silence_beside_other_results(desk, sheet):
    desk.load("player,score\nAnn,7\nBo,1\nCy,4")
    weeks = {}
    for week in 1, 2, 3:
        weeks[week] = "Ann 1, Bo 1"
        assert "--replace" not in desk.load(sheet(weeks))
    assert totals(desk) == {"Ann": 10, "Bo": 4, "Cy": 4}


@pytest.mark.parametrize("date", ["", ",2021-03-01"])
def test_a_file_with_every_row_changed_names_the_import_that_it_may_correct(desk, date):
    header = "player,score" + (date and ",date")
    desk.load(f"{header}\nAnn,10{date}\nBo,0{date}")
    changed = f"{header}\nAnn,13{date}\nBo,1{date}"
    desk.load(changed, *advised(desk.load(changed)))
    assert totals(desk) == {"Ann": 13, "Bo": 1}


def test_a_sheet_read_again_with_other_dates_names_the_import_that_it_may_correct(desk):
    file = "player,score,date\nAnn,1,03/04/2021\nBo,2,03/04/2021"
    desk.load(file, "--date-order", "mdy")
    advice = advised(desk.load(file, "--date-order", "dmy"))
    desk.load(file, "--date-order", "dmy", *advice)
    assert totals(desk) == {"Ann": 1, "Bo": 2}
    assert advised(desk.load("player,score,date\nAnn,1,2021-05-01\nBo,3,2021-05-01")) == []


@pytest.mark.parametrize(
    ("as_read_then", "as_read_now"),
    [
        ("Name,Points\nAnn,5\nBo,3", "Name,Points,Date\nAnn,5,2021-03-01\nBo,3,2021-03-01"),
        ("Team,Points\nReds,5\nBlues,3", "Name,Points\nAnn,5\nBo,3"),
        (
            "Name,Points,Date\nA,5,2021-03-01\nB,3,2021-03-01",
            "Name,Points,Date\nAnn,5,2021-03-01\nBo,3,2021-03-01\nBo,0,2021-03-08",
        ),
    ],
)
def test_a_file_that_the_first_release_read_otherwise_does_not_count_twice(
    new_desk, as_read_then, as_read_now
):
    desk = new_desk(period="monthly")
    desk.load(as_read_then)
    Import.objects.update(first_sent_at=None, dated_from=None)
    desk.load(as_read_now, *advised(desk.refused(as_read_now)))
    live = Event.objects.filter(void_id=None, points__gt=0).values_list("player", "points")
    assert sorted(live) == [("Ann", 5), ("Bo", 3)]


def test_a_void_made_during_a_replacement_holds(desk, sheet):
    first = desk.load_for_id(sheet({1: "Ann 1, Bo 1"}))
    source = ScoreFile(desk.save(sheet({1: "Ann 1, Cy 1"})), FileOptions(desk.slug))
    with checked(source, replace=[int(first)]) as plan:
        voids.void_events(EventFilter(user_id="Ann"), "tests")
        apply(plan, "tests")
    assert totals(desk) == {"Cy": 1}


def test_a_row_that_was_voided_undone_and_imported_again_counts_once_restored(desk, sheet):
    file = sheet({1: "Ann 1, Bo 1"})
    first = desk.load_for_id(file)
    void = voids.void_events(EventFilter(user_id="Ann"), "tests")
    desk.run("undo_import", first)
    assert "would have 1 player:" in desk.load(file, "--dry-run")
    desk.load(file)
    assert totals(desk) == {"Bo": 1}
    voids.restore_void(void.pk, "tests")
    assert totals(desk) == {"Ann": 1, "Bo": 1}
    assert Check().run().differences == 0


def test_a_replacement_is_read_by_the_columns_chosen_for_the_first(desk):
    first = desk.load_for_id("Name,Points,Wins\nAnn,1,5", "--column", "points=Wins")
    desk.load("Name,Points,Wins\nAnn,1,6", "--replace", first)
    assert totals(desk) == {"Ann": 6}
    desk.load("Name,Points\nAnn,2", "--replace", first)
    assert totals(desk) == {"Ann": 2}


def test_a_file_that_is_there_already_names_its_season(new_desk):
    desk = new_desk(period="monthly")
    with time_machine.travel(MARCH):
        desk.load("player,score\nAnn,1")
    assert "there already in season 2021-03" in desk.load("player,score\nAnn,1")


def test_merged_names_stay_merged_and_a_new_pair_is_asked_about(desk, sheet):
    weeks = {1: "Ann 1, Bo 1", 2: "ANN 2"}
    assert "Counts 'ANN' as 'Ann'" in desk.load(sheet(weeks), "--similar-names", "merge")
    desk.load(sheet(weeks | {3: "Bo 1"}))
    assert totals(desk) == {"Ann": 3, "Bo": 2}
    assert "ANN" not in desk.refused(sheet(weeks | {3: "Bo 1", 4: "BO 1"}))


def test_a_replacement_keeps_the_board_the_season_and_its_place_in_time(new_desk):
    desk = new_desk(period="monthly", rule="latest")
    with time_machine.travel(MARCH):
        first = desk.load_for_id("player,rating\nann,1\nbo,2")
        desk.load("player,rating\nann,7")
    desk.run("import_scores", desk.save("player,rating\nann,3\nbo,4"), "--replace", first)
    assert (totals(desk, "--season", "2021-03"), totals(desk)) == ({"ann": 7, "bo": 4}, {})

    named = desk.load_for_id("player,rating\ncy,1", "--season", "2021-01")
    desk.load("player,rating\ncy,2", "--replace", named)
    assert totals(desk, "--season", "2021-01") == {"cy": 2}


def test_undated_rows_keep_their_season_beside_dated_rows_of_others(new_desk):
    desk = new_desk(period="monthly")
    file = '{"user_id": "ann", "points": 1, "at": "2021-01-05"}\n{"user_id": "bo", "points": 2}'
    with time_machine.travel(MARCH):
        first = desk.load_for_id(file)
    desk.load(file.replace(": 2}", ": 3}"), "--replace", first)
    assert totals(desk, "--season", "2021-03") == {"bo": 3}


@pytest.mark.parametrize("seed", range(2))
def test_the_table_is_always_that_of_the_newest_sheet_in_force(desk, sheet, seed):
    chance, names = random.Random(seed), ["Ann", "Bo", "Cy", "Di"]

    def a_week():
        return ", ".join(f"{name} {chance.randrange(3)}" for name in chance.sample(names, 3))

    history = []
    for _ in range(14):
        last, weeks = history[-1] if history else (None, {})
        action = chance.choice(["grow", "fix", "fix", "undo"]) if history else "grow"
        if action == "undo":
            desk.run("undo_import", history.pop()[0])
        elif action == "grow":
            weeks = weeks | {len(weeks) + 1: a_week()}
            history.append((desk.load_for_id(sheet(weeks)), weeks))
        elif (fixed := weeks | {chance.choice(list(weeks)): a_week()}) != weeks:
            history.append((desk.load_for_id(sheet(fixed), "--replace", last), fixed))
        expected = Counter()
        for results in history[-1][1].values() if history else ():
            for name, points in map(str.split, results.split(", ")):
                expected[name] += int(points)
        assert totals(desk) == dict(expected)


def test_a_whole_sheet_stored_without_its_repeats_gets_them_from_the_migration(desk, sheet):
    desk.load("player,score\nCy,9")
    desk.load(sheet({1: "Ann 1, Bo 0"}))
    whole = desk.load_for_id(sheet({1: "Ann 1, Bo 0", 2: "Ann 1"}))
    EarlierEvent.objects.all().delete()

    migration = import_module("rankings.files.migrations.0003_existing_imports")
    migration.link_whole_sheets(apps, connection.schema_editor())

    desk.load(sheet({1: "Bo 1", 2: "Ann 1"}), "--replace", whole)
    assert totals(desk) == {"Cy": 9, "Ann": 1, "Bo": 1}


def test_the_same_file_counts_again_only_when_told_to(desk):
    file = "player,score\nann,1"
    desk.load(file)
    assert "--again" in desk.load(file, "--add")
    last = [desk.load_for_id(file, "--again") for _ in range(2)][-1]
    desk.load(file + "\nbo,1", "--replace", last)
    assert totals(desk) == {"ann": 3, "bo": 1}


def profiles():
    return list(Player.objects.order_by("pk").values_list("user_name", "country"))


def test_renames_are_announced_and_put_back(desk, new_desk, django_api):
    other, header = new_desk(), "ID,Name,Country,Points\n"
    desk.load(header + "1,Ann,SE,5\n2,Bo,NO,3")
    file = header + "1,Cy,DE,1\n2,Di,,2"
    for output in other.load(file, "--dry-run"), other.load(file):
        assert "player '1' on every board: name 'Ann' to 'Cy', country 'SE' to 'DE'" in output
    set_profile("2", user_name="Bob")

    other.run("undo_import", Import.objects.last().pk)

    assert profiles() == [("Ann", "SE"), ("Bob", "NO")]
    assert django_api.board(desk.slug).page(country="SE")["data"][0]["user_name"] == "Ann"


def test_names_follow_replacing_and_undoing_in_any_order(desk):
    set_profile("1", user_name="Ann")
    wrong = desk.load_for_id("ID,Name,Points\n1,Cy,1")
    right = desk.load_for_id("ID,Name,Points\n2,Cy,1", "--replace", wrong)
    assert profiles()[0] == ("Ann", "")
    third = desk.load_for_id("ID,Name,Points\n2,Cy,2", "--replace", right)
    assert profiles()[0] == ("Ann", "")
    for import_id in third, right:
        desk.run("undo_import", import_id)
    assert profiles()[0] == ("Cy", "")
    later = desk.load_for_id("ID,Name,Points\n1,Di,2")
    for import_id in wrong, later:
        desk.run("undo_import", import_id)
    assert profiles()[0] == ("Ann", "")


@pytest.mark.parametrize("way", ["same", "again", "undone", "undone and edited", "replaced twice"])
def test_an_erased_players_undated_rows_stay_out(desk, way):
    file = "ID,Name,Points\n1,Ann,5\n2,Mia Voss,9"
    first = desk.load_for_id(file)
    erase_player("2", "tests")
    if way.startswith("undone"):
        desk.run("undo_import", first)
    if way == "undone and edited":
        file = file.replace("5", "6")
    if way == "replaced twice":
        desk.load(file.replace("5", "6"), "--replace", first)
    options = {"again": ["--again"], "replaced twice": ["--replace", first]}.get(way, [])
    assert "Left out line 3, whose player has been erased" in desk.load(file, *options)
    assert (list(totals(desk)), profiles()) == (["1"], [("Ann", "")])
    desk.load("ID,Points\n2,1")
    assert totals(desk)["2"] == 1


def test_each_change_is_one_entry_in_the_trail(desk):
    first = desk.load_for_id("player,score\nann,1", "--reason", "one")
    second = desk.load_for_id("player,score\nann,2", "--replace", first, "--reason", "two")
    for _ in range(2):
        desk.run("undo_import", second, "--reason", "three")
    entries = AuditEntry.objects.exclude(action="create board").order_by("pk")
    assert [(each.action, each.reason) for each in entries] == [
        ("import", "one"),
        ("import", "two"),
        ("undo import", "three"),
    ]
    assert f"replaces import {first}" in entries[1].subject


@pytest.mark.parametrize("other", ["ANN", "Ann.", "Ａｎｎ", "Änn"])
def test_similar_names_stop_an_import_until_they_are_merged_or_kept(desk, other):
    file = f"Player,Points\nAnn,1\n{other},2"
    assert f"Line 3: {other!r} looks like 'Ann', on line 2" in desk.refused(file)
    kept = desk.load_for_id(file, "--similar-names", "keep")
    assert totals(desk) == {"Ann": 1, other: 2}
    assert "Nothing to add" in desk.load(file)
    desk.load(file, "--similar-names", "merge", "--replace", kept)
    assert totals(desk) == {"Ann": 3}


@pytest.mark.parametrize("most_compared", [100, 0])
def test_names_are_compared_with_the_players_on_the_board(
    desk, new_desk, django_api, monkeypatch, most_compared
):
    monkeypatch.setattr(lookalikes, "MOST_COMPARED", most_compared)
    django_api.board(desk.slug).fill({"Ann": 1, "Zoe\u0308": 1})
    django_api.board(new_desk().slug).send("Bo", 1)
    file = "Player,Points\nANN,2\nZoë,2\nBO,2"
    assert desk.refused(file).splitlines()[:-1] == [
        "Line 2: 'ANN' looks like 'Ann', who is on the board."
    ]
    desk.load(file, "--similar-names", "merge")
    assert totals(desk) == {"Ann": 3, "Zoe\u0308": 3, "BO": 2}


def test_ids_stay_exact_and_a_replaced_spelling_is_no_rival(desk):
    desk.load("user_id,points\nx,1\nX,2")
    first = desk.load_for_id("Player,Points\nANN,1")
    desk.load("Player,Points\nAnn,1", "--replace", first)
    assert totals(desk) == {"x": 1, "X": 2, "Ann": 1}


def test_rows_that_are_left_out_are_listed_and_counted(new_desk):
    desk, file = new_desk(max_points=10), "player,score\nann,1\nbo,11\n,3\n"
    assert "--skip-bad-rows" in desk.refused(file)
    output = desk.load(file, "--skip-bad-rows")
    assert re.findall(r"Left out line (\d)", output) == ["3", "4"]
    assert output.endswith("; left out 2 rows.\n")
    assert totals(desk) == {"ann": 1}
