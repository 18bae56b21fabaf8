"""What a page's address may say, and the addresses that lead on from it."""

from functools import lru_cache
from typing import Annotated, Literal
from urllib.parse import urlencode

from django.urls import reverse
from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from players.profiles import LONGEST_NAME, clean_country, clean_group
from rankings.core.url_ids import quote_id
from seasons.models import Board

ROWS_ON_A_PAGE = 50
# Starts the id of each row of a board's table. A quoted user id holds no colon.
ROW_PREFIX = "row:"


class PageQuery(Struct, frozen=True):
    season: Annotated[str, Meta(max_length=100)] = ""
    group: str = ""
    # In a league's list of groups: the tier to list, and one of its groups to go to.
    tier: Annotated[str, Meta(max_length=100)] = ""
    number: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    country: str = ""
    page: Annotated[int, Meta(ge=1)] = 1
    # Only the part of the page that a script keeps fresh.
    part: Literal["", "rows", "pin", "top"] = ""
    q: Annotated[str, Meta(max_length=LONGEST_NAME)] = ""
    # Where a search, or a list of groups, goes on.
    cursor: Annotated[str, Meta(max_length=1000)] = ""
    limit: Annotated[int, Meta(ge=1, le=ROWS_ON_A_PAGE)] = 10
    theme: Literal["", "light", "dark"] = ""

    def __post_init__(self) -> None:
        if self.country:
            force_setattr(self, "country", clean_country(self.country))
        if self.group:
            clean_group(self.group)


def query_string(**values: object) -> str:
    """Leaves out what is empty, so that one page has one address."""
    given = {name: value for name, value in values.items() if value}
    return f"?{urlencode(given)}" if given else ""


class Links:
    """Addresses within one board that keep the season, the group and the country that were picked.

    Those of a league's players name no group, so that they follow a player to their next seat.
    """

    def __init__(
        self, slug: str, season: str, country: str, group: str, is_league: bool, is_teams: bool
    ) -> None:
        self.path = reverse("pages:board", args=[slug])
        self.season = season
        self.country = country
        self.group = group
        self._picked = {"season": season, "group": group, "country": country}
        self.of_players = self._picked | {"group": ""} if is_league else self._picked
        self.kept = query_string(**self._picked)
        self.kept_by_players = query_string(**self.of_players)
        self.board = self.path + self.kept
        self.players = f"{self.path}/{'teams' if is_teams else 'players'}/"
        # A country's code completes this.
        self.to_country = self.path + query_string(season=season, group=group, country="XX")[:-2]

    def page(self, number: int) -> str:
        return f"{self.board}{'&' if self.kept else '?'}page={number}" if number > 1 else self.board

    def player(self, user_id: str, ending: str = "") -> str:
        return f"{self.players}{quote_id(user_id)}{ending}{self.kept_by_players}"

    def row(self, user_id: str, position: int) -> str:
        return f"{self.page(page_of(position))}#{ROW_PREFIX}{quote_id(user_id)}"

    def search(self, text: str, cursor: str = "") -> str:
        return f"{self.path}/search{query_string(q=text, **self._picked, cursor=cursor)}"

    def picker(self, **more: str) -> str:
        """The list of the board's groups."""
        return self.path + query_string(season=self.season, **more)

    def poll(self, part: str, user_id: str = "", **more: int) -> str:
        if not user_id:
            return self.path + query_string(part=part, **self._picked, **more)
        query = query_string(part=part, **self.of_players, **more)
        return f"{self.path}/players/{quote_id(user_id)}{query}"


_remembered_links = lru_cache(1024)(Links)


def links_for(board: Board, season: str = "", country: str = "", group: str = "") -> Links:
    kind = board.league is not None, board.teams_of is not None
    return _remembered_links(board.slug, season, country, group, *kind)


def page_of(position: int) -> int:
    return max(1, -(-position // ROWS_ON_A_PAGE))
