"""What a page's address may say, and the addresses that lead on from it."""

from functools import lru_cache
from typing import Annotated, Literal
from urllib.parse import urlencode

from django.urls import reverse
from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from players.profiles import LONGEST_NAME, clean_country
from rankings.core.url_ids import quote_id

ROWS_ON_A_PAGE = 50
# Starts the id of each row of a board's table. A quoted user id holds no colon.
ROW_PREFIX = "row:"


class PageQuery(Struct, frozen=True):
    season: Annotated[str, Meta(max_length=100)] = ""
    country: str = ""
    page: Annotated[int, Meta(ge=1)] = 1
    # Only the part of the page that a script keeps fresh.
    part: Literal["", "rows", "pin", "top"] = ""
    q: Annotated[str, Meta(max_length=LONGEST_NAME)] = ""
    # Where a search goes on.
    cursor: Annotated[str, Meta(max_length=1000)] = ""
    limit: Annotated[int, Meta(ge=1, le=ROWS_ON_A_PAGE)] = 10
    theme: Literal["", "light", "dark"] = ""

    def __post_init__(self) -> None:
        if self.country:
            force_setattr(self, "country", clean_country(self.country))


def query_string(**values: object) -> str:
    """Leaves out what is empty, so that one page has one address."""
    given = {name: value for name, value in values.items() if value}
    return f"?{urlencode(given)}" if given else ""


class Links:
    """Addresses within one board that keep the season and the country that were picked."""

    def __init__(self, slug: str, season: str, country: str) -> None:
        self.path = reverse("pages:board", args=[slug])
        self.season = season
        self.country = country
        self.kept = query_string(season=season, country=country)
        self.board = self.path + self.kept
        # A country's code completes this.
        self.to_country = f"{self.path}{query_string(season=season, country='XX')[:-2]}"

    def page(self, number: int) -> str:
        return f"{self.board}{'&' if self.kept else '?'}page={number}" if number > 1 else self.board

    def player(self, user_id: str, ending: str = "") -> str:
        return f"{self.path}/players/{quote_id(user_id)}{ending}{self.kept}"

    def row(self, user_id: str, position: int) -> str:
        return f"{self.page(page_of(position))}#{ROW_PREFIX}{quote_id(user_id)}"

    def search(self, text: str, cursor: str = "") -> str:
        query = query_string(q=text, season=self.season, country=self.country, cursor=cursor)
        return f"{self.path}/search{query}"

    def poll(self, part: str, user_id: str = "", **more: int) -> str:
        path = f"{self.path}/players/{quote_id(user_id)}" if user_id else self.path
        return path + query_string(part=part, season=self.season, country=self.country, **more)


@lru_cache(1024)
def links_for(slug: str, season: str = "", country: str = "") -> Links:
    return Links(slug, season, country)


def page_of(position: int) -> int:
    return max(1, -(-position // ROWS_ON_A_PAGE))
