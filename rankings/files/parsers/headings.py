"""Every heading that the importer knows, and the search for the row that holds the headings."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rankings.files.parsers.names import canonical_name
from rankings.files.parsers.numbers import is_number

LINES_ABOVE_HEADER = 50


def words(text: str, ending: str = "") -> frozenset[str]:
    """A set from a list with spaces between its members, and underscores within them."""
    return frozenset(word.replace("_", " ") + ending for word in text.split())


_PEOPLE = (
    "player user member driver participant athlete runner rider swimmer golfer competitor"
    " contestant entrant student"
)
PLAYER_IDS = words(f"{_PEOPLE} account", "id") | {"uid"}
PLAYERS = words(f"{_PEOPLE} username handle nickname nick gamertag")
NAMES = words(f"{_PEOPLE} display full your", "name") - {"username"} | {"name"}
FIRST_NAMES = words("firstname first forename givenname")
LAST_NAMES = words("lastname last surname familyname")
TEAM_IDS = words("team club", "id")
TEAMS = words("team teamname club clubname squad")
# The headings of a sheet that has a whole match on each row.
SIDES = [
    (words("home hometeam homeplayer"), words("away awayteam awayplayer visitor visitors")),
    (words("team1 teama player1 playera"), words("team2 teamb player2 playerb")),
    (words("white whiteplayer"), words("black blackplayer")),
    (words("winner"), words("loser")),
]
POINTS = words("points pts point")
LAPS = words("laptime bestlap besttime")
SCORES = words("score highscore hiscore") | LAPS
TOTALS = words("total tot sum grandtotal totalpoints totalpts totalscore finalscore pointstotal")
RATINGS = words("rating elo")
TIMES = words("time totaltime finishtime finaltime nettime chiptime guntime officialtime")
RESULTS = words("result mark")
DATES = words(
    "date datetime timestamp when playedat playedon dateplayed matchdate gamedate racedate"
    " eventdate achievedat"
)
RECORDING_DATES = words("createdat submittedat recordedat")
POSITIONS = words("pos position place placing pl rank rk platz rang")
STATUSES = POSITIONS | {"status", "result"}
REMARKS = STATUSES | words("note notes comment comments remark remarks")
# How far each player got, which makes their times or strokes comparable or not.
DISTANCES = words("laps distance dist holes thru")
# They describe a person, and stay the same for the length of an event.
PERSONAL = words("bib bibno bibnumber age") | TEAM_IDS | TEAMS
# These fields go by their headings alone, and take the first group of which the file has one.
BY_HEADING_ALONE = {
    field: [words(group) for group in groups.split(",")]
    for field, groups in {
        "event_id": "eventid, matchid gameid raceid",
        "board": "board leaderboard",
        "group": "group groupid, guildid clanid allianceid,"
        " guild clan alliance faction groupname guildname clanname alliancename",
        "version": "version",
        "country": "country, countrycode, nation nationality, nat noc fed",
        "avatar_url": "avatarurl, avatar",
        "metadata": "metadata",
        "correction": "correction",
    }.items()
}
GROUPS = frozenset[str]().union(*BY_HEADING_ALONE["group"])
ends_in_id = re.compile(r"(?:^|[\W_])(?i:u?u?id|guid)$|[a-z](?:Id|ID)$").search
sounds_like_points = re.compile(
    r"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:points?|pts|score|total|final|nett?|overall)(?![a-z])"
).search
# Dates of the player, not of the result. Under K/D/A are three numbers that are no date at all.
is_other_date = re.compile(
    r"birth|born|(?<![a-z])d\W?o\W?b\b|joined|since|regist|expir|^\w/\w/\w$", re.IGNORECASE
).search

_FOR_PLAYER = PLAYER_IDS | PLAYERS | NAMES | LAST_NAMES | TEAM_IDS | TEAMS | {"userid", "id"}
POINTS_GROUPS = POINTS, SCORES, TOTALS, RATINGS, TIMES, RESULTS
FOR_POINTS = frozenset().union(*POINTS_GROUPS)
_KNOWN = _FOR_PLAYER | FOR_POINTS | FIRST_NAMES | DATES | {"country"}
# A unit in brackets, and all that is not a letter or a digit.
_DECORATION = re.compile(r"(?<=\w)\s*[(\[][^()\[\]]*[)\]]|[\W_]")
_LONGEST_HEADING = 200


class Header(NamedTuple):
    """Ordered so that the greater of two is the likelier."""

    # How many of the player and the points it has a heading for.
    fields_named: int
    width: int
    headings: tuple[str, ...]
    # The rows that it takes up. There are none in a file with no header.
    rows: range


def plain(heading: str) -> str:
    return _DECORATION.sub("", heading[:_LONGEST_HEADING].casefold())


def fields_named(cells: Iterable[object], chosen: Mapping[str, str]) -> int:
    """How many of the player and the points have a heading among these cells."""
    names = {plain(str(cell)) or str(cell) for cell in cells if cell != ""}
    count = 0
    for field, usual in ("user_id", _FOR_PLAYER), ("points", FOR_POINTS):
        wanted = chosen.get(field)
        spellings = {plain(wanted) or wanted, plain(wanted.split("+")[0])} if wanted else usual
        count += not names.isdisjoint(spellings)
    return count


def find_header(rows: Sequence[Sequence[object]], chosen: Mapping[str, str]) -> Header:
    """The first row that names both fields, or else the likeliest, for a message to quote."""
    pairs = list(zip_longest(rows, rows[1:], fillvalue=()))
    for choices in (chosen, {}) if chosen else (chosen,):
        for index, (row, below) in enumerate(pairs):
            if _continues(row, below, choices):
                return _header(_joined(row, below), range(index, index + 2), chosen)
            if fields_named(row, choices) == 2:
                return _header(row, range(index, index + 1), chosen)
    widths = [len(row) - row.count("") for row in rows]
    # A title is narrower than the table. A header may leave one column blank.
    least = max(min(2, max(widths)), max(widths) - 1)
    wide = [index for index, width in enumerate(widths) if width >= least]
    named = (i for i in range(wide[0] + 1) if widths[i] > 1 and fields_named(rows[i], chosen))
    index = max(named, default=wide[0])
    row = rows[index]
    if fields_named(row, chosen) or not any(map(is_number, row)):
        return _header(row, range(index, index + 1), chosen)
    first = next(i for i, each in enumerate(rows) if any(map(is_number, each)))
    return Header(0, widths[index], unique([""] * max(map(len, rows))), range(first, first))


def _continues(row: Sequence[object], below: Sequence[object], chosen: Mapping[str, str]) -> bool:
    """Whether the two rows are one header, as under cells that were merged."""
    if row == below or not any(row) or not any(below) or any(map(is_number, below)):
        return False
    if fields_named(row, chosen) < fields_named(below, chosen) == 2:
        # Whole by itself, unless a heading such as Total was merged down over it.
        pairs = list(zip_longest(row, below, fillvalue=""))[1:]
        return any(lower == "" and plain(str(upper)) in FOR_POINTS for upper, lower in pairs)
    if fields_named(row, chosen) == 2 and not any(plain(str(c)) in FOR_POINTS for c in below):
        return False
    return fields_named(_joined(row, below), chosen) == 2


def _joined(row: Sequence[object], below: Sequence[object]) -> list[str]:
    """A merged cell has its text in its first column only, and stands over the next ones too."""
    headings, merged = [], ""
    for upper, lower in zip_longest(map(str, row), map(str, below), fillvalue=""):
        merged = (upper or merged) if lower else ""
        headings.append(_one_heading(merged, lower) if merged else upper or lower)
    return headings


def _one_heading(upper: str, lower: str) -> str:
    """What qualifies a known heading goes in brackets, where it hides nothing: Time (Heat 1)."""
    if plain(upper + lower) in _KNOWN:
        return f"{upper} {lower}"
    if plain(upper) in _KNOWN and plain(lower) not in _KNOWN:
        return f"{upper} ({lower})"
    return f"{lower} ({upper})"


def _header(cells: Sequence[object], rows: range, chosen: Mapping[str, str]) -> Header:
    return Header(fields_named(cells, chosen), len(cells) - cells.count(""), unique(cells), rows)


def unique(cells: Sequence[object]) -> tuple[str, ...]:
    """A blank or repeated heading gets its column's number, so that an option can name it."""
    headings = [canonical_name(str(cell)[:_LONGEST_HEADING]) for cell in cells]
    counts = Counter(headings)
    return tuple(
        f"{heading} (column {number})"
        if heading and counts[heading] > 1
        else heading or f"column {number}"
        for number, heading in enumerate(headings, 1)
    )
