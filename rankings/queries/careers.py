"""A player's finishes over all boards and seasons."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q

from players.models import Player
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.core.visibility import ANONYMOUS, STAFF, Viewer, knows_player, listed
from rankings.history.final_ranks import final_places
from rankings.index.windows import Around, Slice
from rankings.models import Standing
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
    # Whether another player has the same rank. Only a slice with their neighbours shows it.
    tied: bool = False


def unknown_player(user_id: str) -> Refusal:
    return Refusal("unknown_player", f"{user_id!r} is not a known player", "user_id")


def visible_player(user_id: str, viewer: Viewer = ANONYMOUS) -> Player:
    player = Player.objects.filter(pk=user_id, banned=False).first()
    if player is None or not knows_player(user_id, viewer):
        raise unknown_player(user_id)
    return player


def finishes_of(user_id: str) -> Iterator[Finish]:
    """All of a player's finishes, on hidden boards too, read a page at a time."""
    cursor: str | None = ""
    while cursor is not None:
        finishes, cursor = page_of_finishes(user_id, cursor, MOST_FINISHES, STAFF)
        yield from finishes


def page_of_finishes(
    user_id: str, cursor: str, limit: int, viewer: Viewer = ANONYMOUS
) -> tuple[list[Finish], str | None]:
    """Newest first, with the next page's cursor if there is more."""
    standings = Standing.objects.filter(
        _after(cursor), listed(viewer, "season__board__"), player=user_id
    )
    in_order = standings.order_by("-season__starts_at", "season__board__slug", "group")
    rows = list(in_order.values_list("season", "group")[: limit + 1])
    seasons = {each.pk: each for each in catalog.seasons_by_id({pk for pk, _ in rows})}
    played: list[tuple[Season, str]] = []
    live = 0
    for season_id, group in rows:
        if len(played) == limit or live == MOST_LIVE_FINISHES:
            return _finishes(user_id, played), _cursor_of(*played[-1])
        # Unless its board has been deleted just now.
        if season := seasons.get(season_id):
            played.append((season, group))
            live += not season.archived
    return _finishes(user_id, played), None


def _cursor_of(season: Season, group: str) -> str:
    cursor = f"{season.start if season.starts_at else ''}.{season.board.slug}"
    return f"{cursor}.{group.encode().hex()}" if group else cursor


def _after(cursor: str) -> Q:
    """The standings that follow a cursor. A season with no start comes last."""
    if not cursor:
        return Q()
    try:
        start, slug, group, *_ = *cursor.split("."), ""
        starts_at = clock.to_datetime(int(start)) if start else None
        group = bytes.fromhex(group).decode()
    except (ValueError, OverflowError):
        raise Refusal("invalid", "must be the next_cursor of an earlier page", "cursor") from None
    later = Q(season__board__slug__gt=slug) | Q(season__board__slug=slug, group__gt=group)
    as_old = Q(season__starts_at=starts_at) & later
    if starts_at is None:
        return as_old
    return as_old | Q(season__starts_at__lt=starts_at) | Q(season__starts_at=None)


def finishes_in(user_id: str, seasons: Sequence[Season]) -> list[Finish]:
    """The finishes in these seasons of the catalog. In a live one, it is the standing so far.

    A grouped board's season has one for each of the player's groups, up to MOST_FINISHES in all.
    The caller leaves out the seasons that its viewer may not find.
    """
    groups: dict[int, list[str]] = {each.pk: [] for each in seasons if each.board.has_groups}
    if groups:
        standings = Standing.objects.filter(player=user_id, season__in=[pk for pk in groups if pk])
        in_order = standings.order_by("-season", "group").values_list("season", "group")
        for season_id, group in in_order[:MOST_FINISHES]:
            groups[season_id].append(group)
    played = [
        (season, group)
        for season in seasons
        for group in (groups[season.pk] if season.board.has_groups else [""])
    ]
    return _finishes(user_id, played)


def _finishes(user_id: str, played: Sequence[tuple[Season, str]]) -> list[Finish]:
    archived = {s for s, _ in played if s.archived and not s.board.teams_of}
    slices = final_places(user_id, archived)
    for (_, group), slice_ in slices.items():
        slice_.group = group
    windows = [Around(user_id)]
    one_by_one = [
        (season, group) for season, group in played if not (season.archived and season in archived)
    ]
    queries = [
        RankQuery(each.board.slug, each.slug, windows, group, STAFF) for each, group in one_by_one
    ]
    for query, outcome in zip(queries, read_many(queries), strict=True):
        if not isinstance(outcome, Refusal):
            (slices[outcome.season.pk, query.group],) = outcome.slices
        elif outcome.code != "unknown_board":
            raise outcome
    found = (
        finish_of(user_id, season, slices[season.pk, group])
        for season, group in played
        if (season.pk, group) in slices
    )
    return [finish for finish in found if finish]


def finish_of(user_id: str, season: Season, slice_: Slice) -> Finish | None:
    """The player's finish, from a slice around them. None if they are not ranked."""
    entries = entries_of(season.board, slice_)
    for entry in entries:
        if entry.user_id == user_id:
            tied = sum(each.rank == entry.rank for each in entries) > 1
            return Finish(season, entry, slice_.total, tied)
    return None
