"""Rows that are no scores are left out and reported, and typed names get one spelling."""

import pytest

from rankings.files.faults import MOST_LISTED
from rankings.files.parsers.names import lookalike_key
from tests.files.parsers.reading import options_in

pytestmark = pytest.mark.stack("sqlite")

TABLE = "Name,Points\nAnn,3\nBo,5\n"
LOW = {"order": "low"}
PLAYERS = [("Ann", 3), ("Bo", 5)]


def left_out(read):
    return [note for note in read.report.reading() if note.startswith("Left out")]


@pytest.mark.parametrize("mark", ["DNF", "dns", "DQ", "WD", "NM", "-", "N/A", "Did not start"])
def test_a_player_with_no_result_is_left_out_and_reported(read, mark):
    assert read.pairs(f"Name,Time\nAnn,20:00\nBo,{mark}\nCy,\nDi", LOW) == [("Ann", 1200)]
    assert left_out(read) == [
        f"Left out line 3, as 'Bo' has no result ({mark}).",
        "Left out line 4, as 'Cy' has no result.",
        "Left out line 5, as 'Di' has no result.",
    ]


def test_those_who_stopped_early_do_not_win_where_less_is_better(read):
    results = "Pos,Name,Total\n1,Ann,280\nCUT,Bo,150\nDQ,Cy,270\n,Di,0:00:00"
    assert read.pairs(results, {"order": "low"}) == [("Ann", 280)]
    assert len(left_out(read)) == 3
    assert read.pairs("Pos,Name,Points\nRET,Ann,1\nDSQ,Bo,25") == [("Ann", 1)]


@pytest.mark.parametrize(
    "rows",
    [
        "Name,Result,Time\nAnn,ok,20:00\nBo,DNF,12:00",
        "Pos,Name,Time\n1,Ann,20:00\nNC,Bo,12:00",
        "Pos,Name,Time\n1,Ann,20:00\nDNF*,Bo,12:00",
        "Name,Time\nAnn,20:00\nBo,0",
        "Name,Time\nAnn,20:00\nBo,--:--",
        "Name,Time,Status\nAnn,20:00,OK\nBo,12:00,DSQ (rule 5)\nCy,13:00,MP",
    ],
)
def test_a_time_that_is_marked_as_unfinished_is_left_out(read, rows):
    assert read.pairs(rows, LOW) == [("Ann", 1200)]


@pytest.mark.parametrize("row", ["Bo,69,WD,69", "Bo,69,,69", "Bo,,,0"])
def test_a_total_of_too_few_rounds_is_asked_about_where_less_is_better(read, row):
    golf = f"Name,R1,R2,Total\nAnn,70,70,140\nCy,71,71,142\n{row}"
    options = options_in(read.refusal(golf, LOW))
    assert [len(read.following([each])) for each in options] == [2, 3]
    assert len(read(golf)) == 3


@pytest.mark.parametrize(
    ("rows", "board", "sign"),
    [
        ("Name,Time,Comment\nAnn,20:00,\nBo,12:00,Retired at 3k", LOW, "Retired at 3k under"),
        ("Name,Time\nAnn,20:00\nBo (DNF),12:00", LOW, "DNF after the name"),
        ("Name,Laps,Time\nAnn,10,20:00\nBo,9,19:00", LOW, "9 under Laps, where others have 10"),
        ("Name,Distance,Time\nAnn,10K,40:00\nBo,5K,25:00", LOW, "where others have 10K"),
        ("Name,Points,Notes\nAnn,20,\nBo,30,DQ", {}, "DQ under Notes"),
    ],
)
def test_a_winner_who_may_not_have_finished_is_asked_about(read, rows, board, sign):
    message = read.refusal(rows, board)
    assert sign in message
    skipped, kept = (read.following([each]) for each in options_in(message))
    assert ([s.user_id for s in skipped], len(kept)) == (["Ann"], 2)


@pytest.mark.parametrize(
    "rows",
    [
        "Name,Laps,Best lap\nAnn,10,1:20\nBo,9,1:21",
        "Name,Team,Time,Notes\nAnn,NC State,1:20,Cutting it fine\nBo,Reds,1:21,Returning",
        "Pos,Name,Time\n1,Ann,1:20\n2,Bo,1:21\n1,Cy,1:30\n3,Di,1:22\n2,Ed,1:31",
    ],
)
def test_finishers_are_not_asked_about(read, rows):
    assert len(read(rows, LOW)) == rows.count("\n")


@pytest.mark.parametrize(
    "rows",
    [
        "T1,Ann,140\nT1,Al,140\nT3,Bo,144\nT3,Cy,144",
        "3,Al,150\n1,Ann,140\n4,Cy,160\n2,Bo,144",
        "2,Bo,144\n1,Ann,140",
    ],
)
def test_positions_show_a_wrong_order_however_they_are_tied_or_sorted(read, rows):
    assert "144 would put 'Bo' ahead of" in read.refusal(f"Pos,Name,Total\n{rows}")
    assert len(read(f"Pos,Name,Total\n{rows}", LOW)) == len(rows.split())


def test_a_small_sum_by_chance_is_a_player(read):
    assert len(read("Name,Points\nAnn,1\nBo,0\nCy,2\nDi,3")) == 4


@pytest.mark.parametrize("header", ["Name,Wins,Points", "Team,Points", "Team,,,Points"])
def test_the_header_of_a_second_table_is_not_skipped(read, header):
    tables = f"Name,Points,Wins\nAl,20,1\n\n{header}\nCy,3,30"
    assert "header of another table" in read.refusal(tables, skip_bad_rows=True)


