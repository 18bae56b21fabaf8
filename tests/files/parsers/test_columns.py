"""The right columns are taken with no options, and an ambiguity names the options that end it."""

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
        ("First name,Surname,Club,Pts\nAnn,Li,A,1\nAnn,Wu,A,2", [("Ann Li", 1), ("Ann Wu", 2)]),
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
AMBIGUITIES = {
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
        ",Heat,Final\nName,Pts,Pts\nAnn,50,49",
        "'Pts (column 2)'",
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
        "Läufer,Team,Pts\nAnn,Reds,1\nBo,Reds,2",
        "'Läufer' ('Ann') and 'Team' ('Reds')",
        [[("Ann", 1), ("Bo", 2)], [("Reds", 1), ("Reds", 2)]],
    ),
    "two names under one value": (
        "Name,Member,Points\nAnn,yes,1\nBo,yes,2",
        "'yes' has the Name 'Bo' here, and 'Ann' on line 2",
        [[("Ann", 1), ("Bo", 2)], [("yes", 1), ("yes", 2)]],
    ),
    "namesakes": (
        "Name,Club,Pts\nAnn,Reds,1\nAnn,Blues,2\nBo,Reds,3",
        "'Ann' has the Club 'Blues' here, and 'Reds' on line 2",
        [[("Ann (Reds)", 1), ("Ann (Blues)", 2), ("Bo", 3)], [("Ann", 1), ("Ann", 2), ("Bo", 3)]],
    ),
    "namesakes in one race": (
        "Name,Age,Date,Pts\nAnn,20,2021-03-28,1\nAnn,50,2021-03-28,2",
        "'Ann' has the Age '50' here",
        [[("Ann (20)", 1), ("Ann (50)", 2)], [("Ann", 1), ("Ann", 2)]],
    ),
    "a game's own ids": (
        "steam_id,name,score\n71,Player,5\n72,Player,4",
        "'steam_id' ('71') and 'name' ('Player')",
        [[("71", 5), ("72", 4)], [("Player", 5), ("Player", 4)]],
    ),
    "a form's login is an address": (
        "Username,Name,Score\na@example.com,Ann,5",
        "'Username' ('a@example.com') and 'Name' ('Ann')",
        [[("a@example.com", 5)], [("Ann", 5)]],
    ),
    "positions are no points": ("Platz,Name,Punkte\n1.,Ann,12", "'Punkte'", [[("Ann", 12)]]),
    "a renamed login": (
        "uuid,username,score\na,Bo,5\na,Bob,4\nb,Cy,3",
        "'uuid' ('a') and 'username' ('Bo')",
        [[("a", 5), ("a", 4), ("b", 3)], [("Bo", 5), ("Bob", 4), ("Cy", 3)]],
    ),
    "one name in two places": (
        "Pos,Name,Points\n1,Bo,10\n2,Jo,8\n3,Jo,7",
        "'Jo' has the Pos '3' here, and '2' on line 3",
        [[("Bo", 10), ("Jo (2)", 8), ("Jo (3)", 7)], [("Bo", 10), ("Jo", 8), ("Jo", 7)]],
    ),
    "namesakes by any text": (
        "Name,School,Score\nSam,Oak,1\nSam,Elm,2\nBo,Oak,3",
        "'Sam' has the School 'Elm'",
        [[("Sam (Oak)", 1), ("Sam (Elm)", 2), ("Bo", 3)], [("Sam", 1), ("Sam", 2), ("Bo", 3)]],
    ),
    "namesakes by country": (
        "Name,Country,Score\nLi,CN,1\nLi,SG,2",
        "'Li' has the Country 'SG'",
        [[("Li (CN)", 1), ("Li (SG)", 2)], [("Li", 1), ("Li", 2)]],
    ),
    "a rating or final points": (
        "Name,Rating,Rd 1,Final Pts\nAnn,1800,1,2",
        "'Rating' ('1800'), 'Rd 1' ('1') and 'Final Pts' ('2')",
        [[("Ann", 1800)], [("Ann", 1)], [("Ann", 2)]],
    ),
    "a part or the whole": (
        "Name,Score,Handicap,Net\nAnn,90,18,72",
        "'Score' ('90') and 'Net' ('72')",
        [[("Ann", 90)], [("Ann", 72)]],
    ),
    "people before their clubs": (
        "Skipper,Club,Points\nAnn,Reds,1\nBo,Blues,2",
        "'Skipper' ('Ann') and 'Club' ('Reds')",
        [[("Ann", 1), ("Bo", 2)], [("Reds", 1), ("Blues", 2)]],
    ),
    "people who are members": (
        "Bowler,Member,Score\nAnn,Yes,1\nBo,No,2",
        "'Bowler' ('Ann') and 'Member' ('Yes')",
        [[("Ann", 1), ("Bo", 2)], [("Yes", 1), ("No", 2)]],
    ),
    "weeks with no total": (
        "Name,Week 1,Week 2\nAnn,1,250\nBo,,2",
        "'points=Week 1+Week 2'",
        [[("Ann", 251), ("Bo", 2)], [("Ann", 1)], [("Ann", 250), ("Bo", 2)]],
    ),
    "marks out of two totals": (
        "Name,Score\nAnn,8/10\nBo,9/20",
        "'8/10' is in /10, and others have /20",
        [[("Ann", 8), ("Bo", 9)]],
    ),
    "positions that disagree": (
        "Pos,Name,Points\n1st,Ann,3\n2nd,Bo,5",
        "5 would put 'Bo' ahead of 'Ann', but the file places them 2 and 1",
        [[("Ann", 3), ("Bo", 5)]],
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
    "chess boards": ("Board,Name,Pts\n1,Ann,1", "board '1' does not exist", [[("Ann", 1)]]),
    "unknown country": ("Name,Country,Pts\nAnn,Narnia,1", "not 'Narnia'", [[("Ann", 1)]]),
    "other versions": ("Name,Version,Pts\nAnn,1.2.3,1", "not '1.2.3'", [[("Ann", 1)]]),
}


