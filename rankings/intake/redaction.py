"""Cuts erased players out of dead letters, and leaves the other players' scores as they are."""

import re
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress

import msgspec
from msgspec import Raw, structs

from rankings.core.chunks import chunks
from rankings.core.refusals import Refusal
from rankings.intake.messages import Message, Origin
from rankings.scoring.bodies import MOST_SCORES
from rankings.scoring.erasures import erasure_times

# The first reason may have quoted the player, or pointed at a place in the list that has moved.
REASON = "An erased player was cut from this message. Replay it for the reason."
_UNREADABLE = (msgspec.MsgspecError, UnicodeError, RecursionError)
# In a body that no consumer can read: any quoted text, and a whole number given as an id.
_POSSIBLE_ID = re.compile(rb'id"\s*:\s*(-?\d+)|(?=("(?:[^"\\]|\\.){1,400}+"))', re.IGNORECASE)


def without_erased_players(messages: list[Message]) -> list[Message]:
    """The messages, less what was sent about players before their erasure. Emptied ones go."""
    named = [ids_in_message(message.body) for message in messages]
    erased_at: dict[str, int] = {}
    for part in chunks(set().union(*named), MOST_SCORES):
        erased_at |= erasure_times(part)
    kept = [
        without_players(
            message,
            {each for each in user_ids if message.earliest_sent_at < erased_at.get(each, 0)},
        )
        for message, user_ids in zip(messages, named, strict=True)
    ]
    return [message for message in kept if message]


def without_players(message: Message, user_ids: Collection[str]) -> Message | None:
    """A dead letter less these players' scores, or None if it has no others."""
    if not user_ids:
        return message
    rest = structs.replace(message, body=b"", refusal=Refusal(message.code, REASON))
    if any(user_id in message.message_id for user_id in user_ids):
        rest.message_id = secrets.token_hex(16)
    if (parsed := _parse(message.body)) is None:
        # One player's part cannot be told from another's, and no replay could count either.
        return rest
    fields, name, items = parsed
    staying = [n for n, item in enumerate(items) if _ids_in_item(item).isdisjoint(user_ids)]
    if not staying:
        return None
    rest.body = msgspec.json.encode({**fields, name: [items[n] for n in staying]})
    if len(items) <= MOST_SCORES:
        digest, places = message.origin_of(len(items))
        rest.origin = Origin(digest, [places[n] for n in staying])
    return rest


def _parse(body: bytes) -> tuple[dict[str, Raw], str, list[Raw]] | None:
    """A body's fields, the name of its list of scores or players, and that list, all as sent."""
    with suppress(KeyError, *_UNREADABLE):
        fields = msgspec.json.decode(body, type=dict[str, Raw])
        name = "scores" if "scores" in fields else "players"
        return fields, name, msgspec.json.decode(fields[name], type=list[Raw])
    return None


def ids_in_message(body: bytes) -> set[str]:
    if (parsed := _parse(body)) is None:
        return _possible_ids(body)
    return set().union(*map(_ids_in_item, parsed[2]))


def _ids_in_item(item: Raw) -> set[str]:
    with suppress(KeyError, *_UNREADABLE):
        return _decoded([msgspec.json.decode(item, type=dict[str, Raw])["user_id"]])
    return _possible_ids(bytes(item))


def _possible_ids(text: bytes) -> set[str]:
    return _decoded(b"".join(groups) for groups in _POSSIBLE_ID.findall(text))


def _decoded(values: Iterable[bytes | Raw]) -> set[str]:
    user_ids = set()
    for value in values:
        with suppress(*_UNREADABLE):
            user_id: str | int = msgspec.json.decode(value, type=str | int)
            user_ids.add(str(user_id))
    return user_ids
