"""Imports into grouped boards, leagues and team boards."""

import pytest
import time_machine
from django.core.management import CommandError

from rankings.consistency.check import Check
from rankings.core.refusals import Refusal
from rankings.files import importing
from rankings.files.writing import write_chunks
from rankings.models import Event, Standing
from rankings.moderation import voids
from rankings.moderation.ledger import EventFilter
from seasons.leagues import League
from seasons.models import Season

on_one_stack = pytest.mark.stack("sqlite")
RAIDS = "Guild,Player,Points,Match id\nred,Ann,5,m1\nblue,Ann,7,m1\nred,Bo,3,m1\n"
RAIDED = {("red", "Ann"): 5, ("blue", "Ann"): 7, ("red", "Bo"): 3}


def scores(slug, **where):
    """By group and player, once the check has found the ledger and the ranks to agree."""
    assert Check().run().differences == 0
    ranked = Standing.objects.filter(season__board__slug=slug, sort_key__isnull=False, **where)
    return {(each.group, each.player_id): each.score for each in ranked}


@pytest.fixture
def desk(new_desk):
    return new_desk(grouped=True)


def test_replacing_and_undoing_go_by_group_and_the_teams_follow(desk, django_api):
    desk.run("create_board", "guilds", "--teams-of", desk.slug)

    def teams():
        return {team: score for _, team, score in django_api.board("guilds").table()}

    first = desk.load_for_id(RAIDS)
    assert (scores(desk.slug), teams()) == (RAIDED, {"red": 8, "blue": 7})
    assert "Nothing to add" in desk.load(RAIDS)
    corrected = "Guild,Player,Points,Match id\nblue,Ann,1,m1\ngreen,Ann,2,m1\nred,Bo,3,m1\n"
    assert "changes a result for 'Ann' in 'blue'" in desk.refused(corrected)
    output = desk.load(corrected, "--replace", first)
    assert "voids 1 result that this file lacks" in output
    assert "('Ann' in 'red' 5)" in output
    assert scores(desk.slug) == {("blue", "Ann"): 1, ("green", "Ann"): 2, ("red", "Bo"): 3}
    assert teams() == {"red": 3, "green": 2, "blue": 1}
    desk.run("undo_import", int(first) + 1)
    assert (scores(desk.slug), teams()) == (RAIDED, {"red": 8, "blue": 7})
    assert set(Event.objects.filter(void_id=None).values_list("event_id", flat=True)) == {"m1"}


def fail_at_the_end(*args):
    yield from write_chunks(*args)
    raise Refusal("unavailable", "Cut short")


def test_a_failed_import_does_not_make_a_private_boards_players_public(
    desk, django_api, monkeypatch
):
    desk.run("change_board", desk.slug, "--period=monthly", "--visibility=private")
    monkeypatch.setattr(importing, "write_chunks", fail_at_the_end)
    assert "Cut short" in desk.refused(RAIDS, "--season=2021-03")
    assert django_api.get("/v1/players/Ann").status_code == 404


def test_a_failed_import_leaves_no_past_season_to_its_board_or_its_teams(desk, monkeypatch):
    desk.run("create_board", "guilds", "--teams-of", desk.slug)
    desk.run("change_board", desk.slug, "--period=monthly")
    monkeypatch.setattr(importing, "write_chunks", fail_at_the_end)
    assert "Cut short" in desk.refused(RAIDS, "--season=2021-03")
    assert (Season.objects.count(), Standing.objects.count(), scores(desk.slug)) == (0, 0, {})


@on_one_stack
@pytest.mark.parametrize("rest", ["\nann,5", ",at\nann,5,2021-03-28", ",event_id\nann,5,m1"])
def test_the_same_row_in_another_group_is_another_result(new_desk, rest):
    desk, file = new_desk(grouped=True, period="none"), f"user_id,points{rest}\n"
    desk.load(file, "--group=red")
    assert desk.load(file, "--group=blue").partition(": ")[2].startswith("added 1 score")
    assert "Nothing to add" in desk.load(file, "--group=red")
    assert scores(desk.slug) == {("red", "ann"): 5, ("blue", "ann"): 5}


@on_one_stack
def test_an_export_fills_another_board_with_the_same_groups(desk, new_desk):
    desk.load(f"{RAIDS}=odd,Cy,1,m1\n")
    copy = new_desk(grouped=True)
    copy.load(desk.export())
    assert scores(copy.slug) == RAIDED | {("=odd", "Cy"): 1}


@on_one_stack
def test_a_moderator_s_void_stays_on_its_own_group_s_row(desk):
    first = desk.load_for_id(RAIDS)
    voids.void_events(EventFilter(ids=(Event.objects.get(group="red", player="Ann").pk,)), "t", "r")
    desk.load(f"{RAIDS}red,Cy,1,m1\n", "--replace", first)
    assert scores(desk.slug) == {("blue", "Ann"): 7, ("red", "Bo"): 3, ("red", "Cy"): 1}


