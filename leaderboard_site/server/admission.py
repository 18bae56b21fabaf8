"""Finds out who sends a request before its body is read, and gives each kind its own threads.

So the public can neither fill the memory with bodies, nor keep game servers, moderators, admins
or health checks waiting. Nothing here grants a right: the views check again.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings
from django.http import parse_cookie

from leaderboard_site.server.bodies import BodyReader, Then, declared_length
from leaderboard_site.server.credentials import CredentialChecks, is_logged_in
from leaderboard_site.server.deadlines import BODY_SECONDS, UPLOAD_SECONDS
from leaderboard_site.server.django_pool import DjangoPool
from leaderboard_site.server.exchange import Exchange
from rankings.api import keys, wire
from rankings.core.refusals import Refusal
from rankings.tokens import signing

Refuse = Callable[[wire.Answer], None]

_KIB, _MIB = 1024, 1024 * 1024
# What a form adds to its file.
_FORM_BYTES = 16 * _KIB

_PUBLIC_API = re.compile(
    r"/v1/(?:scores(?:/.*)?|players/[^/]+|boards(?:/[^/]+(?:/seasons|/groups)?)?"
    r"|openapi\.json|docs)"
)
_PUBLIC_POSTS = ("/v1/friends", "/v1/guests")
_LOG_IN_FIRST = wire.Answer(
    403,
    b"You are not logged in. Log in to the admin, and send this again.\n",
    [("content-type", "text/plain")],
)


class Admission:
    """Passes a request to the threads for its kind of sender, once its body is read."""

    def __init__(self, django: Any) -> None:
        # Each thread holds a database connection, but for those of the last two.
        self._checks = CredentialChecks()
        # More than the downloads that may be under way, each of which keeps a thread.
        self._trusted = DjangoPool(django, "trusted", threads=6)
        self._public = DjangoPool(django, "public", threads=3)
        # Checking a password is slow on purpose.
        self._logins = DjangoPool(django, "logins", threads=1)
        self._monitoring = DjangoPool(django, "monitoring", threads=2)
        self._liveness = DjangoPool(django, "liveness", threads=1)
        self._static = DjangoPool(django, "static", threads=1)

        self._key_bodies = BodyReader(
            largest=wire.LARGEST_BODY, seconds=BODY_SECONDS, budget=64 * _MIB
        )
        self._admin_bodies = BodyReader(
            largest=wire.LARGEST_UPLOAD + _FORM_BYTES, seconds=UPLOAD_SECONDS, budget=128 * _MIB
        )
        self._public_bodies = BodyReader(
            largest=wire.LARGEST_BODY, seconds=BODY_SECONDS, budget=16 * _MIB
        )
        self._token_bodies = BodyReader(
            largest=wire.LARGEST_TOKEN_BODY, seconds=BODY_SECONDS, budget=16 * _MIB
        )
        self._login_bodies = BodyReader(largest=_FORM_BYTES, seconds=BODY_SECONDS, budget=4 * _MIB)

    def end_overdue_bodies(self) -> None:
        strangers = self._public_bodies, self._token_bodies, self._login_bodies
        for reader in (self._key_bodies, self._admin_bodies, *strangers):
            reader.end_overdue()

    def to_django(self, exchange: Exchange, path: str) -> None:
        if exchange.label == "admin":
            self._to_admin(exchange)
        elif exchange.label == "monitoring":
            (self._liveness if path == "/healthz" else self._monitoring).ask(exchange)
        elif exchange.label == "static":
            self._static.ask(exchange)
        elif path in _PUBLIC_POSTS:
            self.read_without_key(exchange, partial(self._public.ask, exchange))
        elif _needs_key(exchange.scope["method"], path):
            self._to_api(exchange)
        else:
            self._public.ask(exchange)

    def _to_api(self, exchange: Exchange) -> None:
        def refuse(_: wire.Answer) -> None:
            """Without its body, Django still tells a missing key from a wrong route or method."""
            self._public.ask(exchange)

        if token := keys.token_in(exchange.header(b"authorization")):
            self.read_with_token(token, exchange, partial(self._public.ask, exchange), refuse)
        else:
            self.read_with_key(exchange, partial(self._trusted.ask, exchange), refuse)

    def read_without_key(self, exchange: Exchange, then: Then) -> None:
        """Calls `then` with a body that anyone may send."""
        self._public_bodies.read(exchange, then)

    def read_with_key(self, exchange: Exchange, then: Then, refuse: Refuse) -> None:
        """Calls `then` with the body if the key is valid, and otherwise `refuse` with the 401."""
        authorization = exchange.header(b"authorization")
        if keys.was_valid_lately(authorization):
            self._key_bodies.read(exchange, then)
        elif digest := keys.digest_in(authorization):
            check = partial(_read_if_valid, self._key_bodies, exchange, then, refuse)
            self._checks.run(check, digest, exchange)
        else:
            _read_if_valid(self._key_bodies, exchange, then, refuse)

    def read_with_token(self, token: str, exchange: Exchange, then: Then, refuse: Refuse) -> None:
        """As `read_with_key`. A token's signature is enough, since guests are strangers anyway."""
        if signing.verify_without_query(token):
            self._token_bodies.read(exchange, then)
        else:
            check = partial(_read_if_valid, self._token_bodies, exchange, then, refuse)
            self._checks.run(check, token, exchange)

    def _to_admin(self, exchange: Exchange) -> None:
        session_key = parse_cookie(exchange.header(b"cookie")).get(settings.SESSION_COOKIE_NAME)
        if session_key:
            self._checks.run(
                partial(self._check_session, exchange, session_key), session_key, exchange
            )
        else:
            self._to_login(exchange)

    def _check_session(self, exchange: Exchange, session_key: str) -> None:
        if not is_logged_in(session_key):
            self._to_login(exchange)
        elif declared_length(exchange) > self._admin_bodies.largest:
            self._admin_bodies.discard(exchange, _back_to_form(exchange))
        else:
            self._admin_bodies.read(exchange, partial(self._trusted.ask, exchange))

    def _to_login(self, exchange: Exchange) -> None:
        if declared_length(exchange) > self._login_bodies.largest:
            exchange.answer(_LOG_IN_FIRST)
        else:
            self._login_bodies.read(exchange, partial(self._logins.ask, exchange))


def _read_if_valid(bodies: BodyReader, exchange: Exchange, then: Then, refuse: Refuse) -> None:
    try:
        keys.authenticate_writer(exchange.header(b"authorization"))
    except Refusal as refusal:
        refuse(wire.problem(refusal))
    else:
        bodies.read(exchange, then)


def _needs_key(method: str, path: str) -> bool:
    is_read = method in ("GET", "HEAD")
    return path.startswith("/v1/") and not (is_read and _PUBLIC_API.fullmatch(path))


def _back_to_form(exchange: Exchange) -> wire.Answer:
    """The form words the refusal of a file that is too large."""
    path, query = exchange.scope["raw_path"].decode(), exchange.scope["query_string"].decode()
    return wire.Answer(303, b"", [("location", f"{path}?{query}{query and '&'}too_large=1")])
