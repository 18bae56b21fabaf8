"""The right columns are taken with no options, and a real doubt names the options that end it."""

from datetime import UTC, datetime

import pytest

from tests.files.parsers.reading import options_in, workbook

pytestmark = pytest.mark.stack("sqlite")

TIMES = {"rule": "best", "order": "low", "format": "time"}


def test_runners_of_one_team_are_ranked_apart(new_desk):
    desk = new_desk(**TIMES)
    desk.load("Name,Team,Time\nAnn,Reds,20:00\nBo,Reds,21:00\nCy,Blues,22:00")
    assert desk.scores() == [("Ann", "1200"), ("Bo", "1260"), ("Cy", "1320")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Team ID,Athlete,Points\n1,Ann,3\n1,Bo,2", [("Ann", 3), ("Bo", 2)]),
        ("TeamId,Name,Points\n1,Ann,3\n1,Bo,2", [("Ann", 3), ("Bo", 2)]),
        ("TeamId,Name,Points\n1,Reds,3\n2,Blues,2", [("1", 3), ("2", 2)]),
        ("Team,Top scorer,Pts\nReds,Ann,3\nBlues,Bo,2", [("Reds", 3), ("Blues", 2)]),
        ("First name,Surname,Club,Time\nAnn,Li,A,1\nAnn,Wu,A,2", [("Ann Li", 1), ("Ann Wu", 2)]),
        ("Name,Surname,Score\nAnn,Li,1\nAnn,Wu,2", [("Ann Li", 1), ("Ann Wu", 2)]),
        ("Place,Song,Points\n1,La,9\n2,Da,8", [("La", 9), ("Da", 8)]),
        ("Name,Time,Points\nAnn,23:10,25", [("Ann", 25)]),
        ("Name,Club,Date,Pts\nAnn,A,2021-03-28,1\nAnn,B,2021-04-03,2", [("Ann", 1), ("Ann", 2)]),
        ("Name,Date,Time,Points\nAnn,2021-03-28,45:10,25", [("Ann", 25)]),
        ("Name,Rating,Pts.\nAnn,1800,4", [("Ann", 4)]),
        ("Name,Result,Score\nAnn,won,4", [("Ann", 4)]),
        ("user_id,points,score,total\nann,1,2,3", [("ann", 1)]),
    ],
)
def test_an_ordinary_header_needs_no_option(read, content, expected):
    assert read.pairs(content) == expected


