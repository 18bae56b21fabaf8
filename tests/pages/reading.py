"""Pages as a test reads them."""

import re
from html import unescape
from urllib.parse import unquote

from django.utils.html import strip_tags

from seasons.columns import Column

_ROW = re.compile(
    r'<tr id="[^"]*" data-player="([^"]*)".*?<td class="rank">(.*?)</td>.*?"score">(.*?)</td>'
)


def visit(board, suffix="", status=200, **params):
    response = board.api.get(f"/leaderboards/{board.slug}{suffix}", **params)
    assert response.status_code == status, response.text
    return response.text


def rows(html):
    """As (rank as shown, user id, score as shown)."""
    return [(strip_tags(rank), unquote(who), score) for who, rank, score in _ROW.findall(html)]


def row(page, user_id):
    return page.locator(f'[id="row:{user_id}"]')


def words(html):
    return " ".join(unescape(strip_tags(html.replace("<", " <"))).split())


def suggested(board, text, **params):
    return matched(visit(board, "/search", q=text, part="rows", **params))


def matched(html):
    return [unquote(each) for each in re.findall(r'/players/([^/"]+)/row', html)]


def ladder(count, **more):
    """Players p1, p2 and so on, each a point behind the one before."""
    return {f"p{number}": count + 1 - number for number in range(1, count + 1)} | more


def league(api, **options):
    """City lead United on goal difference. Rovers and Town are tied, whatever they have played."""
    columns = Column("played", "P", "none"), Column("gd", "GD"), Column("goals", "<Goals>")
    board = api.new_board(columns=columns, **options)
    table = {
        "city": (89, 38, 64, 93),
        "united": (89, 38, 56, 99),
        "rovers": (70, 38, -5, 40),
        "town": (70, 37, -5, 40),
    }
    for club, (points, *values) in table.items():
        board.send(club, points, columns=dict(zip(("played", "gd", "goals"), values, strict=True)))
    return board


def poll_now(page):
    page.evaluate("dispatchEvent(new Event('online'))")
