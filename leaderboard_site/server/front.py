"""Routes each request: the few hot routes go to a request batcher, and the rest to Django."""

import re
from functools import lru_cache, partial
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host
from msgspec.structs import replace

from leaderboard_site.monitoring import request_metrics
from leaderboard_site.server.admission import Admission
from leaderboard_site.server.batcher import RequestBatcher
from leaderboard_site.server.exchange import Exchange
from leaderboard_site.server.granian_hook import Message
from rankings.api.friends import answer_friends
from rankings.api.keys import token_in
from rankings.api.reads import answer_reads
from rankings.api.wire import Answer, Call, database_away, problem
from rankings.api.writes import BLOCKED, answer_writes
from rankings.core import sql
from rankings.core.url_ids import ID_IN_QUERY, decode_path, id_from
from rankings.core.watchdog import Watchdog
from rankings.pages.live import answer_polls

_WRITE_ROUTES = {"/v1/scores": "score", "/v1/batches": "batch", "/v1/games": "game"}
# Django takes an id from the query.
_ID = rf"(?!{ID_IN_QUERY}(?:/|\Z))([^/]+)"
_READ_ROUTE = re.compile(rf"/v1/scores(?:/{_ID}(/around)?)?")
_PAGE_ROUTE = re.compile(rf"/leaderboards/([^/]+)(?:/players/{_ID})?")
# As the pages spell it. Django gives any other spelling the same answer.
_POLL = ("part=rows", "part=pin", "part=top")
# Of the queue of writes. Anyone can be a guest, and guests must not crowd out game servers.
_SHARE_FOR_TOKENS = 0.25


class Front:
    """Runs on the thread that serves the network, so it must never wait."""

    def __init__(self, admission: Admission, watchdog: Watchdog) -> None:
        self._admission = admission
        self._watchdog = watchdog
        self._reads = RequestBatcher(answer_reads, workers=2, most_workers=4)
        # Apart, so that a long list keeps no single rank waiting.
        self._friends = RequestBatcher(answer_friends, workers=2, most_workers=2)
        self._polls = RequestBatcher(answer_polls, workers=1, most_workers=2)
        # SQLite has one writer at a time, and lets a second wait only by sleeping.
        workers, most_workers = (4, 6) if sql.MYSQL else (1, 1)
        writes = partial(
            RequestBatcher, partial(answer_writes, wait=False), deliver=self._deliver_write
        )
        self._writes = writes(workers=workers, most_workers=most_workers)
        self._blocked_writes = writes(workers=1, most_workers=1)

    def on_request(self, protocol: Any, scope: Message) -> None:
        exchange = Exchange(protocol, scope)
        method, query = scope["method"], scope["query_string"].decode()
        path = decode_path(scope["raw_path"].decode())
        # Django words the refusal of a host that is not allowed.
        allowed = _is_allowed(exchange.headers.get(b"host", b""))
        if method == "GET" and allowed and (found := _READ_ROUTE.fullmatch(path)):
            segment, around = found.groups("")
            route = exchange.label = "around" if around else "player" if segment else "scores"
            call = Call(route, id_from(segment), query, exchange.header(b"authorization"))
            self._reads.ask(call, exchange)
            return

        exchange.label = request_metrics.label_of(path)
        if method == "POST" and allowed and path == "/v1/friends":
            self._admission.read_without_key(exchange, partial(self._read_friends, exchange))
        elif self._watchdog.database_hangs and method in ("POST", "PUT", "DELETE"):
            exchange.answer(problem(database_away()))
        elif method == "POST" and allowed and path in _WRITE_ROUTES:
            self._admit_write(_WRITE_ROUTES[path], exchange)
        elif method == "GET" and allowed and (poll := _as_poll(exchange, path, query)):
            self._polls.ask(poll, exchange)
        else:
            self._admission.to_django(exchange, path)

    def _read_friends(self, exchange: Exchange, body: bytes) -> None:
        self._friends.ask(_call_with_body("friends", exchange, body), exchange)

    def _admit_write(self, route: str, exchange: Exchange) -> None:
        if token := token_in(exchange.header(b"authorization")):
            write = partial(self._write, route, _SHARE_FOR_TOKENS, exchange)
            self._admission.read_with_token(token, exchange, write, exchange.answer)
        else:
            write = partial(self._write, route, 1, exchange)
            self._admission.read_with_key(exchange, write, exchange.answer)

    def _write(self, route: str, share: float, exchange: Exchange, body: bytes) -> None:
        self._writes.ask(_call_with_body(route, exchange, body), exchange, share)

    def _deliver_write(self, call: Call, exchange: Exchange, answer: Answer) -> None:
        """A write that needs a held lock tries again apart, where it keeps no other waiting."""
        if answer is BLOCKED and not exchange.is_overdue():
            self._blocked_writes.ask(replace(call, is_retry=True), exchange)
        else:
            exchange.answer(answer)


def _call_with_body(route: str, exchange: Exchange, body: bytes) -> Call:
    query = exchange.scope["query_string"].decode()
    return Call(route, "", query, exchange.header(b"authorization"), body)


def _as_poll(exchange: Exchange, path: str, query: str) -> Call | None:
    if query.startswith(_POLL) and (found := _PAGE_ROUTE.fullmatch(path)):
        slug, segment = found.groups("")
        authorization, etag = exchange.header(b"authorization"), exchange.header(b"if-none-match")
        return Call(slug, id_from(segment), query, authorization, if_none_match=etag)
    return None


@lru_cache(64)
def _is_allowed(host: bytes) -> bool:
    domain, _ = split_domain_port(host.decode("latin-1"))
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)
