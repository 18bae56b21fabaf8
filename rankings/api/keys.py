"""API keys: making them, and checking them and their tokens without a query for each request."""

import hashlib
import re
import secrets
import time
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from players.profiles import LONGEST_NAME, clean_line
from rankings.audit import audit_trail
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.core.visibility import ANONYMOUS, Viewer
from rankings.models import ApiKey
from rankings.tokens import signing
from rankings.tokens.issuing import last_erasure, require_not_erased
from rankings.tokens.signing import Token
from seasons import clock
from seasons.models import Board

SCOPES = ("write", "moderate", "manage", "profile", "read", "reward", "feed")
# What a player's token has in place of a scope. No key can be given it.
TOKEN = "token"
# Well inside the two seconds in which a revoked key must stop working.
_TRUSTED_SECONDS = 1.0
_LATELY_SECONDS = 10.0
_FINGERPRINT_BYTES = 8
_BEARER = re.compile(r"(?i:bearer) (rk_[\w-]{43})", re.ASCII)
_TOKEN_BEARER = re.compile(
    rf"(?i:bearer) ({signing.PREFIX}[\w.-]{{1,{signing.LONGEST}}})", re.ASCII
)
_BOARD_PATTERN = re.compile(r"[a-z0-9_*?-]{1,50}")


class Rights(NamedTuple):
    """What a valid key may do; or a token, within its key's boards."""

    # 0 for a guest.
    key_id: int
    scopes: Sequence[str]
    boards: Sequence[str]
    token: Token | None = None
    # Whether it may set the profiles of players who are also on other boards.
    any_profile: bool = False
    # The start of the key's digest, which its tokens carry.
    fingerprint: bytes = b""

    def require_scope(self, scope: str) -> None:
        if self.token and scope != TOKEN:
            raise _needs_key()
        if scope not in self.scopes:
            raise Refusal("forbidden", f"This key does not have the scope {scope}.")

    def allows_board(self, slug: str) -> bool:
        return not self.boards or any(fnmatchcase(slug, pattern) for pattern in self.boards)

    @property
    def profile_boards(self) -> Callable[[str], bool] | None:
        """Allows the boards of the players whose profiles this key may set. None allows all."""
        return self.allows_board if self.boards and not self.any_profile else None

    @property
    def viewer(self) -> Viewer:
        """A token is in a player's hands, so it is shown no board that it does not ask for."""
        if self.token:
            return ANONYMOUS if self.token.is_guest else Viewer(self.allows_board, ANONYMOUS.finds)
        return Viewer(covers=self.allows_board, finds=self.allows_board)

    def require_board(self, slug: str, item: int | None = None) -> None:
        if not self.allows_board(slug):
            raise Refusal("forbidden", f"{slug[:60]!r} is outside this key's boards", "board", item)

    def require_every_board(self) -> None:
        if self.boards:
            raise Refusal("forbidden", "This needs a key that is not limited to some boards.")


_trusted: dict[str, tuple[float, Rights]] = {}


def create_key(name: str, scopes: Sequence[str], boards: Sequence[str], actor: str) -> str:
    """Returns the key itself, which is stored nowhere.

    Its id tells it from others. Its name is a label, which the key that replaces it may share.
    """
    try:
        name = clean_line(name.strip(), "name", LONGEST_NAME)
    except ValueError as error:
        raise Refusal("invalid", str(error)) from None
    if not name:
        raise Refusal("invalid", "must not be empty", "name")
    if not scopes or not set(scopes) <= set(SCOPES):
        raise Refusal("invalid", f"must be some of {', '.join(SCOPES)}", "scopes")
    if not all(_BOARD_PATTERN.fullmatch(pattern) for pattern in boards):
        raise Refusal("invalid", "must be slugs, in which * stands for anything", "boards")
    key = f"rk_{secrets.token_urlsafe(32)}"
    with transaction.atomic():
        made = ApiKey.objects.create(
            name=name, digest=_digest(key), scopes=sorted(set(scopes)), boards=list(boards)
        )
        rights = f"{', '.join(made.scopes)} on {', '.join(boards) or 'every board'}"
        audit_trail.record(actor, "create key", f"{name} (#{made.pk}): {rights}")
    return key


@transaction.atomic
def revoke_key(key: ApiKey, actor: str, reason: str = "") -> bool:
    """Returns False if it was revoked already."""
    revoked = ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now())
    if revoked:
        audit_trail.record(actor, "revoke key", f"{key.name} (#{key.pk})", reason)
    return bool(revoked)


def warnings_for(name: str, boards: Sequence[str]) -> list[str]:
    """What may be a mistake in a key that is about to be made, though it is allowed."""
    slugs = list(Board.objects.values_list("slug", flat=True))
    warnings = [
        f"No board matches {pattern!r} yet. Check its spelling."
        for pattern in boards
        if not any(fnmatchcase(slug, pattern) for slug in slugs)
    ]
    if twin := ApiKey.objects.filter(name=name.strip(), revoked_at=None).last():
        warnings.append(f"Key #{twin.pk} is also named {twin.name!r}, and still works.")
    return warnings


