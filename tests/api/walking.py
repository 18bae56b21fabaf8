"""Sends every request of `test_access.TABLE`, and its variants, about a board that is hidden.

That table has a row for each route, so no route can be added without being walked here.
"""

import json
import re
from datetime import UTC, datetime, timedelta

from rankings.history import archive, manual_seasons
from seasons.models import Season
from tests.api.holders import FOR_PLAYERS
from tests.api.test_access import PUBLIC, TABLE
from tests.client import ok
from tests.rewards.game import freeze

LEAGUE = {"tiers": ["low", "high"], "size": 30, "promote": 7, "relegate": 5}
# The options of each kind of board, and the group that its scores are in.
KINDS = {
    "plain": ({"rule": "latest", "public_metadata": True}, ""),
    "grouped": ({"grouped": True}, "guild"),
    "league": ({"league": LEAGUE, "period": "yearly"}, "low-1"),
    "archived": ({"period": "manual", "rewards": [{"name": "gold", "top": 1}]}, ""),
    "teams": ({"grouped": True}, "guild"),
}
# Each takes another way through a view, or to another refusal.
_VARIANTS = ["", "season=never", "season=previous", "group=nobody", "country=SE"]
_PAGE_VARIANTS = ["part=rows", "part=pin", "part=top", "q=hidden", "q=hidden&part=rows"]
_NOT_FOR_BEARERS = ("season=", "country=", "group=nobody", "part=pin", "part=top", "q=")
_NAMES = ("Hidden Cup", "Hidden Player", "hidden-metadata")
_VARYING_HEADERS = ("date", "x-cache", "etag")


class Names:
    """A board's slug and a player's id, which may or may not exist."""

    def __init__(self, slug, group=""):
        self.slug, self.player, self.group = slug, f"who-{slug[::-1]}", group

    def fill(self, text):
        for mark, value in {
            r"\{board\}|<str:slug>": self.slug,
            r"(?<=teams/)<id:user_id>": self.group or "guild",
            r"\{player\}|<id:user_id>": self.player,
            r"<str:season>": "all",
            r"<int:\w+>": "1",
            r"<\w+:group>": self.group or "guild",
            r"<\w+:\w+>|\{\w+\}": "1",
        }.items():
            text = re.sub(mark, value, text)
        return text


class HiddenBoard(Names):
    """It starts public, with a player who has scored nowhere else and one who is on `beside`."""

    def __init__(self, api, kind):
        options, group = KINDS[kind]
        self.api, self.beside = api, api.new_board(**FOR_PLAYERS)
        self.source = f"hid-{self.beside.slug[::-1]}"
        self.regular = f"regular-{self.beside.slug}"
        super().__init__(f"{self.source}-t" if kind == "teams" else self.source, group)
        self.unknown = Names(self.slug.replace("hid", "not"), group)
        self._change(**{"name": "Hidden Cup", "period": "none"} | FOR_PLAYERS | options)
        if kind == "teams":
            ok(api.put(f"/v1/boards/{self.slug}", {"teams_of": self.source}))
        if kind == "archived":
            now, hour = datetime.now(UTC), timedelta(hours=1)
            manual_seasons.schedule_season(self.slug, "all", now - hour, now + hour, "a test")
        fields = {"group": group} if options.get("grouped") else {}
        board = api.board(self.source)
        board.send(self.player, 5, user_name="Hidden Player", metadata="hidden-metadata", **fields)
        board.send(self.regular, 4, **fields)
        self.beside.send(self.regular, 3)
        if kind == "archived":
            freeze(board)
            archive.rank_season(Season.objects.get(board__slug=self.slug), None)
        self.read_group = "" if kind == "teams" else group

    def _change(self, **options):
        ok(self.api.put(f"/v1/boards/{self.source}", options))

    def make(self, visibility):
        self._change(visibility=visibility)

    def mentions_in(self, response):
        """What an answer gives away of the board, its player and their names."""
        told = response.text + str(response.headers)
        return [each for each in (self.source, self.player, *_NAMES) if each in told]


def requests(group="", *, public_only=False):
    """Each as a row, the rest of its query, and an Accept header."""
    for row in TABLE:
        is_public_read = row.method == "GET" and row.scopes is PUBLIC
        if row.route in ("v1/openapi.json", "v1/docs") or (public_only and not is_public_read):
            continue
        is_page = row.route.startswith("leaderboards/") or row.route == ""
        variants = [*_VARIANTS, *(_PAGE_VARIANTS if is_page else ())] if is_public_read else [""]
        for variant in variants:
            in_group = group and is_public_read and "group=" not in variant
            yield row, f"{variant}&group={group}" if in_group else variant, "text/html"
        if is_public_read:
            yield row, "", "application/json"


def send(api, request, names, headers):
    row, variant, accept = request
    query = "&".join(filter(None, [variant, row.query]))
    url, body = json.loads(names.fill(json.dumps([f"/{row.route}?{query}", row.body or None])))
    return api.write(row.method, url, body or b"", headers | {"Accept": accept})


def seen(response, names):
    """All that a client can compare, apart from its own words coming back."""
    headers = [each for each in response.headers.items() if each[0] not in _VARYING_HEADERS]
    text = f"{response.status_code}\n{sorted(headers)}\n{response.text}"
    return text.replace(names.slug, "BOARD").replace(names.player, "PLAYER")


def is_about_it(request):
    row = request[0]
    return bool(re.search(r"\{board\}|\{player\}|<str:slug>|<id:user_id>", str(row)))


def assert_is_unknown(api, hidden, headers, *, but_for=()):
    """`but_for` has the method and route of each row to leave out."""
    for request in requests(hidden.read_group):
        row, variant, _ = request
        # The variants differ only after the viewer is known, so the public tries them for all.
        if row[:2] in but_for or (headers and variant.startswith(_NOT_FOR_BEARERS)):
            continue
        about_none = send(api, request, hidden.unknown, headers)
        assert hidden.mentions_in(about_none) == [], request
        if is_about_it(request):
            about_it = send(api, request, hidden, headers)
            assert seen(about_it, hidden) == seen(about_none, hidden.unknown), request