@on_one_stack
def test_limits_count_within_a_group(new_desk):
    once, summed = new_desk(grouped=True, max_results=1), new_desk(grouped=True)
    once.load(RAIDS)
    once.load("user_id,points\nAnn,1\n", "--group=green")
    assert "'Ann' in 'red' would have 2" in once.refused("user_id,points\nAnn,1\n", "--group=red")
    large = f"user_id,points\nann,{2**62}\n"
    summed.load(large, "--group=red")
    summed.load(large, "--group=blue")
    assert "'ann' in 'red' past 64 bits" in summed.refused(large, "--group=red", "--again")


@on_one_stack
def test_names_and_positions_are_compared_within_a_group(desk):
    desk.load("Pos,Clan,Name,Points\n1,red,Ann,5\n2,red,Bo,4\n3,blue,ANN,9\n")
    later = "Clan,Name,Points\nred,ann,1\nblue,ann,2\nRed,ann,3\n"
    assert "'ann' looks like 'ANN', who is in group 'blue'" in desk.refused(later)
    assert "'Red' and 'red' look alike" in desk.load(later, "--similar-names=merge")
    merged = {("red", "Ann"): 6, ("blue", "ANN"): 11}
    assert scores(desk.slug) == merged | {("red", "Bo"): 4, ("Red", "ann"): 3}


@on_one_stack
@pytest.mark.parametrize(
    ("file", "flags", "words"),
    [
        ("Player,Level,Points\nann,7,5", (), "--column group=Level"),
        ("Player,Team,Points\nann,red,5", (), "--column group=Team, or give all the rows one"),
        ("Player,Guild,Clan,Points\nann,a,b,5", (), "could each hold group"),
        ("Guild,Points\nred,5\nblue,3", (), "no column is known to hold the player"),
        ("Guild,Points\nred,5", ("--column=group=", "--group=a"), "known to hold the player"),
        ("Player,Guild,Points\nann,red,5\nbo,,1", (), "Line 3, column Guild: group is empty"),
        ("Player,Guild,Points\nann,red,5", ("--group=blue",), "is 'red', unlike --group"),
        ("Player,Points\nann,5", (f"--group={'x' * 65}",), "group must be"),
    ],
)
def test_a_group_is_never_guessed_and_is_never_the_player(desk, file, flags, words):
    assert words in desk.refused(file, *flags)


@on_one_stack
def test_other_boards_take_no_group(new_desk):
    plain, source = new_desk(), new_desk(grouped=True)
    assert "Ignored 'group'" in plain.load("group,user_id,points\nred,ann,5\nblue,ann,1\n")
    assert plain.scores() == [("ann", "6")]
    assert "is not grouped" in plain.refused(RAIDS, "--group=red")
    assert "is not grouped" in plain.refused(RAIDS, "--column=group=Guild")
    source.run("create_board", "guilds", "--teams-of", source.slug)
    with pytest.raises(CommandError, match=f"Import them into '{source.slug}'"):
        source.run("import_scores", source.save(RAIDS), "--board=guilds")


def test_a_preview_ranks_each_group_with_the_players_who_are_there(desk):
    desk.load(RAIDS)
    rows = "".join(f"z{number},Di,1\n" for number in range(11))
    output = desk.load(f"Guild,Player,Points\nred,Cy,4\nred,Bo,9\n{rows}", "--dry-run")
    red = output.partition("group red would have 3 players:\n")[2].split()[:9]
    assert red == ["1", "12", "Bo", "2", "5", "Ann", "3", "4", "Cy"]
    assert (output.count("would have"), "and 2 more groups" in output) == (10, True)
    assert scores(desk.slug) == RAIDED


def test_a_league_seats_players_in_its_current_season_alone(new_desk):
    desk = new_desk(period="daily", grace=0, league=League(("low", "high"), 2, 1, 1))
    file = "group,user_id,points,event_id\nx,ann,5,m1\nx,bo,3,m1\ny,cy,1,m1\n"
    with time_machine.travel("2031-03-01T12:00Z"):
        assert "would seat 3 players" in desk.load(file, "--dry-run")
        first = desk.load_for_id(file)
        assert "skipped 3" in desk.load(f"{file}y,cy,1,m2\n")
        assert scores(desk.slug) == {("low-1", "ann"): 5, ("low-1", "bo"): 3, ("low-2", "cy"): 2}
    with time_machine.travel("2031-03-02T12:00Z"):
        late = "user_id,points,event_id\nbo,9,m3\ndi,1,m3\n", "--season=previous"
        assert "Line 3: 'di' has no seat in season 2031-03-01" in desk.refused(*late)
        preview = desk.load(*late, "--skip-bad-rows", "--dry-run")
        assert "group low-1 would have 2 players" in preview
        desk.load(*late, "--skip-bad-rows")
        desk.run("undo_import", first)
        assert scores(desk.slug) == {("low-1", "bo"): 9, ("low-2", "cy"): 1}
