"""How a file gives a board's own columns."""

from decimal import Decimal

import pytest

from seasons.columns import Column
from tests.factories import BoardFactory
from tests.files.parsers.reading import options_in, workbook

LEAGUE = {"columns": (Column("gd", "Goal difference"), Column("played", order="none"))}
RACE = {"rule": "best", "columns": (Column("time", order="low", decimals=3, format="time"),)}


def results(scores):
    return [(score.points, score.columns) for score in scores]


@pytest.mark.parametrize(
    "content",
    [
        "Team,Pts,GD,Played\nA,3,+5,1\nB,0,−5,\n",
        "Team;goal DIFFERENCE;Pts;played\nA;5,0;3;1\nB;-5;0;-\n",
        '{"user_id": "A", "points": 3, "gd": 5, "played": 1}\n'
        '{"user_id": "B", "points": 0, "gd": -5}',
        '{"scores": [{"user_id": "A", "points": 3, "columns": {"gd": 5, "played": "1"}},'
        ' {"user_id": "B", "points": 0, "columns": {"gd": -5, "played": null}}]}',
        workbook(["Team", "Pts", "Goal_difference", "Played"], ["A", 3, 5, 1], ["B", 0, -5]),
    ],
    ids=["names", "label", "flat", "nested", "xlsx"],
)
def test_columns_are_found_by_name_or_label(read, content):
    assert results(read(content, LEAGUE)) == [(3, {"gd": 5, "played": 1}), (0, {"gd": -5})]


def test_the_board_s_column_is_not_guessed_to_be_another_field(read):
    (score,) = read("Name,Date,Time,Score\nAnn,2021-03-28,1:23.456,7\n", RACE)
    assert (score.points, score.columns, score.at.hour) == (7, {"time": Decimal("83.456")}, 0)
    assert "known to hold the points" in read.refusal("Name,Time\nAnn,1:23.456\n", RACE)


@pytest.mark.parametrize("label", ["Points", "Score"])
def test_a_label_leaves_the_points_alone(read, label):
    board = {"columns": (Column("runs", label),)}
    assert results(read(f"user_id,{label.lower()},runs\nann,1,2\n", board)) == [(1, {"runs": 2})]


def test_a_column_that_the_file_lacks_is_asked_about(read):
    message = read.refusal("Team,Pts,Diff\nA,3,2\nB,0,-2\n", LEAGUE)
    named, zero = options_in(message)
    assert (named, zero, message.count("Line")) == ("--column gd=Diff", "--column gd=", 1)
    assert results(read.following([named])) == [(3, {"gd": 2}), (0, {"gd": -2})]
    assert "No column holds played, so it is 0 in every row." in read.report.notes
    assert results(read.following([zero])) == [(3, {}), (0, {})]

    message = read.refusal("Name,Score\nAnn,1\n", RACE, columns={"time": ""})
    assert options_in(message) == ["--column time=HEADING"]


def test_chosen_columns_are_added_up_and_must_be_the_board_s(read):
    sheet = "Team,Pts,Home,Away\nA,3,2,-1\n"
    assert results(read(sheet, LEAGUE, columns={"gd": "Home+Away"})) == [(3, {"gd": 1})]
    assert "'dg' is no field. The fields are gd," in read.refusal(
        sheet, LEAGUE, columns={"dg": "Home"}
    )


def test_a_cell_in_doubt_is_named(read):
    assert "column GD: gd '2:10' reads as a time" in read.refusal("Team,Pts,GD\nA,3,2:10\n", LEAGUE)
    assert "--decimal comma" in read.refusal("Team;Pts;GD\nA;3;1,250\n", LEAGUE)
    assert "--units convert" in read.refusal("Name,Score,Time (ms)\nAnn,1,1500\n", RACE)
    assert results(read.following(["--units convert"])) == [(1, {"time": Decimal("1.5")})]


def test_each_row_gets_the_columns_of_the_board_that_it_names(read):
    BoardFactory(slug="league", **LEAGUE)
    sheet = "board,user_id,points,gd\nleague,a,3,2\n,a,1,\n"
    assert results(read(sheet)) == [(3, {"gd": 2}), (1, None)]


def test_positions_are_checked_against_the_columns_that_break_ties(read):
    table = "Pos,Team,Pts,GD\n1,A,9,{}\n2,B,9,4\n3,C,1,8\n"
    assert len(read(table.format(5), LEAGUE)) == 3
    assert "column GD: gd 4 would put 'B' ahead of 'A'" in read.refusal(table.format(3), LEAGUE)
    two_rounds = "Pos,Team,Pts,GD\n1,A,0,1\n2,B,0,0\n1,B,0,5\n2,A,0,4\n"
    assert len(read(two_rounds, LEAGUE)) == 4


def test_the_final_table_s_positions_allow_for_the_results_that_count(read):
    sheet = "Pos,Name,Pts\n1,Ann,9\n1,Ann,1\n2,Bo,6\n2,Bo,6\n3,Cy,20\n"
    assert len(read(sheet, {"counted": 1, "min_results": 2})) == 5
    assert "would put 'Bo' ahead of 'Ann'" in read.refusal(sheet, {"min_results": 2})
    assert "--positions ignore" in read.refusal(sheet, {"counted": 1})


def test_a_board_that_counts_results_says_that_a_total_is_one(read):
    read("Name,R1,R2,Total\nAnn,1,2,3\n", {"counted": 1})
    assert any("Each 'Total' is one result" in note for note in read.report.notes)
