"""GET /v1/scores and the routes under it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from players.profiles import clean_country, clean_id
from rankings.api import keys
from rankings.api.wire import Answer, Call, decode_query, ok, path_id, problem
from rankings.core import sort_keys
from rankings.core.refusals import Refusal
from rankings.index.windows import Around, Page, Window
from rankings.queries.entries import (
    Entry,
    add_metadata,
    entries_of,
    percentile,
    scattered_entries,
    shown_score,
)
from rankings.queries.ranks import RankQuery, RankResult, read_many
from seasons import clock
from seasons.models import DEFAULT_BOARD
from seasons.options import JsonNumber

MOST_FRIENDS = 200


class SeasonQuery(Struct, frozen=True):
    board: str = DEFAULT_BOARD
    season: Annotated[str, Meta(description="The current one if left out")] = ""
    country: Annotated[str, Meta(description="Ranks and total are then within it")] = ""

    def __post_init__(self) -> None:
        if self.country:
            force_setattr(self, "country", clean_country(self.country))


class _ManyQuery(SeasonQuery, frozen=True):
    metadata: Annotated[bool, Meta(description="Adds each deciding event's; needs a key")] = False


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


_QUERY_BY_ROUTE: dict[str, type[SeasonQuery]] = {
    "scores": ListQuery,
    "player": SeasonQuery,
    "around": AroundQuery,
}


def answer_reads(calls: Sequence[Call]) -> list[Answer]:
    """Equal calls share one answer. It is read after all of them arrived, so it is not stale."""
    answers: dict[Call, Answer] = {}
    asked, questions = [], []
    for call in dict.fromkeys(calls):
        try:
            query = decode_query(call.query, _QUERY_BY_ROUTE[call.route])
            questions.append(_question(call, query))
            asked.append((call, query))
        except Exception as error:
            answers[call] = problem(error)
    for (call, query), outcome in zip(asked, read_many(questions), strict=True):
        try:
            if isinstance(outcome, Refusal):
                answers[call] = problem(outcome)
            else:
                answers[call] = _present(call, query, outcome)
        except Exception as error:
            answers[call] = problem(error)
    return [answers[call] for call in calls]


def _question(call: Call, query: SeasonQuery) -> RankQuery:
    if isinstance(query, _ManyQuery) and query.metadata:
        keys.authenticate(call.authorization).require_board(query.board)
    windows: list[Window]
    if not isinstance(query, ListQuery):
        span = query.span if isinstance(query, AroundQuery) else 0
        windows = [Around(path_id(call.user_id), span, query.country)]
    elif query.user_id:
        windows = [Around(user_id, 0, query.country) for user_id in set(query.user_id)]
    else:
        windows = [Page.numbered(query.page, query.limit, query.country)]
    return RankQuery(query.board, query.season or None, windows)


def _present(call: Call, query: SeasonQuery, reading: RankResult) -> Answer:
    season, slices = reading.season, reading.slices
    if call.user_id and not slices[0].members:
        where = f"in season {season.slug} of board {season.board.slug!r}"
        raise Refusal("not_ranked", f"{call.user_id!r} is not ranked {where}", "user_id")
    if not isinstance(query, _ManyQuery):
        return ok(player_standing(reading))
    content = listing(reading)
    if query.metadata and content.data:
        add_metadata(season, content.data)
    return ok(content)


def listing(reading: RankResult) -> Listing:
    board, slices = reading.season.board, reading.slices
    entries = entries_of(board, slices[0]) if len(slices) == 1 else scattered_entries(board, slices)
    return Listing(board.slug, reading.season.slug, slices[0].total, entries)


def player_standing(reading: RankResult) -> PlayerStanding:
    board, (slice_,) = reading.season.board, reading.slices
    (member,) = slice_.members
    user_id, user_name, country, avatar_url = sort_keys.details(member)
    return PlayerStanding(
        board.slug,
        reading.season.slug,
        slice_.total,
        percentile(slice_.rank, slice_.total),
        clock.to_datetime(sort_keys.reached_at(member)),
        slice_.rank,
        slice_.position,
        user_id,
        user_name,
        country or None,
        avatar_url or None,
        shown_score(board, member),
    )
