"""A player's finishes over all boards and seasons."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q

from players.models import Player
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.history.final_ranks import final_places
from rankings.index.windows import Around, Slice
from rankings.queries.entries import Entry, entries_of
from rankings.queries.ranks import RankQuery, read_many
from seasons import clock
from seasons.models import Season

# On one page. Archived seasons share a statement, but each live one is a read of its own.
MOST_FINISHES = 1000
MOST_LIVE_FINISHES = 100


class Finish(NamedTuple):
    season: Season
    entry: Entry
    total: int
    # Whether another player has the same rank. False unless `with_ties` was asked for.
    tied: bool = False


def unknown_player(user_id: str) -> Refusal:
    return Refusal("unknown_player", f"{user_id!r} is not a known player", "user_id")


def visible_player(user_id: str) -> Player:
    player = Player.objects.filter(pk=user_id, banned=False).first()
    if player is None:
        raise unknown_player(user_id)
    return player


def finishes_of(user_id: str) -> Iterator[Finish]:
    """All of a player's finishes, read a page at a time."""
    cursor: str | None = ""
    while cursor is not None:
        finishes, cursor = page_of_finishes(user_id, cursor, MOST_FINISHES)
        yield from finishes


def page_of_finishes(user_id: str, cursor: str, limit: int) -> tuple[list[Finish], str | None]:
    """Newest first, with the next page's cursor if there is more."""
    played = Season.objects.filter(_after(cursor), standings__player=user_id)
    in_order = played.order_by("-starts_at", "board__slug")
    names = list(in_order.values_list("board__slug", "pk")[: limit + 1])
    catalog.refresh({slug for slug, _ in names})
    seasons: list[Season] = []
    live = 0
    for slug, season_id in names:
        if len(seasons) == limit or live == MOST_LIVE_FINISHES:
            return finishes_in(user_id, seasons), _cursor_of(seasons[-1])
        seasons.append(catalog.remembered(slug).by_id[season_id])
        live += not seasons[-1].archived
    return finishes_in(user_id, seasons), None


def _cursor_of(season: Season) -> str:
    return f"{season.start if season.starts_at else ''}.{season.board.slug}"


def _after(cursor: str) -> Q:
    """The seasons that follow a cursor. A season with no start comes last."""
    if not cursor:
        return Q()
    start, _, slug = cursor.partition(".")
    if not start:
        return Q(starts_at=None, board__slug__gt=slug)
    try:
        starts_at = clock.to_datetime(int(start))
    except (ValueError, OverflowError):
        raise Refusal("invalid", "must be the next_cursor of an earlier page", "cursor") from None
    as_old = Q(starts_at=starts_at, board__slug__gt=slug)
    return as_old | Q(starts_at__lt=starts_at) | Q(starts_at=None)


def finishes_in(
    user_id: str, seasons: Sequence[Season], *, with_ties: bool = False, may_lag: bool = False
) -> list[Finish]:
    """The finishes in these seasons of the catalog. In a live one, it is the standing so far.

    Only a player's neighbours show a tie, so `with_ties` takes a read for each archived season too.
    """
    one_by_one = [season for season in seasons if with_ties or not season.archived]
    slices = final_places(user_id, set(seasons).difference(one_by_one))
    windows = [Around(user_id, span=1 if with_ties else 0)]
    queries = [RankQuery(season.board.slug, season.slug, windows) for season in one_by_one]
    for outcome in read_many(queries, may_lag=may_lag):
        if isinstance(outcome, Refusal):
            raise outcome
        (slices[outcome.season.pk],) = outcome.slices
    found = (finish_of(user_id, each, slices[each.pk]) for each in seasons if each.pk in slices)
    return [finish for finish in found if finish]


def finish_of(user_id: str, season: Season, slice_: Slice) -> Finish | None:
    """The player's finish, from a slice around them. None if they are not ranked."""
    entries = entries_of(season.board, slice_)
    for entry in entries:
        if entry.user_id == user_id:
            tied = sum(each.rank == entry.rank for each in entries) > 1
            return Finish(season, entry, slice_.total, tied)
    return None
