"""Lists of grants: the season that ended last comes first, with its grants in the order made."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Annotated, Literal

from django.db.models import Exists, OuterRef, Q
from msgspec import Meta, Struct

from players.profiles import clean_id
from rankings.core import catalog, teams, visibility
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer
from rankings.rewards.models import Grant
from seasons import clock
from seasons.models import Board, Season

# A season's end and id, and a grant's id.
CURSOR = r"^(-?\d{1,18}_\d{1,18}_\d{1,18})?$"

GrantState = Literal["open", "held", "claimed", "withdrawn"]


class GrantFilter(Struct, frozen=True):
    board: Annotated[str | None, Meta(description="Default: all of the key's boards")] = None
    season: Annotated[str | None, Meta(description="A name, or previous. Needs board")] = None
    group: str | None = None
    user_id: Annotated[str | None, Meta(description="A team's id needs its board")] = None
    state: GrantState | None = None

    def __post_init__(self) -> None:
        for field in ("group", "user_id"):
            if (given := getattr(self, field)) is not None:
                clean_id(given, field)


def page_of(
    wanted: GrantFilter, viewer: Viewer, cursor: str, limit: int
) -> tuple[list[Grant], str | None]:
    """Grants on the boards that the viewer covers, and the next cursor if there are more."""
    end, start, after = map(int, cursor.split("_")) if cursor else (0, 0, 0)
    seasons, board = _seasons_named(wanted, viewer)
    if cursor:
        seasons &= _listed_from(end, start)
    grants = Grant.objects.filter(_condition(wanted, board))
    found: list[Grant] = []
    own: dict[int, list[int]] = defaultdict(list)
    if wanted.user_id is None:
        seasons &= Q(Exists(grants.filter(season=OuterRef("pk"))))
    else:
        # Given a season as well, SQLite would go through all of its grants.
        for season_id, pk in grants.values_list("season", "pk"):
            own[season_id].append(pk)
        seasons &= Q(pk__in=list(own))
    for season in _newest_first(seasons, viewer.covers):
        listed = (
            Grant.objects.filter(pk__in=own[season.pk]) if own else grants.filter(season=season)
        )
        rest = listed.filter(pk__gt=after) if season.pk == start else listed
        for grant in rest.order_by("pk")[: limit + 1 - len(found)]:
            grant.season = season
            found.append(grant)
        if len(found) > limit:
            last = found[limit - 1]
            return found[:limit], f"{last.season.end}_{last.season_id}_{last.pk}"
    return found, None


def _seasons_named(wanted: GrantFilter, viewer: Viewer) -> tuple[Q, Board | None]:
    if wanted.board is None:
        if wanted.season is not None:
            raise Refusal("invalid", "needs a board", "season")
        return Q(), None
    schedule = visibility.readable(wanted.board, viewer)
    if wanted.season is None:
        return Q(board=schedule.board.pk), schedule.board
    return Q(pk=catalog.find_season(schedule, wanted.season, clock.now()).pk), schedule.board


def _condition(wanted: GrantFilter, board: Board | None) -> Q:
    """Without a board, an id is a player's: a team with the same id is somebody else."""
    user_id = teams.stored_id(board, wanted.user_id) if board and wanted.user_id else wanted.user_id
    given = {"player": user_id, "group": wanted.group, "state": wanted.state}
    return Q(**{name: value for name, value in given.items() if value is not None})


def _listed_from(end: int, season_id: int) -> Q:
    try:
        ends_at = clock.to_datetime(end)
    except OverflowError:
        raise Refusal("invalid", "must be a next_cursor", "cursor") from None
    return Q(ends_at__lt=ends_at) | Q(ends_at=ends_at, pk__lte=season_id)


def _newest_first(condition: Q, covers: Callable[[str], bool]) -> Iterator[Season]:
    archived = Season.objects.filter(condition, revision__gt=0, awarding__isnull=False)
    rest = ordered = archived.select_related("board").order_by("-ends_at", "-pk")
    while chunk := list(rest[:100]):
        yield from (season for season in chunk if covers(season.board.slug))
        rest = ordered.filter(_listed_from(chunk[-1].end, chunk[-1].pk - 1))
