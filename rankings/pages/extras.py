"""What a live part takes from the database. In an outage, the ranks are shown without it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from rankings.core import sql
from rankings.queries.entries import Entry, add_metadata
from rankings.queries.qualifying import results_needed
from seasons.models import Season


class _Metadata(Struct):
    replay_url: Annotated[str, Meta(pattern=r"(?i)^https://[^\0- /\\][^\0- ]*\Z")]


@contextmanager
def despite_outage() -> Iterator[None]:
    """Leaves the rest of the block out if the database is away."""
    try:
        yield
    except sql.OUTAGES:
        sql.disconnect()


def replay_urls(season: Season, entries: Sequence[Entry]) -> dict[str, str]:
    """By user id, from the event that decided each score. For a board with `public_metadata`."""
    urls: dict[str, str] = {}
    if not entries:
        return urls
    with despite_outage():
        sql.reconnecting(add_metadata)(season, entries)
    for entry in entries:
        if entry.metadata:
            with suppress(msgspec.DecodeError):
                urls[entry.user_id] = msgspec.json.decode(entry.metadata, type=_Metadata).replay_url
    return urls


def shortfall(season: Season, user_id: str, group: str) -> int:
    """How many more results would rank the player, or 0."""
    with despite_outage():
        return sql.reconnecting(results_needed)(season, user_id, group)
    return 0