# The file, words of its message, and what each option that the message offers leads to.
DOUBTS = {
    "rating or total": (
        "Name,Rating,Rd 1,Rd 2,Total\nAnn,1800,1,0,1",
        "'Total' ('1') and 'Rating' ('1800')",
        [[("Ann", 1)], [("Ann", 1800)]],
    ),
    "points or their total": (
        "Name,Points,Total Points\nAnn,3,30",
        "'Points' ('3') and 'Total Points' ('30')",
        [[("Ann", 3)], [("Ann", 30)]],
    ),
    "one heading twice": (
        ",Heat,Final\nName,Time,Time\nAnn,50,49",
        "'Time (column 2)'",
        [[("Ann", 50)], [("Ann", 49)]],
    ),
    "merged headings": (
        "Name,Round 1,,Round 2,\n,Score,Time,Score,Time\nAnn,1,2,3,4",
        "'Score (Round 1)' ('1') and 'Score (Round 2)' ('3')",
        [[("Ann", 1)], [("Ann", 3)]],
    ),
    "a total merged down": (
        ",Round 1,Total\nName,Score,\nAnn,1,3",
        "'Score (Round 1)' ('1') and 'Total' ('3')",
        [[("Ann", 1)], [("Ann", 3)]],
    ),
    "unknown people in teams": (
        "Läufer,Team,Time\nAnn,Reds,1\nBo,Reds,2",
        "'Läufer' ('Ann') and 'Team' ('Reds')",
        [[("Ann", 1), ("Bo", 2)], [("Reds", 1), ("Reds", 2)]],
    ),
    "two names under one value": (
        "Name,Member,Points\nAnn,yes,1\nBo,yes,2",
        "'yes' has the Name 'Bo' here, and 'Ann' on line 2",
        [[("Ann", 1), ("Bo", 2)], [("yes", 1), ("yes", 2)]],
    ),
    "namesakes": (
        "Name,Club,Time\nAnn,Reds,1\nAnn,Blues,2",
        "'Ann' has the Club 'Blues' here, and 'Reds' on line 2",
        [[("Ann Reds", 1), ("Ann Blues", 2)], [("Ann", 1), ("Ann", 2)]],
    ),
    "namesakes in one race": (
        "Name,Age,Date,Time\nAnn,20,2021-03-28,1\nAnn,50,2021-03-28,2",
        "'Ann' has the Age '50' here",
        [[("Ann 20", 1), ("Ann 50", 2)], [("Ann", 1), ("Ann", 2)]],
    ),
    "ids of rows": (
        "id,name,score\n1,Ann,1\n2,Ann,2",
        "'id' ('1') and 'name' ('Ann')",
        [[("1", 1), ("2", 2)], [("Ann", 1), ("Ann", 2)]],
    ),
    "two dates": (
        "Name,Start,End,Score\nAnn,2021-03-28,2021-03-29,1",
        "'Start' ('2021-03-28') and 'End' ('2021-03-29')",
        [[("Ann", 1)]] * 3,
    ),
    "unknown points": (
        "Name,Rd 1,Net score\nAnn,1,36",
        "'Rd 1', 'Net score'",
        [[("Ann", 36)], [("Ann", 1)]],
    ),
    "blank heading": (
        ",Club house,Score\nAnn,A,1\nBo,A,2",
        "'column 1'",
        [[("Ann", 1), ("Bo", 2)], [("A", 1), ("A", 2)]],
    ),
    "no header": ("Ann,1\nBo,2", "there is no header", [[("Ann", 1), ("Bo", 2)]]),
    "json pairs": ('[["Ann", 1], ["Bo", 2]]', "'column 2'", [[("Ann", 1), ("Bo", 2)]]),
    "json lists": (
        '{"easy": [{"name": "Ann", "score": 1}], "very hard": [{"name": "Bo", "score": 2}]}',
        "'easy', 'very hard'",
        [[("Ann", 1)]],
    ),
    "unknown headings in a workbook": (
        workbook(["Cup"], ["Spieler", "Punkte"], ["Ann", 1]),
        "Line 2: no column is known to hold the points",
        [[("Ann", 1)]],
    ),
    "chess boards": ("Board,Name,Pts\n1,Ann,1", "board '1' does not exist", [[("Ann", 1)], []]),
    "unknown country": ("Name,Country,Pts\nAnn,Narnia,1", "not 'Narnia'", [[("Ann", 1)], []]),
    "other versions": ("Name,Version,Pts\nAnn,1.2.3,1", "not '1.2.3'", [[("Ann", 1)], []]),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_each_option_that_a_message_offers_leads_to_success(read, doubt):
    content, words, outcomes = DOUBTS[doubt]
    message = read.refusal(content)
    assert words in message
    followed = [read.following([option]) for option in options_in(message)]
    assert [[(s.user_id, s.points) for s in scores] for scores in followed] == outcomes


def test_time_and_points_are_rivals_on_a_board_of_times(read):
    message = read.refusal("Name,Time,Points\nAnn,23:10,25", TIMES)
    assert [read.following([each])[0].points for each in options_in(message)] == [25, 1390]


def test_one_message_asks_all_that_the_headings_leave_open(read):
    message = read.refusal("Spieler,Verein,Punkte\nAnn,A,1\nBo,A,2")
    player, _, points = options_in(message)
    assert [(s.user_id, s.points) for s in read.following([player, points])] == [
        ("Ann", 1),
        ("Bo", 2),
    ]


def test_a_misspelt_heading_is_named_with_those_that_are_there(read):
    message = read.refusal("Last Name,Town,Score\nLi,Oslo,1", columns={"user_id": "Lsat Name"})
    assert "no column is headed 'Lsat Name'" in message
    assert "'Last Name', 'Town', 'Score'" in message
    assert read.following(options_in(message))[0].user_id == "Li"


def test_a_code_of_two_countries_is_asked_about(read):
    message = read.refusal("Name,Country,Points\nAnn,BRN,1\nBo,SWE,2", skip_bad_rows=True)
    assert "'BRN' is ambiguous: Brunei with --country-codes iso, Bahrain with" in message
    assert [read.following([each])[0].country for each in options_in(message)] == ["BN", "BH"]


def test_the_earlier_submission_wins_a_tie_whatever_its_date_is_headed(new_desk):
    desk = new_desk(rule="best", ties="earliest", period="none")
    desk.load(
        "TeamId,TeamName,SubmissionDate,Score\n"
        "1,Late,2021-03-28 18:00:00,9\n2,Early,2021-03-27 18:00:00,9"
    )
    assert [(row["rank"], row["user_name"]) for row in desk.rows()] == [
        ("1", "Early"),
        ("2", "Late"),
    ]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Datum", "28.03.2021"),
        ("Set", "28 March 2021"),
        ("Time", "2021-03-28"),
        ("time", 1616889600),
    ],
)
def test_a_lone_column_of_dates_is_the_date(read, heading, cell):
    (score,) = read(f"Name,{heading},Score\nAnn,{cell},1")
    assert score.at == datetime(2021, 3, 28, tzinfo=UTC)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("DOB", "1990-03-28"), ("Record", "3-1-10"), ("K/D/A", "10/2/15"), ("Phone", "1616889600")],
)
def test_other_things_that_look_like_dates_are_not(read, heading, cell):
    assert read(f"Name,{heading},Score\nAnn,{cell},1")[0].at is None


def test_columns_are_offered_with_samples_even_when_the_file_is_refused(read):
    source = read.open("Cup\nForename,Surname,,Rating,Total\nAnn,Li,x,1800,3\nBo,Wu,,1700,2")
    assert source.columns() == [
        ("Forename", ["Ann", "Bo"], ""),
        ("Surname", ["Li", "Wu"], ""),
        ("column 3", ["x"], ""),
        ("Rating", ["1800", "1700"], ""),
        ("Total", ["3", "2"], ""),
        ("Forename+Surname", ["Ann Li", "Bo Wu"], "user_id"),
    ]
    assert read.open(b"\xff\x00\xff").columns() == []
