"""Each format in which people save a file gives the scores of the clean one, or a clear refusal."""

import json
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pytest

from rankings.core.refusals import Refusal
from tests.files.parsers.reading import options_in, workbook

pytestmark = pytest.mark.stack("sqlite")

MARCH_28 = datetime(2021, 3, 28, tzinfo=UTC)
APRIL_3 = datetime(2021, 4, 3, tzinfo=UTC)
LOW = {"order": "low"}
CLEAN = "user_id,points,at\n007,1250.5,2021-03-28\nÅsa,-3,2021-04-03\n"
OBJECTS = [
    {"name": "007", "score": 1250.5, "date": "2021-03-28"},
    {"name": "Åsa", "score": -3, "date": "2021-04-03"},
]
EXPECTED = [("007", Decimal("1250.5"), MARCH_28), ("Åsa", -3, APRIL_3)]


def brief(scores):
    return [(score.user_id, score.points, score.at) for score in scores]


def day(moment):
    return moment.replace(tzinfo=None)


FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "semicolons": "user_id;points;at\n007;1.250,5;28.03.2021\nÅsa;-3;03.04.2021\n",
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": '"user_id", "points", "at"\n"007", "1,250.5", "2021-03-28"\nÅsa,−3,2021-04-03\n',
    "shouted header": CLEAN.replace("user_id,points,at", " USER ID ,Points:,AT"),
    "other names": CLEAN.replace("user_id,points,at", "Player,Score (pts),Date"),
    "name as the id": CLEAN.replace("user_id", "Name"),
    "extra columns": '#,user_id,note,points,at,\n1,007,"a\nb",1250.5,2021-03-28,\n'
    "2,Åsa,,-3,2021-04-03",
    "title": 'Club ladder; "spring", 2021\nPoints,,\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "joined files": CLEAN.replace("Åsa", "user_id,points,at\nÅsa"),
    "total row": CLEAN + "Total,1247.5,2 days\n",
    "json lines": '{"user_id": "007", "points": 1250.5, "at": "2021-03-28T00:00:00Z"}\n\n'
    '{"player": "Åsa", "score": -3, "date": "2021-04-03", "country": null, "note": [1]}\n',
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "big-endian unicode text": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "pasted into one column": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "header over two rows": CLEAN.replace("user_id,points,at", "Player,,\n,Points,Date"),
    "headings in two halves": CLEAN.replace("user_id,points,at", "Player,Total,\nName,Points,Date"),
    "heading above the header": ",Spring,\n" + CLEAN,
    "json list": json.dumps(OBJECTS, indent=2),
    "json with the list inside": json.dumps(
        {"name": "Cup", "total": 2, "rounds": [{"id": 1}], "data": {"standings": OBJECTS}}
    ),
    "json with nested players": json.dumps(
        [{"player": {"id": o["name"]}, "score": o["score"], "date": o["date"]} for o in OBJECTS]
    ),
    "json by player": json.dumps(
        {o["name"]: {"score": o["score"], "at": o["date"]} for o in OBJECTS}
    ),
    "json rows": json.dumps([list(OBJECTS[0]), *(list(o.values()) for o in OBJECTS)]),
    "xlsx": workbook(
        ["Club ladder"],
        [],
        ["Player", "Score", "Date"],
        [7, 1250.1 + 0.4000000000001, day(MARCH_28)],
        [],
        ["Åsa ", "-3", day(APRIL_3).date()],
        formats={"A4": "000"},
        more_sheets=[("Notes", ["Bring balls"])],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(read, form):
    assert brief(read(FORMS[form])) == EXPECTED


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        ("1 250|1\u202f250,5|1'250.5|+7|.5|1e3", "1250 1250.5 1250.5 7 0.5 1000"),
        ("½|1½|2 ½|-¾|3 1/2|1/2", "0.5 1.5 2.5 -0.75 3.5 0.5"),
        ("8 / 10|7,5/10|3 out of 10", "8 7.5 3"),
        ("1/2|2/2", "1 2"),
        ("1h 02m 03s|2m 3.5s|1m 23s 45ms|59s|1:23:456", "3723 123.5 83.045 59 83.456"),
        ("-3|E|+2", "-3 0 2"),
        ("12 pts|1 point|7", "12 1 7"),
        ("3*|20:00 PB|9.58 (WR)|10.1q", "3 1200 9.58 10.1"),
        ("25:10:00|25:11:32", "90600 90692"),
        ("7.58m|7.4 m", "7.58 7.4"),
        ("$1,250|$1,000,000", "1250 1000000"),
        ("１２５０|１２.５", "1250 12.5"),
        ("1,250|1,000,000", "1250 1000000"),
        ("1,250|12,5", "1.25 12.5"),
        ("1.250|2.000.000", "1250 2000000"),
        ("12,34,567|0,125", "1234567 0.125"),
        ("1:23.456|1:23,456|0:59|1:02:03.5|-1:00|1'23.4", "83.456 83.456 59 3723.5 -60 83.4"),
        ("9223372036854775807|922337203685477580.7", "9223372036854775807 922337203685477580.7"),
    ],
)
def test_spellings_of_points(read, texts, values):
    rows = "".join(f"ann\t{text}\n" for text in texts.split("|"))
    assert [s.points for s in read(f"player\tscore\n{rows}", LOW)] == list(
        map(Decimal, values.split())
    )


