"""What a live part takes from the database. In an outage, the ranks are shown without it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from rankings.core import sql
from rankings.queries.entries import Entry, add_metadata
from rankings.queries.qualifying import results_needed
from seasons.models import Season


class _Metadata(Struct):
    replay_url: Annotated[str, Meta(pattern=r"(?i)^https://[^\0- /\\][^\0- ]*\Z")]


def replay_urls(season: Season, entries: Sequence[Entry]) -> dict[str, str]:
    """By user id, from the event that decided each score. For a board with `public_metadata`."""
    urls: dict[str, str] = {}
    if not entries:
        return urls
    try:
        sql.reconnecting(add_metadata)(season, entries)
    except sql.OUTAGES:
        sql.disconnect()
    for entry in entries:
        if entry.metadata:
            with suppress(msgspec.DecodeError):
                urls[entry.user_id] = msgspec.json.decode(entry.metadata, type=_Metadata).replay_url
    return urls


def shortfall(season: Season, user_id: str, group: str) -> int:
    """How many more results would rank the player, or 0."""
    if not season.board.min_results:
        return 0
    try:
        return sql.reconnecting(results_needed)(season, user_id, group)
    except sql.OUTAGES:
        sql.disconnect()
        return 0
