"""Makes tokens, and tells who may hold one and which of them an erasure has ended."""

import re
import secrets
from collections.abc import Collection

from players.models import Erasure, Player, erasure_digest, erasure_key
from players.profiles import clean_user_name
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.tokens.models import TokenHolder
from rankings.tokens.signing import Token
from seasons import clock
from seasons.models import Board

_GUEST_ID = re.compile(r"guest-[0-9a-f]{20}")


def new_guest(user_name: str | int = "") -> Token:
    """A player with a random id. The token is all that they have, so it does not expire."""
    if not Board.objects.filter(writers="players").exclude(visibility="private").exists():
        raise Refusal("forbidden", "No board takes guests' scores. One needs writers: players.")
    return Token(f"guest-{secrets.token_hex(10)}", clean_user_name(user_name))


def new_token(
    user_id: str, key_id: int, key_fingerprint: bytes, seconds: int, groups: Collection[str] = ()
) -> Token:
    """For a player whom a key names. One who is not stored yet is noted as a holder."""
    if not Player.objects.filter(pk=user_id).exists():
        holder = TokenHolder(erasure_digest(user_id, erasure_key()))
        TokenHolder.objects.bulk_create([holder], ignore_conflicts=True)
    expires_at, erased_at = clock.now() + seconds * clock.SECOND, last_erasure(user_id)
    return Token(user_id, "", key_id, expires_at, frozenset(groups), erased_at, key_fingerprint)


def may_hold_token(user_id: str) -> bool:
    """For an id that is not stored. Anyone can make a guest, so only its form tells of one."""
    holders = TokenHolder.objects.filter(digest=erasure_digest(user_id, erasure_key()))
    return bool(_GUEST_ID.fullmatch(user_id)) or holders.exists()


@sql.reconnecting
def last_erasure(user_id: str) -> int:
    """When the player was last erased, or 0."""
    erasures = Erasure.objects.filter(digest=erasure_digest(user_id, erasure_key()))
    return erasures.values_list("erased_at", flat=True).first() or 0


def require_not_erased(token: Token, erased_at: int) -> None:
    if erased_at > token.erased_at:
        raise Refusal("unauthorized", "This token ended when its player was erased.")