def test_three_decimals_are_read_as_such_where_the_board_has_them(read):
    assert read("player,time\nann,83.456", LOW | {"decimals": 3})[0].points == Decimal("83.456")
    laps = {"decimals": 3, "format": "time"}
    assert read("player;time\nann;83,456", laps)[0].points == Decimal("83.456")


@pytest.mark.parametrize(
    "text",
    [
        *("2021-03-28 18:30", "2021-03-28T20:30:00+02:00", "2021/03/28 18:30", "20210328T183000Z"),
        *("28/03/2021 18:30", "3/28/2021 6:30 PM", "28.3.2021 18.30", "28-Mar-21 18:30"),
        *("March 28th, 2021 at 6:30pm", "Sun, 28 Mar 2021 18:30:00 GMT", "2021-03-28 18:30 UTC"),
        *("Sun Mar 28 2021 20:30:00 GMT+0200 (Central European Summer Time)", "3/28/21 18:30"),
        *("1616956200", "1616956200000", "2021-03-28 20:30 UTC+2"),
    ],
)
def test_spellings_of_a_time(read, text):
    assert read(f"player\tscore\tdate\nann\t1\t{text}")[0].at == MARCH_28 + timedelta(hours=18.5)


def test_a_later_date_settles_the_order_of_an_earlier_one(read):
    for rows in ("03/04/2021\nbo,1,28/03/2021", "04/03/2021\nbo,1,03/28/2021"):
        assert [s.at for s in read(f"player,score,date\nann,1,{rows}")] == [APRIL_3, MARCH_28]


def test_a_time_without_an_offset_is_in_the_boards_zone_unless_the_heading_says_utc(read):
    tokyo = {"timezone": "Asia/Tokyo"}
    assert read("player,score,date,time\nann,1,2021-03-28,09:00", tokyo)[0].at == MARCH_28
    sheet = workbook(["player", "score", "date", "time"], ["ann", 1, "2021-03-28", time(9)])
    assert read(sheet, tokyo)[0].at == MARCH_28
    assert read("player,score,Date (UTC)\nann,1,2021-03-28", tokyo)[0].at == MARCH_28


def test_lap_times_in_a_workbook(read):
    laps = workbook(
        ["Driver", "Lap time"],
        ["ann", time(0, 1, 23, 456000)],
        ["bo", timedelta(hours=25, seconds=1)],
        ["cy", time(1, 23)],
        formats={"B2": "mm:ss.000", "B4": "h:mm"},
    )
    assert [score.points for score in read(laps, LOW)] == [Decimal("83.456"), 90_001, 83]


@pytest.mark.parametrize(
    "content",
    [
        "Name,Time\nAnn,25:10:00\nBo,1:02:03",
        workbook(["Name", "Time"], ["Ann", timedelta(minutes=1510)], ["Bo", time(1, 2, 3)]),
    ],
    ids=["csv", "xlsx"],
)
def test_minutes_that_a_spreadsheet_took_for_hours_are_asked_about(read, content):
    options = options_in(read.refusal(content, LOW))
    followed = [[s.points for s in read.following([each])] for each in options]
    assert followed == [[1510, 3723], [90_600, 3723]]


def test_every_field_of_a_score(read):
    (score,) = read(
        "Player ID,Player,Points,Match ID,Version,Country,Avatar,Metadata,Correction\n"
        '7,Ann,1,m1,41,Sweden,https://example.com/a,"{""lap"": 1.10}",late'
    )
    assert (score.user_id, score.user_name, score.event_id, score.version) == ("7", "Ann", "m1", 41)
    assert (score.country, score.avatar_url) == ("SE", "https://example.com/a")
    assert (score.metadata, score.correction) == ({"lap": Decimal("1.10")}, "late")


