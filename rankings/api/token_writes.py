"""What a player's token may send. `rankings.scoring.tokens` has what depends on the database."""

import secrets
from collections.abc import Mapping

from django.conf import settings
from msgspec import Struct

from rankings.api.keys import Rights
from rankings.api.wire import LARGEST_TOKEN_BODY, Call, decode_scores, too_large
from rankings.core.refusals import Refusal
from rankings.models.ledger import LONGEST_TOKEN_EVENT_ID
from rankings.scoring.scores import Id, Score, Submission
from rankings.tokens.limits import count_writes
from rankings.tokens.signing import Token

# An avatar is an address that every visitor's browser fetches.
_FOR_SERVERS = ("at", "version", "correction", "avatar_url")
# Stands for the token's player while a body is decoded.
_OWN_ID = secrets.token_hex(16)


class _OwnScore(Score, kw_only=True, gc=False):
    user_id: Id = _OWN_ID


class _OwnBatch(Struct, forbid_unknown_fields=True):
    scores: list[_OwnScore]


def token_submission(call: Call, rights: Rights, token: Token) -> Submission:
    if len(call.body) > LARGEST_TOKEN_BODY:
        raise too_large(LARGEST_TOKEN_BODY)
    if call.route == "game":
        rights.require_scope("write")
    if call.route == "score":
        scores = [decode_scores(call.body, _OwnScore)]
    else:
        scores = decode_scores(call.body, _OwnBatch).scores
        if len(scores) > (most := settings.TOKEN_WRITES_PER_MINUTE):
            reason = f"has {len(scores):,} items; the limit for a token is {most:,}"
            raise Refusal("too_large", reason, "scores")
    for item, score in enumerate(scores):
        try:
            _make_own(score, token)
        except Refusal as refusal:
            refusal.item = item
            raise
        rights.require_board(score.board, item)
    return Submission(scores, token.key_id, token=token)


def _make_own(score: Score, token: Token) -> None:
    if score.user_id == _OWN_ID:
        score.user_id = token.user_id
        if score.user_name == _OWN_ID:
            score.user_name = token.user_id
    _require_own_player(token, str(score.user_id))
    for field in _FOR_SERVERS:
        if getattr(score, field) not in (None, ""):
            raise _for_servers(field)
    if score.group is not None and score.group not in token.groups:
        raise Refusal("forbidden", f"{score.group!r} is not one of this token's groups", "group")
    if score.event_id and len(str(score.event_id).encode()) > LONGEST_TOKEN_EVENT_ID:
        raise Refusal("invalid", f"must be at most {LONGEST_TOKEN_EVENT_ID} bytes", "event_id")


def admit_profile(token: Token, user_id: str, fields: Mapping[str, str]) -> None:
    """Refuses a change to a profile that the token may not make, and counts any other."""
    _require_own_player(token, user_id)
    if "avatar_url" in fields:
        raise _for_servers("avatar_url")
    (refusal,) = count_writes([(token, 1)])
    if refusal:
        raise refusal


def _require_own_player(token: Token, user_id: str) -> None:
    if user_id != token.user_id:
        raise Refusal("forbidden", f"must be this token's player, {token.user_id!r}", "user_id")


def _for_servers(field: str) -> Refusal:
    return Refusal("forbidden", "cannot be set with a player's token", field)
