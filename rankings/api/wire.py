"""Requests and answers in the form that the DRF views and the server's fast routes share."""

import logging
import time
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from http import HTTPStatus
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from players.profiles import clean_id
from rankings.api.parameters import check_names, single_value, split_query
from rankings.core import sql
from rankings.core.refusals import STATUS_BY_CODE, Refusal
from rankings.scoring.bodies import mend_names
from rankings.scoring.scores import encode_json
from rankings.tokens.limits import TooManyRequests

logger = logging.getLogger(__name__)

T = TypeVar("T")
S = TypeVar("S", bound=Struct)

LARGEST_BODY = 1024 * 1024
LARGEST_TOKEN_BODY = 64 * 1024
LARGEST_UPLOAD = 32 * 1024 * 1024
_SECONDS_BETWEEN_WARNINGS = 10

Headers = Sequence[tuple[str, str]]
# Keys travel in a header and never in a cookie, so any origin may see any answer.
_COMMON_HEADERS = (("access-control-allow-origin", "*"), ("x-content-type-options", "nosniff"))
JSON_HEADERS = (("content-type", "application/json"), *_COMMON_HEADERS)
_PROBLEM_HEADERS = (
    ("content-type", "application/problem+json"),
    ("access-control-expose-headers", "Retry-After"),
    *_COMMON_HEADERS,
)
_MORE_HEADERS: dict[int, Headers] = {
    401: (("www-authenticate", "Bearer"),),
    503: (("retry-after", "1"),),
}
# The Cache-Control of every read that came with a key or a token.
NO_STORE = "no-store"


class Call(Struct, frozen=True, gc=False):
    """A request to one of the routes that are answered in batches."""

    route: str
    user_id: str = ""
    query: str = ""
    authorization: str = ""
    body: bytes = b""
    if_none_match: str = ""
    # True for a write that the server is trying again, which a rate limit has counted already.
    is_retry: bool = False


class Answer(Struct, gc=False):
    status: int
    body: bytes
    headers: Headers = JSON_HEADERS


Answerer = Callable[[Sequence[Call]], list[Answer]]


class Problem(Struct):
    """RFC 9457. Programs should rely on `code`; `detail` is for people."""

    type: str
    title: str
    status: int
    code: str
    detail: str


def ok(content: object, status: int = 200) -> Answer:
    return Answer(status, encode_json(content))


def problem(error: Exception) -> Answer:
    """The answer to a refusal, an outage or a fault. It logs the last two."""
    if isinstance(error, Refusal):
        refusal = error
    elif isinstance(error, sql.OUTAGES):
        _log_outage(str(error), int(time.monotonic()) // _SECONDS_BETWEEN_WARNINGS)
        sql.disconnect()
        refusal = database_away()
    else:
        logger.error("A request failed", exc_info=error)
        refusal = Refusal("internal", "The server failed. Its log has the cause.")
    status = STATUS_BY_CODE[refusal.code]
    content = Problem("about:blank", HTTPStatus(status).phrase, status, refusal.code, str(refusal))
    more = _MORE_HEADERS.get(status, ())
    if isinstance(refusal, TooManyRequests):
        more = (("retry-after", str(refusal.seconds)),)
    return Answer(status, encode_json(content), (*_PROBLEM_HEADERS, *more))


@lru_cache(8)
def _log_outage(cause: str, period: int) -> None:
    """Once in each period, since an outage fails thousands of requests a second."""
    logger.warning("The database cannot answer: %s", cause)


def database_away() -> Refusal:
    return Refusal("unavailable", "The database cannot answer just now. Try again.")


def too_large(limit: int = LARGEST_BODY) -> Refusal:
    return Refusal("too_large", f"The body is over the limit of {limit:,} bytes.")


@cache
def _decoder(kind: type[Struct]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, float_hook=Decimal)


def decode_body(body: bytes, kind: type[S]) -> S:
    try:
        decoded: S = _decoder(kind).decode(body)
    except msgspec.ValidationError as error:
        raise Refusal("invalid", str(error)) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refusal("invalid", f"The body is not JSON in UTF-8: {error}") from None
    except RecursionError:
        raise Refusal("invalid", "The body is nested too deeply.") from None
    except ArithmeticError:
        raise Refusal("invalid", "The body has a number with too large an exponent.") from None
    return decoded


def decode_scores(body: bytes, kind: type[S]) -> S:
    """As `decode_body`, for a body with players' names, which must never cost a score."""
    try:
        return decode_body(body, kind)
    except Refusal:
        return decode_body(mend_names(body), kind)


def decode_query(query: str, kind: type[S]) -> S:
    """Checks and converts a query string. `kind` must be frozen: repeats share one result."""
    decoded: S = (_remembered_query if len(query) < 200 else _parse_query)(query, kind)
    return decoded


def _parse_query(query: str, kind: type[Struct]) -> Any:
    try:
        given = split_query(query)
        check_names(given, kind.__struct_fields__)
        lists = _list_fields(kind)
        values = {
            name: each if name in lists else single_value(name, each)
            for name, each in given.items()
            if name in kind.__struct_fields__ or kind.__struct_config__.forbid_unknown_fields
        }
        return msgspec.convert(values, kind, strict=False)
    except ValueError as error:
        raise Refusal("invalid", f"In the query: {error}") from None


_remembered_query = lru_cache(1024)(_parse_query)


@cache
def _list_fields(kind: type[Struct]) -> set[str]:
    return {field.name for field in msgspec.structs.fields(kind) if field.default == ()}


def path_id(text: str, field: str = "user_id") -> str:
    """An id from a path, which is refused if no player could have it."""
    try:
        return clean_id(text, field)
    except ValueError as error:
        raise Refusal("invalid", str(error)) from None