def test_skipping_is_not_offered_when_no_row_would_be_left(read):
    assert options_in(read.refusal("Name,Points\nAnn,lots")) == []


@pytest.mark.parametrize("last", ["Overall,8", "TOTAL GOALS,8"])
def test_a_labelled_sum_at_the_foot_is_left_out(read, last):
    assert read.pairs(TABLE + last) == PLAYERS


@pytest.mark.parametrize(
    "content",
    [
        TABLE + "Cy,1\nTotal for week,10",
        TABLE + "Cy,1\nYhteensä,9",
        TABLE + "Cy,1\nNumber of players,3",
        "Name,Points\nPoints Possible,10\nAnn,3\nBo,5\nCy,1",
    ],
)
def test_a_summary_in_other_words_is_asked_about(read, content):
    skip, keep = options_in(read.refusal(content))
    assert [s.user_id for s in read.following([skip])] == ["Ann", "Bo", "Cy"]
    assert len(read.following([keep])) == 4


def test_bad_rows_stop_the_import_unless_they_are_to_be_skipped(read):
    message = read.refusal(TABLE + ",4\nCy,lots\nDi,1,2")
    assert options_in(message) == ["--skip-bad-rows"]
    assert [(s.user_id, s.points) for s in read.following(["--skip-bad-rows"])] == PLAYERS
    assert [note[:15] for note in left_out(read)] == [f"Left out line {n}" for n in (4, 5, 6)]
    assert "not 'lots'" in left_out(read)[1]


def test_an_ambiguity_is_not_skipped_as_a_bad_row(read):
    message = read.refusal('Name,Points\nAnn,"1,250"\nBo,5', skip_bad_rows=True)
    assert options_in(message) == ["--decimal point", "--decimal comma"]


def test_rows_left_out_are_all_counted_and_the_first_are_listed(read):
    read(TABLE + "Cy,DNF\n" * (MOST_LISTED + 5))
    assert read.report.left_out.count == MOST_LISTED + 5
    assert left_out(read)[MOST_LISTED:] == ["Left out 5 more."]


@pytest.mark.parametrize(
    "label", ["Average", "Total", "TOTAL:", "Avg. ", "Reds total", "Mean score"]
)
@pytest.mark.parametrize("below", ["", "Cy,1"])
def test_a_row_that_may_be_a_summary_is_asked_about(read, label, below):
    message = read.refusal(f"{TABLE}{label},4\n{below}")
    assert f"Line 4: {label.strip()!r} may be a summary" in message
    skipped, kept = ([s.user_id for s in read.following([each])] for each in options_in(message))
    assert [each for each in kept if each not in skipped] == [label.strip()]


@pytest.mark.parametrize(
    "content",
    [
        TABLE + "Total,8",
        TABLE + ",8",
        TABLE + "Average,#DIV/0!",
        "Rank,Name,Points\n2,Ann,3\n1,Bo,5\nAverage,,4",
        "Rank,Name,Points\n2,Ann,3\n1,Bo,5\nTotal,2,8",
    ],
)
def test_a_row_that_is_clearly_a_summary_is_left_out_and_reported(read, content):
    assert read.pairs(content) == PLAYERS
    assert len(left_out(read)) == 1


def test_max_is_a_player_unless_among_summaries(read):
    assert read.pairs(TABLE + "Max,8") == [*PLAYERS, ("Max", 8)]
    assert read.pairs(TABLE + "Max,5\nAverage,4\nMin,3", summary_rows="skip") == PLAYERS


@pytest.mark.parametrize(
    "content",
    [
        "Name,Points\nTotal Eclipse,3\nSumi,5",
        "Team,Name,Points\nTotal,Ann,3\nTotal,Bo,5",
        "user_id,points\naverage,3\nbo,5",
    ],
)
def test_players_who_only_sound_like_summaries_are_kept(read, content):
    assert [points for _, points in read.pairs(content)] == [3, 5]


@pytest.mark.parametrize(
    "spelling",
    [
        "Zoe\u0308 Li",
        "Zoë  Li",
        "Zoë\tLi",
        '"Zoë\r\nLi"',
        "Zoë\bLi",
        "Zoë\0Li",
        "\u200eZoë\u00a0Li\u200b",
    ],
)
def test_forms_of_one_typed_name_are_one_player(read, spelling):
    assert read.pairs(f"Player,Points\n{spelling},1") == [("Zoë Li", 1)]
    assert read.source.typed_names


@pytest.mark.parametrize("heading", ["user_id", "username", "ID", "Player ID", "teamId"])
def test_ids_stay_exact_and_their_names_are_cleaned(read, heading):
    (score,) = read(f'{heading},Name,Points\nZoe\u0308  a/b,"Ann\nLi\b",1')
    assert (score.user_id, score.user_name) == ("Zoe\u0308  a/b", "Ann Li")
    assert not read.source.typed_names


@pytest.mark.parametrize(
    "names",
    [
        "Ann|ANN|Ann.|Ａｎｎ|Аnn|A n n",
        "Zoë|zoe|Zoe\u0308",
        "O'Brien|O’Brien|OBrien",
        "Strauß|STRAUSS",
    ],
)
def test_lookalikes_share_a_key(names):
    assert len({lookalike_key(name) for name in names.split("|")}) == 1


def test_different_names_have_different_keys():
    names = ["Ann", "Anna", "Ann2", "???", "!!!", "🦊", "🐺", "かき", "がき", "राम", "रमा"]
    assert len({lookalike_key(name) for name in names}) == len(names)
