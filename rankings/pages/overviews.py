"""Short top lists side by side: every board's current season, or one board's past ones."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Max, Sum

from players.words import SearchText, endings_of, fold
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.index.windows import Page
from rankings.pages.links import links_for
from rankings.pages.rows import Rows
from rankings.pages.wording import count_text, has_ended, season_status, season_title
from rankings.queries.ranks import RankQuery, read_many
from seasons import clock
from seasons.models import DEFAULT_BOARD, Board, Season

MOST_TIED_COUNTED = 100


class TopList(NamedTuple):
    """One card. That of a manual board with no season yet has only a name and an address."""

    board: Board
    url: str
    season: str = ""
    status: str = ""
    total: str = ""
    rows: str = ""
    ended: bool = False
    # How many more share the rank of the last row, as text. Empty for none.
    more_tied: str = ""
    # Those of the board's columns, as HTML.
    headings: str = ""

    @property
    def timed(self) -> bool:
        return self.board.format == "time"


def board_slugs(text: str) -> list[str]:
    """The default board, and then the rest by title, with track 2 before track 10.

    Only those whose title or slug holds each word of `text`, without case or accents.
    """
    version = Board.objects.aggregate(Count("pk"), Max("pk"), Sum("revision"))
    boards = _boards_in_order(tuple(version.values()))
    for term in filter(None, SearchText(text).terms):
        boards = {slug: letters for slug, letters in boards.items() if term in letters}
    return list(boards)


@lru_cache(1)
def _boards_in_order(version: tuple[int, ...]) -> dict[str, str]:
    """The letters of each board's title and slug. Any change to a board gives a new `version`."""
    titles = {slug: name or slug for slug, name in Board.objects.values_list("slug", "name")}
    if len(titles) > 1 and not Season.objects.filter(board__slug=DEFAULT_BOARD).exists():
        # Every site has this board, whether or not its game ever uses it.
        titles.pop(DEFAULT_BOARD, None)
    slugs = sorted(titles, key=lambda slug: (slug != DEFAULT_BOARD, _natural(titles[slug]), slug))
    return {slug: f"{endings_of(titles[slug])[0]} {endings_of(slug)[0]}" for slug in slugs}


def _natural(title: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), fold(title))


def ended_seasons(slug: str) -> list[Season]:
    """The board's seasons that have ended, newest first."""
    now, seasons = clock.now(), catalog.current(slug).seasons
    ended = bisect_left(seasons, True, key=lambda season: not has_ended(season, now))
    return seasons[:ended][::-1]


def top_lists(
    wanted: Sequence[tuple[str, str]], length: int, country: str = "", *, count_tied: bool = False
) -> list[TopList]:
    """A top list for each pair of board and season. An empty season means the current one."""
    windows = [Page(0, length + 1 + (MOST_TIED_COUNTED if count_tied else 0), country)]
    outcomes = read_many([RankQuery(slug, season or None, windows) for slug, season in wanted])
    lists, now = [], clock.now()
    for (slug, season_slug), outcome in zip(wanted, outcomes, strict=True):
        links = links_for(slug, season_slug, country)
        if not isinstance(outcome, Refusal):
            season, (slice_,) = outcome.season, outcome.slices
            rows = Rows(season, slice_, links)
            html = rows.first(length, f"{slug}:{season_slug}:")
            tied = _more_tied(rows, length) if count_tied else ""
            title, status = season_title(season), season_status(season, now)
            total, ended = count_text(slice_.total), has_ended(season, now)
            lists.append(
                TopList(
                    season.board,
                    links.board,
                    title,
                    status,
                    total,
                    html,
                    ended,
                    tied,
                    rows.headings,
                )
            )
        elif outcome.code == "unknown_season":
            lists.append(TopList(catalog.remembered(slug).board, links.board))
        elif outcome.code != "unknown_board":
            raise outcome
    return lists


def _more_tied(rows: Rows, shown: int) -> str:
    count = sum(each.rank == rows.entries[shown - 1].rank for each in rows.entries[shown:])
    return f"{MOST_TIED_COUNTED}+" if count > MOST_TIED_COUNTED else str(count or "")
