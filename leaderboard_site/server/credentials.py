"""Checks API keys and admin sessions on threads where strangers cannot keep their owners out."""

import time
from collections.abc import Callable
from functools import partial

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.utils import timezone

from leaderboard_site.server.exchange import Exchange
from leaderboard_site.server.pool import Pool
from rankings.api import keys
from rankings.core import sql

_FRESH_SECONDS = 1.0

# The digest of an API key, the key of a session, or a token, which is never a known one.
Credential = bytes | str


class CredentialChecks:
    """Credentials that exist have one queue, and all others another. This grants no right.

    Only an unknown one has the list of those that exist read again, at most once a second.
    """

    def __init__(self) -> None:
        self._known_pool = Pool("credentials", threads=1)
        self._unknown_pool = Pool("unknown-credentials", threads=1)
        self._known: set[Credential] = set()
        self._fresh_until = 0.0

    def run(self, check: Callable[[], None], credential: Credential, exchange: Exchange) -> None:
        if credential in self._known:
            self._known_pool.run(check, exchange)
        else:
            self._unknown_pool.run(partial(self._refresh_and_run, check), exchange)

    def _refresh_and_run(self, check: Callable[[], None]) -> None:
        if time.monotonic() > self._fresh_until:
            self._known = _existing()
            self._fresh_until = time.monotonic() + _FRESH_SECONDS
        check()


@sql.reconnecting
def _existing() -> set[Credential]:
    sessions = Session.objects.filter(expire_date__gt=timezone.now())
    return {*keys.valid_digests(), *sessions.values_list("pk", flat=True)}


@sql.reconnecting
def is_logged_in(session_key: str) -> bool:
    user_id = SessionStore(session_key).get(SESSION_KEY)
    return user_id is not None and User.objects.filter(pk=user_id, is_active=True).exists()
