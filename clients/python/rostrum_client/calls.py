"""Each operation as a request and the way to read its answer, for both clients to send."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar, Unpack
from urllib.parse import quote
from uuid import uuid4

from rostrum_client import clock
from rostrum_client.errors import RostrumError
from rostrum_client.models import (
    Answer,
    Board,
    Entry,
    Grant,
    PlayerToken,
    Ranking,
    Receipt,
    Score,
    Standing,
)

T = TypeVar("T")
A = TypeVar("A", bound=Answer)

LARGEST_PAGE = 1000


@dataclass(frozen=True)
class Call(Generic[T]):
    """A GET, or a POST if it has a body."""

    path: str
    parse: Callable[[Any], T]
    query: Mapping[str, Any] = field(default_factory=dict)
    body: Mapping[str, Any] | None = None
    scores: Sequence[Score] = ()


class Page(NamedTuple, Generic[T]):
    items: list[T]
    next: "Call[Page[T]] | None"


class Table(TypedDict, total=False):
    """Which of a board's tables to read. By default, the current season's."""

    season: str | None
    group: str | None


class Filter(Table, total=False):
    country: str | None


def submit(score: Score, *, dated: bool) -> Call[Receipt]:
    score = _stamped(score, dated)
    return Call("scores", Receipt.parse, body=_score_body(score), scores=[score])


def submit_batch(scores: Iterable[Score], *, dated: bool) -> Call[list[Receipt]]:
    sent = [_stamped(score, dated) for score in scores]
    body = {"scores": [_score_body(score) for score in sent]}
    return Call("batches", lambda content: _rows(Receipt, content), body=body, scores=sent)


def top(
    board: str, *, limit: int = 10, page: int = 1, metadata: bool = False, **where: Unpack[Filter]
) -> Call[Ranking]:
    """One page of a board, best first."""
    query = {
        "board": _named(board),
        "limit": limit,
        "page": page,
        "metadata": metadata or None,
        **where,
    }
    return Call("scores", Ranking.parse, query)


def entries(
    board: str, *, page_size: int = LARGEST_PAGE, **where: Unpack[Filter]
) -> Call[Page[Entry]]:
    """Every entry, best first. A player who moves between two pages may be missed or repeated."""

    def call(query: Mapping[str, Any]) -> Call[Page[Entry]]:
        def parse(content: Any) -> Page[Entry]:
            more = query["page"] * page_size < content["total"]
            # By name, so that a season that ends meanwhile is still read to its end.
            following = {**query, "season": content["season"], "page": query["page"] + 1}
            return Page(_rows(Entry, content), call(following) if more else None)

        return Call("scores", parse, query)

    return call({"board": _named(board), "limit": page_size, "page": 1, **where})


def standing(board: str, user_id: str, **where: Unpack[Filter]) -> Call[Standing]:
    """One player's rank. Raises `not_ranked` if they have none."""
    return Call(f"scores/{_segment(user_id)}", Standing.parse, {"board": _named(board), **where})


def around(board: str, user_id: str, *, span: int = 4, **where: Unpack[Filter]) -> Call[Ranking]:
    """A player, and `span` neighbours on each side."""
    query = {"board": _named(board), "span": span, **where}
    return Call(f"scores/{_segment(user_id)}/around", Ranking.parse, query)


def friends(board: str, user_ids: list[str], **where: Unpack[Table]) -> Call[Ranking]:
    """Those of up to 1,000 players who are ranked, each with their `rank_among` these."""
    return Call(
        "friends", Ranking.parse, body={"board": _named(board), "user_ids": user_ids, **where}
    )


def boards(*, prefix: str | None = None, page_size: int = LARGEST_PAGE) -> Call[Page[Board]]:
    """Every board whose slug starts with `prefix`."""
    return _by_cursor("boards", Board, {"prefix": prefix, "limit": page_size})


def create_guest(*, user_name: str | None = None) -> Call[PlayerToken]:
    """A new player. Keep the token: it is the only way to write as them."""
    return Call("guests", PlayerToken.parse, body={"user_name": user_name})


def create_token(
    user_id: str, *, expires_in: int | None = None, groups: list[str] | None = None
) -> Call[PlayerToken]:
    """A token for one of your players, which lasts `expires_in` seconds. Needs a key."""
    body = {"expires_in": expires_in, "groups": groups}
    return Call(f"players/{_segment(user_id)}/tokens", PlayerToken.parse, body=body)


def grants(
    *,
    board: str | None = None,
    season: str | None = None,
    user_id: str | None = None,
    state: str | None = None,
    page_size: int = LARGEST_PAGE,
) -> Call[Page[Grant]]:
    """Every grant that matches. Needs a key with the scope `reward`."""
    query = {"board": board, "season": season, "user_id": user_id, "state": state}
    return _by_cursor("grants", Grant, {**query, "limit": page_size})


def claim(grant_id: int, claim_id: str) -> Call[Grant]:
    """Takes a grant for `claim_id`, which may ask again. Any other gets `already_claimed`."""
    return Call(f"grants/{grant_id:d}/claim", Grant.parse, body={"claim_id": claim_id})


def without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _stamped(score: Score, dated: bool) -> Score:
    """The score with what makes every attempt the same event, in the same season."""
    at = score.at or (clock.next_time() if dated else None)
    return replace(score, event_id=score.event_id or uuid4().hex, at=at)


def _score_body(score: Score) -> dict[str, Any]:
    # As strings, numbers keep every digit.
    columns = {name: str(value) for name, value in (score.columns or {}).items()} or None
    at = score.at and score.at.isoformat()
    sent = {"board": _named(score.board), "points": str(score.points), "columns": columns, "at": at}
    return without_nulls(vars(score) | sent)


def _by_cursor(path: str, kind: type[A], query: Mapping[str, Any]) -> Call[Page[A]]:
    def parse(content: Any) -> Page[A]:
        cursor = content.get("next_cursor")
        following = _by_cursor(path, kind, {**query, "cursor": cursor}) if cursor else None
        return Page(_rows(kind, content), following)

    return Call(path, parse, query)


def _rows(kind: type[A], content: Any) -> list[A]:
    return [kind.parse(row) for row in content["data"]]


def _named(board: str | None) -> str:
    """Sent empty if it is missing, since a request that names no board is about `main`."""
    return board or ""


def _segment(user_id: str) -> str:
    if user_id in (None, "", ".", ".."):
        raise RostrumError("invalid", f'user_id cannot be "{user_id}".')
    return quote(user_id, safe="")
