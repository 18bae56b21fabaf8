"""Short top lists side by side: of every board, or of one board's past seasons or its groups."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Max, Sum

from players.words import SearchText, endings_of, fold
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.core.url_ids import quote_id
from rankings.core.visibility import Viewer, is_listed, listed
from rankings.index.windows import Page
from rankings.pages.groups import GroupLink, TierLink, asks_for_group, matching_groups, tier_links
from rankings.pages.links import links_for
from rankings.pages.rows import Rows
from rankings.pages.wording import count_text, has_ended, season_status, season_title
from rankings.queries.ranks import RankQuery, RankResult, read_many
from seasons import clock
from seasons.models import DEFAULT_BOARD, Board, Season
from seasons.schedule import Schedule

MOST_TIED_COUNTED = 100
TIERS_ON_A_CARD = 5


class Table(NamedTuple):
    """Which table a card is of. An empty season means the current one."""

    board: str
    season: str = ""
    group: str = ""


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
    # In place of rows, on a board with groups of which none was picked.
    tiers: Sequence[TierLink] = ()
    groups: Sequence[GroupLink] = ()

    @property
    def timed(self) -> bool:
        return self.board.format == "time"


def board_slugs(text: str, viewer: Viewer) -> list[str]:
    """The default board, and then the rest by title, with track 2 before track 10.

    Only those whose title or slug holds each word of `text`, without case or accents.
    """
    version = Board.objects.aggregate(Count("pk"), Max("pk"), Sum("revision"))
    every = _boards_in_order(tuple(version.values()))
    left_out = {board.slug for board in every.not_public if not is_listed(board, viewer)}
    # Every site has the default board, whether or not its game ever uses it.
    if every.default_is_unused and len(every.letters) > len(left_out | {DEFAULT_BOARD}):
        left_out.add(DEFAULT_BOARD)
    slugs = [slug for slug in every.letters if slug not in left_out]
    for term in filter(None, SearchText(text).terms):
        slugs = [slug for slug in slugs if term in every.letters[slug]]
    return slugs


class _Boards(NamedTuple):
    # Those of each board's title and slug, by slug.
    letters: dict[str, str]
    not_public: list[Board]
    default_is_unused: bool


@lru_cache(1)
def _boards_in_order(version: tuple[int, ...]) -> _Boards:
    """Any change to a board gives a new `version`."""
    titles = {slug: name or slug for slug, name in Board.objects.values_list("slug", "name")}
    slugs = sorted(titles, key=lambda slug: (slug != DEFAULT_BOARD, _natural(titles[slug]), slug))
    return _Boards(
        {slug: f"{endings_of(titles[slug])[0]} {endings_of(slug)[0]}" for slug in slugs},
        list(Board.objects.exclude(listed()).only("slug", "visibility")),
        not Season.objects.filter(board__slug=DEFAULT_BOARD).exists(),
    )


def _natural(title: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), fold(title))


def ended_seasons(schedule: Schedule) -> list[Season]:
    """The board's seasons that have ended, newest first."""
    now, seasons = clock.now(), schedule.seasons
    ended = bisect_left(seasons, True, key=lambda season: not has_ended(season, now))
    return seasons[:ended][::-1]


def top_lists(
    tables: Sequence[Table],
    viewer: Viewer,
    length: int,
    country: str = "",
    *,
    count_tied: bool = False,
) -> list[TopList]:
    """A card for each table, unless its board has gone."""
    windows = [Page(0, length + 1 + (MOST_TIED_COUNTED if count_tied else 0), country)]
    queries = [
        RankQuery(each.board, each.season or None, windows, each.group, viewer) for each in tables
    ]
    lists = []
    for table, outcome in zip(tables, read_many(queries), strict=True):
        if not isinstance(outcome, Refusal):
            lists.append(_top_list(table, outcome, length, country, count_tied=count_tied))
        elif outcome.code == "unknown_season":
            board = catalog.remembered(table.board).board
            lists.append(TopList(board, links_for(board, table.season).board))
        elif not table.group and asks_for_group(outcome, table.board):
            lists.append(_list_of_groups(table, length))
        elif outcome.code != "unknown_board":
            raise outcome
    return lists


def _card(season: Season, url: str) -> TopList:
    now = clock.now()
    title, status = season_title(season), season_status(season, now)
    return TopList(season.board, url, title, status, ended=has_ended(season, now))


def _top_list(
    table: Table, result: RankResult, length: int, country: str, *, count_tied: bool
) -> TopList:
    season, (slice_,) = result.season, result.slices
    links = links_for(season.board, table.season, country, table.group)
    rows = Rows(season, slice_, links)
    return _card(season, links.board)._replace(
        total=count_text(slice_.total),
        rows=rows.first(length, f"{table.board}:{table.season}:{quote_id(table.group)}:"),
        more_tied=_more_tied(rows, length) if count_tied else "",
        headings=rows.headings,
    )


def _list_of_groups(table: Table, length: int) -> TopList:
    season = catalog.find_season(catalog.remembered(table.board), table.season or None, clock.now())
    links = links_for(season.board, table.season)
    groups, _ = matching_groups(season, table.season, "", length)
    tiers = tier_links(season, table.season)
    shown = [each for each in tiers if each.groups][:TIERS_ON_A_CARD]
    return _card(season, links.board)._replace(tiers=shown, groups=groups)


def _more_tied(rows: Rows, shown: int) -> str:
    count = sum(each.rank == rows.entries[shown - 1].rank for each in rows.entries[shown:])
    return f"{MOST_TIED_COUNTED}+" if count > MOST_TIED_COUNTED else str(count or "")