TWO_SHEETS = workbook(["player", "score"], ["ann", 1250], more_sheets=[("Old", ["name", "score"])])


@pytest.mark.parametrize(
    ("content", "words", "settled_by"),
    [
        ('player,score\nann,"1,250"', "Line 2, column score|--decimal point", {"decimal": "point"}),
        ("player;score\nann;1.250", "Line 2|1250 with --decimal comma", {"decimal": "comma"}),
        ("player,score\nann,1.250", "Line 2|ambiguous", {"decimal": "comma"}),
        (
            "player,score,date\nann,1250,03/04/2021",
            "Line 2, column date|3 April 2021 with --date-order dmy|4 March 2021",
            {"date_order": "dmy"},
        ),
        (
            "player,score\nann,1250\nRené,1".encode("cp1252"),
            "Line 3|UTF-8|--encoding",
            {"encoding": "cp1252"},
        ),
        (
            "player\tscore\nann\t1250".encode("utf-16-le"),
            "Line 1|--encoding utf-16-le",
            {"encoding": "utf-16-le"},
        ),
        ("id,player,score\n1,ann,1250", "Line 1|--column", {"columns": {"user_id": "player"}}),
        (
            "Spieler,Punkte\nann,1250",
            "'Spieler', 'Punkte'|--column points=Punkte",
            {"columns": {"user_id": "spieler", "points": "Punkte"}},
        ),
        (
            "player,score,date,time\nann,1250,2021-03-28,18.30",
            "Line 2, column time|--column time_of_day=",
            {"columns": {"time_of_day": ""}},
        ),
        (TWO_SHEETS, "'Sheet', 'Old'|--sheet", {"sheet": "Sheet"}),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_what_is_ambiguous_names_the_option_that_settles_it(read, content, words, settled_by):
    with pytest.raises(Refusal) as caught:
        read(content)
    assert [each for each in words.split("|") if each not in str(caught.value)] == []
    assert brief(read(content, **settled_by))[0][:2] == ("ann", 1250)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("ann,1\nbo,2", "header"),
        ("player,score,score\nann,1,2", "score (column 3)"),
        ("player,score\nann,1,250", "Line 2: it has 3 cells"),
        ('player,score\n"ann,1\nbo,2\n', "Line 2: its quotes"),
        ('player,note,score\nann,"a\nb",1\nbo,,lots', "Line 4, column score"),
        ("player,score\nann,NaN", "must be a number"),
        ("player,score\nann,1:75", "must be a number"),
        ("player;score\nann;1,25,0", "must be a number"),
        (
            "player;score\na;1,5\nb;1.5\nc;1.250",
            "Line 4, column score: points '1.250' is ambiguous",
        ),
        ("player,score\nann,1.23457E+11", "rounded by a spreadsheet"),
        ("player,score\n7.65612E+16,1", "rounded by a spreadsheet"),
        ("user_id,score\na\bb,1", "Line 2, column user_id: user_id must be"),
        ("player,score,date\nann,1,March 2021", "needs a year, a month and a day"),
        ("player,score,date\nann,1,44283", "day number"),
        ("player,score,date\nann,1,31/02/2021", "not a day of the calendar"),
        ("player,score,date\nann,1,03/04/21", "ambiguous"),
        ("player,score,date\nann,1,2021-03-28 18:30 CST", "offset"),
        ("player,score,country\nann,1,Narnia", "Line 2, column country"),
        ("player,score,version\nann,1,-1", "whole number"),
        ("player,score\n" + "a" * 200_000, "Line 2: it is over the limit"),
        ('{"user_id": "a", "points": 1}\n{"user_id": "b"', "Line 2: this is not one JSON object"),
        ('{"user_id": "a", "points": true}', "must be a number"),
        ('{"user_id": "a", "points": ' + "[" * 50_000, "Line 1"),
        ('[\n{"user_id": "a",\n"points": 1,}]', "Line 3: this is not valid JSON"),
        ('[{"user_id": "a", "points": 1}, 7]', "Item 2: '7' is not a row"),
        (
            '[{"user_id": "a", "points": 1}, {"points": 1}]',
            "Item 2, column user_id: user_id is empty",
        ),
        ("player,time\nann,1:32:03.8\nbo,+22.4", "'+22.4' is a gap to the winner"),
        ("player,score\nann,7.5m\nbo,750cm", "'7.5m' is in m, and others have cm"),
        ("player,time\nann,1.02.03", "'1.02.03' may be 1:02:03 or 1:02.03"),
        ("player,mark\nann,5'11", "reads as a time"),
        (workbook(["player", "score"], ["ann", "=1+1"]), "formula with no result"),
        ("player,score\nann,1.2k", "must be a number"),
        ("player,score\nann,E", "must be a number"),
        (b"PK\x03\x04 cut short", "cannot be read as xlsx"),
        (b"\xd0\xcf\x11\xe0", "xls file"),
        (workbook(["player", "score"], ["#REF!", 1]), "Line 2, column player: user_id holds the"),
        (workbook(["player", "score"], [76561198000000000, 1]), "rounded by a spreadsheet"),
        (workbook(["player", "score"], [day(APRIL_3), 1]), "not a date"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_named(read, content, words):
    with pytest.raises(Refusal) as caught:
        read(content)
    assert words in str(caught.value)


def test_a_blank_date_in_a_sheet_is_not_taken_for_today(read):
    with pytest.raises(Refusal, match="Line 3, column Date"):
        read("Player,Score,Date\nann,1,2021-03-28\nbo,2,", {"period": "monthly"})


@pytest.mark.parametrize(
    "content",
    [
        '{"standings": [{"name": "Reds", "score": 30}]}',
        '{"name": "Reds", "score": 30}',
        '{"name": "Reds", "score": 30, "laps": [{"time": 3}]}\n',
        '{"Reds": 30}',
        '{"meta": {"page": 1}, "lists": [{"year": 2021, "rows": [{"team": "Reds", "pts": "30"}]}]}',
    ],
)
def test_the_scores_are_found_in_json(read, content):
    assert read.pairs(content) == [("Reds", 30)]


def test_an_object_without_points_is_not_ranked_by_another_number(read):
    lines = '{"name": "Ann", "points": 3, "time": 70}\n{"name": "Bo", "time": 80}'
    assert read.pairs(lines) == [("Ann", 3)]
    assert "Left out line 2, as 'Bo' has no result." in read.report.reading()


def test_a_key_that_first_appears_late_is_read(read):
    lines = (
        '{"user_id": "a", "points": 1}\n' * 300 + '{"user_id": "b", "points": 1, "country": "SE"}'
    )
    assert read(lines)[-1].country == "SE"


@pytest.mark.parametrize(
    ("unit", "cell", "seconds"), [("ms", "83456", "83.456"), ("min", "20.5", "1230")]
)
def test_a_unit_in_the_heading_is_asked_about_on_a_board_of_times(read, unit, cell, seconds):
    laps = f"Name,Time ({unit})\nAnn,{cell}"
    options = options_in(read.refusal(laps, {"format": "time", "decimals": 3}))
    assert [read.following([each])[0].points for each in options] == [
        Decimal(seconds),
        Decimal(cell),
    ]
    assert read.pairs(laps, LOW) == [("Ann", Decimal(cell))]


def test_only_a_fraction_without_end_is_rounded_as_its_cell_shows_it(read):
    sheet = workbook(
        ["Name", "Score"], ["Ann", 2 / 3], ["Bo", 1.26], formats={"B2": "0.00", "B3": "0.0"}
    )
    assert read.pairs(sheet) == [("Ann", Decimal("0.67")), ("Bo", Decimal("1.26"))]


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ("GER|NED|SUI|DEU|ger|ENG|KOS", "DE NL CH DE DE GB XK"),
        ("Sweden|south korea|Great Britain|Côte d'Ivoire|🇸🇪|NA", "SE KR GB CI SE NA"),
        ("BRN|GER", "BH DE"),
        ("BRN|DEU", "BN DE"),
        ("FID|-|N/A", "None None None"),
    ],
)
def test_spellings_of_a_country(read, cells, codes):
    rows = "".join(f"p{n},1,{cell}\n" for n, cell in enumerate(cells.split("|")))
    assert [str(s.country) for s in read(f"Name,Points,Country\n{rows}")] == codes.split()


def test_float_noise_is_dropped_from_cells_as_from_the_api(new_desk):
    for content in (
        "Name,Time\nAnn,83.45600128173828\nBo,0.30000000000000004",
        workbook(["Name", "Time"], ["Ann", 83.45600128173828], ["Bo", 1.3 - 1]),
    ):
        desk = new_desk(decimals=3, format="time")
        desk.load(content)
        assert [Decimal(score) for _, score in desk.scores()] == [Decimal("83.456"), Decimal("0.3")]
