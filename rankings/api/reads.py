"""GET /v1/scores and the routes under it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from django.template.defaultfilters import pluralize
from msgspec import UNSET, Meta, Struct
from msgspec.structs import force_setattr

from players.profiles import clean_country, clean_group, clean_id
from rankings.api import keys
from rankings.api.wire import Answer, Call, decode_query, ok, path_id, problem
from rankings.core import sort_keys
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer, readable
from rankings.index.windows import Around, Friends, Page, Window
from rankings.queries.entries import (
    Entry,
    ShownGroup,
    ShownTier,
    ShownZone,
    add_metadata,
    entries_of,
    percentile,
    shown_columns_in,
    shown_score,
)
from rankings.queries.qualifying import results_needed
from rankings.queries.ranks import RankQuery, RankResult, read_many
from seasons import clock
from seasons.columns import ShownColumns
from seasons.leagues import tier_of
from seasons.models import DEFAULT_BOARD
from seasons.options import JsonNumber

MOST_FRIENDS = 200


class SeasonQuery(Struct, frozen=True):
    board: str = DEFAULT_BOARD
    season: Annotated[str, Meta(description="The current one if left out")] = ""
    country: Annotated[str, Meta(description="Ranks and total are then within it")] = ""
    group: Annotated[
        str, Meta(description="Needed on a board with groups, except to read a player in a league")
    ] = ""

    def __post_init__(self) -> None:
        if self.country:
            force_setattr(self, "country", clean_country(self.country))
        if self.group:
            clean_group(self.group)


class _ManyQuery(SeasonQuery, frozen=True):
    metadata: Annotated[
        bool, Meta(description="Adds each deciding event's; needs a key unless public_metadata")
    ] = False


class ListQuery(_ManyQuery, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 10
    page: Annotated[int, Meta(ge=1)] = 1
    user_id: Annotated[
        tuple[str, ...], Meta(max_length=MOST_FRIENDS, description="Only these players")
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for user_id in self.user_id:
            clean_id(user_id, "user_id")


class AroundQuery(_ManyQuery, frozen=True):
    span: Annotated[int, Meta(ge=0, le=100, description="Players on each side")] = 4


class Listing(Struct, gc=False):
    board: str
    season: str
    total: int
    data: list[Entry]
    group: ShownGroup = UNSET
    tier: ShownTier = UNSET


class PlayerStanding(Struct, gc=False):
    board: str
    season: str
    total: int
    percentile: float
    reached_at: datetime
    rank: int
    position: int
    user_id: str
    user_name: str
    country: str | None
    avatar_url: str | None
    score: JsonNumber
    columns: ShownColumns = UNSET
    group: ShownGroup = UNSET
    tier: ShownTier = UNSET
    zone: ShownZone = UNSET


_QUERY_BY_ROUTE: dict[str, type[SeasonQuery]] = {
    "scores": ListQuery,
    "player": SeasonQuery,
    "around": AroundQuery,
}


def answer_reads(calls: Sequence[Call]) -> list[Answer]:
    """Answers each call. Equal calls share an answer, which is read after all of them came."""
    answers: dict[Call, Answer] = {}
    asked, rank_queries = [], []
    for call in dict.fromkeys(calls):
        try:
            query = decode_query(call.query, _QUERY_BY_ROUTE[call.route])
            rank_queries.append(_rank_query(call, query))
            asked.append((call, query))
        except Exception as error:
            answers[call] = problem(error)
    for (call, query), outcome in zip(asked, read_many(rank_queries), strict=True):
        try:
            if isinstance(outcome, Refusal):
                answers[call] = problem(outcome)
            else:
                answers[call] = _present(call, query, outcome)
        except Exception as error:
            answers[call] = problem(error)
    return [answers[call] for call in calls]


def _rank_query(call: Call, query: SeasonQuery) -> RankQuery:
    viewer = keys.viewer_of(call.authorization)
    if isinstance(query, _ManyQuery) and query.metadata:
        _require_metadata_access(call, query.board, viewer)
    window: Window
    if not isinstance(query, ListQuery):
        span = query.span if isinstance(query, AroundQuery) else 0
        window = Around(path_id(call.user_id), span, query.country)
    elif query.user_id:
        window = Friends(frozenset(query.user_id), query.country)
    else:
        window = Page.numbered(query.page, query.limit, query.country)
    return RankQuery(query.board, query.season or None, [window], query.group, viewer)


def _require_metadata_access(call: Call, slug: str, viewer: Viewer) -> None:
    """Tries the key first, which needs no query."""
    try:
        keys.authenticate(call.authorization).require_board(slug)
    except Refusal:
        if not _has_public_metadata(slug, viewer):
            raise


def _has_public_metadata(slug: str, viewer: Viewer) -> bool:
    """Asks the database each time, so that turning the option off holds at once."""
    try:
        return readable(slug, viewer).board.public_metadata
    except Refusal:
        return False


def _present(call: Call, query: SeasonQuery, result: RankResult) -> Answer:
    season, slices = result.season, result.slices
    if call.user_id and not slices[0].members:
        where = f"in season {season.slug} of board {season.board.slug!r}"
        if query.group:
            where = f"in group {query.group!r} {where}"
        if needed := results_needed(season, call.user_id, query.group):
            where += f", and needs {needed:,} more result{pluralize(needed)}"
        raise Refusal("not_ranked", f"{call.user_id!r} is not ranked {where}", "user_id")
    if not isinstance(query, _ManyQuery):
        return ok(player_standing(result))
    content = listing(result)
    if query.metadata and content.data:
        add_metadata(season, content.data)
    return ok(content)


def listing(result: RankResult) -> Listing:
    board, (slice_,) = result.season.board, result.slices
    found = Listing(board.slug, result.season.slug, slice_.total, entries_of(board, slice_))
    if slice_.group:
        found.group, found.tier = slice_.group, tier_of(slice_.group) if board.league else UNSET
    return found


def player_standing(result: RankResult) -> PlayerStanding:
    board, (slice_,) = result.season.board, result.slices
    (member,) = slice_.members
    user_id, user_name, country, avatar_url = sort_keys.details_of_all(board, slice_.members)
    standing = PlayerStanding(
        board.slug,
        result.season.slug,
        slice_.total,
        percentile(slice_.rank, slice_.total),
        clock.to_datetime(sort_keys.reached_at(board, member)),
        slice_.rank,
        slice_.position,
        user_id,
        user_name,
        country or None,
        avatar_url or None,
        shown_score(board, member),
        next(shown_columns_in(board, slice_.members)) if board.columns else UNSET,
    )
    if slice_.group or board.teams_of:
        (entry,) = entries_of(board, slice_)
        for name in ("user_id", "user_name", "group", "tier", "zone"):
            setattr(standing, name, getattr(entry, name))
    return standing