@pytest.mark.parametrize("case", AMBIGUITIES)
def test_each_option_that_a_message_offers_leads_to_success(read, case):
    content, words, outcomes = AMBIGUITIES[case]
    message = read.refusal(content)
    assert words in message
    followed = [read.following([option]) for option in options_in(message)]
    assert [[(s.user_id, s.points) for s in scores] for scores in followed] == outcomes


@pytest.mark.parametrize(
    "content",
    [
        "Date,Home,Away,Home score,Away score\n2021-03-28,Reds,Blues,2,1",
        "Round,Team 1,FT,Team 2\n1,Reds,2-1,Blues",
        "HomeTeam,AwayTeam,FTHG,FTAG\nReds,Blues,2,1",
        "White,Black,Result\nAnn,Bo,1-0",
    ],
)
def test_one_side_of_a_match_is_not_offered_as_the_player(read, content):
    message = read.refusal(content)
    assert "Give each match two rows" in message
    assert not options_in(message)


def test_a_teams_home_and_away_points_are_no_match(read):
    assert read.pairs("Team,Home,Away,Pts\nReds,4,3,7") == [("Reds", 7)]


def test_time_and_points_are_rivals_on_a_board_of_times(read):
    message = read.refusal("Name,Time,Points\nAnn,23:10,25", TIMES)
    assert [read.following([each])[0].points for each in options_in(message)] == [25, 1390]


@pytest.mark.parametrize(
    "content", ["Name,Time,Kills\nAnn,18:30,4", "Date,Time,Player,Wins\n2021-03-28,18:30,Ann,4"]
)
def test_a_clock_beside_another_number_is_not_taken_for_the_points(read, content):
    assert read.following(options_in(read.refusal(content))[1:])[0].points == 4


@pytest.mark.parametrize(
    "content", ["Name,Time\nAnn,12.1\nBo,13", "Name,Result\nAnn,20:00\nBo,21:00"]
)
def test_the_slowest_does_not_win_a_board_that_was_not_made_for_times(new_desk, content):
    desk = new_desk(decimals=1)
    _, *fastest_wins = desk.refused(content).split("`")[1].split()
    desk.run(*fastest_wins)
    desk.load(content)
    assert [name for name, _ in desk.scores()] == ["Ann", "Bo"]


def test_namesakes_in_a_form_are_told_apart_without_showing_their_addresses(read):
    form = "Date,Email,Who,Score\n2021-03-28,a@example.com,Sam,1\n2021-04-03,b@example.com,Sam,2"
    split, _ = options_in(read.refusal(form, columns={"user_id": "Who"}))
    names = {score.user_id for score in read.following([split])}
    assert len(names) == 2
    assert "example" not in "".join(names)


@pytest.mark.parametrize(("period", "day"), [("monthly", "2021-03-28"), ("none", "2099-01-01")])
def test_a_guessed_date_moves_no_row_out_of_the_current_season(read, period, day):
    message = read.refusal(f"user_id,points,last_login\na,5,{day}", {"period": period})
    dated, undated = (read.following([each])[0].at for each in options_in(message))
    assert (f"{dated:%F}", undated) == (day, None)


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