def _digest(key: str) -> bytes:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).digest()


def digest_in(authorization: str) -> bytes | None:
    """The digest under which a well-formed key would be stored. It needs no query."""
    bearer = _BEARER.fullmatch(authorization)
    return _digest(bearer[1]) if bearer else None


def valid_digests() -> set[bytes]:
    """The digests of all the keys that have not been revoked."""
    return set(map(bytes, ApiKey.objects.filter(revoked_at=None).values_list("digest", flat=True)))


def authenticate(authorization: str) -> Rights:
    """What the key in an Authorization header may do. Anything else is refused, even a token."""
    rights = authenticate_bearer(authorization)
    if rights.token:
        raise _needs_key()
    return rights


def authenticate_bearer(authorization: str) -> Rights:
    """What the key or the token in an Authorization header may do."""
    rights = authenticate_writer(authorization)
    if rights.token:
        require_not_erased(rights.token, last_erasure(rights.token.user_id))
    return rights


def authenticate_writer(authorization: str) -> Rights:
    """As `authenticate_bearer`, but leaves an erasure for the write's transaction to notice."""
    if text := token_in(authorization):
        return _token_rights(text)
    now = time.monotonic()
    trusted = _trusted.get(authorization)
    if trusted and now < trusted[0]:
        return trusted[1]
    digest = digest_in(authorization)
    rights = _look_up(digest=digest) if digest else None
    if rights is None:
        _trusted.pop(authorization, None)
        advice = "Send a valid API key, or a player's token, as Authorization: Bearer KEY_OR_TOKEN."
        raise Refusal("unauthorized", advice)
    _trusted[authorization] = now + _TRUSTED_SECONDS, rights
    return rights


def _needs_key() -> Refusal:
    return Refusal("forbidden", "This needs an API key. A player's token will not do.")


def token_in(authorization: str) -> str:
    """What has the form of a token in an Authorization header, or ""."""
    bearer = _TOKEN_BEARER.fullmatch(authorization)
    return bearer[1] if bearer else ""


def _token_rights(text: str) -> Rights:
    token = signing.verify(text)
    if token is None:
        raise Refusal("unauthorized", "This token was altered, or its secret has been replaced.")
    if token.expires_at is not None and token.expires_at <= clock.now():
        raise Refusal("unauthorized", "This token has expired.")
    if token.key_id is None:
        return Rights(0, (TOKEN,), (), token)
    key = _key_by_id(token.key_id, int(time.monotonic() / _TRUSTED_SECONDS))
    if key is None or key.fingerprint != token.key_fingerprint:
        raise Refusal("unauthorized", "The key that issued this token has been revoked.")
    return Rights(key.key_id, (TOKEN,), key.boards, token, key.any_profile)


@lru_cache(1024)
def _key_by_id(key_id: int, period: int) -> Rights | None:
    """Looked up once in each period."""
    return _look_up(pk=key_id)


def viewer_of(authorization: str) -> Viewer:
    """The reader of a public route, to whom a bad key is as none.

    The key is checked only when a board is not public, so other reads run no query for it.
    """
    if not authorization:
        return ANONYMOUS
    reader = _Reader(authorization)
    return Viewer(reader.covers, reader.finds)


class _Reader:
    """Checks a credential when it is first needed, and only then."""

    def __init__(self, authorization: str) -> None:
        self._authorization = authorization
        self._viewer: Viewer | None = None

    def covers(self, slug: str) -> bool:
        return self._checked().covers(slug)

    def finds(self, slug: str) -> bool:
        return self._checked().finds(slug)

    def _checked(self) -> Viewer:
        try:
            self._viewer = self._viewer or authenticate_bearer(self._authorization).viewer
        except Refusal:
            self._viewer = ANONYMOUS
        except sql.OUTAGES:
            # As a refusal, it spares the other reads of its batch, which Redis may yet answer.
            sql.disconnect()
            raise Refusal("unavailable", "Keys cannot be checked just now. Try again.") from None
        return self._viewer


def was_valid_lately(authorization: str) -> bool:
    """Enough to read a request's body, with no query. To act on it takes `authenticate`."""
    trusted = _trusted.get(authorization)
    return trusted is not None and time.monotonic() < trusted[0] + _LATELY_SECONDS


@sql.reconnecting
def _look_up(**which: object) -> Rights | None:
    valid = ApiKey.objects.filter(**which, revoked_at=None)
    found = valid.values_list("pk", "scopes", "boards", "digest").first()
    if found is None:
        return None
    pk, scopes, boards, digest = found
    fingerprint = bytes(digest)[:_FINGERPRINT_BYTES]
    return Rights(pk, scopes, boards, any_profile="profile" in scopes, fingerprint=fingerprint)


def forget() -> None:
    """Empties this process's cache of keys."""
    _trusted.clear()
    _key_by_id.cache_clear()
