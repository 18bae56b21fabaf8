"""What a token says, and the signature that makes it true."""

import secrets
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import lru_cache

import msgspec
from django.core.signing import BadSignature, Signer
from django.db import transaction
from msgspec import Struct

from rankings.audit import audit_trail
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.tokens.models import TokenSecret

PREFIX = "rt_"
# In characters. Proxies and gateways refuse a header of twice this.
LONGEST = 4096
REPLACING_ENDS = (
    "Every player's token stops working within 2 seconds. A game's server can issue new ones,"
    " but a guest loses the way back to their player. All scores stay."
)
# Well inside the two seconds in which a replaced secret must stop working.
_TRUSTED_SECONDS = 1.0


class Token(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Its holder can read all of this. Times are in microseconds."""

    user_id: str
    # A guest's name, which has no row to wait in until their first score.
    user_name: str = ""
    # The key that asked for it. A guest has none.
    key_id: int | None = None
    expires_at: int | None = None
    groups: frozenset[str] = frozenset()
    # The player's last erasure before it was issued, so that no two clocks need agree.
    erased_at: int = 0
    # Tells its key from another with that id, as a restored database gives ids out again.
    key_fingerprint: bytes = b""

    @property
    def is_guest(self) -> bool:
        return self.key_id is None


class _Secret:
    """This process's copy."""

    value = ""
    trusted_until = 0.0

    @classmethod
    @sql.reconnecting
    def read(cls) -> str:
        now = time.monotonic()
        stored, _ = TokenSecret.objects.get_or_create(pk=1, defaults={"secret": _new_secret})
        cls.value, cls.trusted_until = stored.secret, now + _TRUSTED_SECONDS
        return stored.secret


_decode = msgspec.msgpack.Decoder(Token).decode


def sign(token: Token) -> str:
    payload = urlsafe_b64encode(msgspec.msgpack.encode(token)).decode().rstrip("=")
    text = _signer(_Secret.read()).sign(PREFIX + payload)
    if len(text) > LONGEST:
        raise Refusal("too_large", f"would make a token of over {LONGEST:,} characters", "groups")
    return text


def verify(text: str) -> Token | None:
    """What a token says, if the present secret signed it. A good one seldom needs a query."""
    token = verify_without_query(text) if time.monotonic() < _Secret.trusted_until else None
    return token or _unsign(text, _Secret.read())


def verify_without_query(text: str) -> Token | None:
    """As `verify`, by the secret that this process saw last."""
    return _unsign(text, _Secret.value) if _Secret.value else None


@lru_cache(4096)
def _unsign(text: str, secret: str) -> Token | None:
    try:
        payload = _signer(secret).unsign(text).removeprefix(PREFIX)
    except BadSignature:
        return None
    return _decode(urlsafe_b64decode(f"{payload}=="))


@lru_cache(1)
def _signer(secret: str) -> Signer:
    return Signer(key=secret, sep=".", salt="rostrum.token", fallback_keys=[])


def _new_secret() -> str:
    return secrets.token_urlsafe(32)


def replace_secret(actor: str, reason: str = "") -> None:
    """Ends every token. A guest has nothing else, and so loses the way back to their player."""
    with transaction.atomic():
        TokenSecret(pk=1, secret=_new_secret()).save()
        audit_trail.record(actor, "replace token secret", "every player's token", reason)
    _Secret.trusted_until = 0.0
