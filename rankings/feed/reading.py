"""Reads the feed from a cursor, in the journal's order and with nothing left out.

That order suits each player, since a commit gets its id while it holds their lock.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer
from rankings.feed import cursors
from rankings.feed.changes import Change, Commit, changes_in
from rankings.feed.cursors import Cursor
from rankings.index import journal
from rankings.index.journal import Position

# An entry has one change or thousands, so a read starts with few entries and takes ever more.
_FIRST_CHUNK, _LARGEST_CHUNK = 4, 256
# Bounds a read for a key that may see little of what happens.
_MOST_LOOKED_AT = 20_000


class Changes(Struct):
    data: list[Change]
    next_cursor: Annotated[str, Meta(description="Where to go on, now or later")]
    more: Annotated[bool, Meta(description="False once the reader has caught up")]


class CursorExpired(Refusal):
    def __init__(self) -> None:
        reason = "is older than the feed, or is another database's. Start again from an export."
        super().__init__("cursor_expired", reason, "cursor")


def read_changes(cursor: Cursor | None, limit: int, viewer: Viewer) -> Changes:
    """Up to `limit` changes after the cursor, or with None the oldest that are kept."""
    if cursor:
        return _read(cursor, limit, viewer)
    start = cursors.oldest()
    while True:
        try:
            return _read(start, limit, viewer)
        except CursorExpired:
            # It has been pruned this instant, or the ids leap after it.
            start = cursors.oldest(after=start.position.id)


def _read(cursor: Cursor, limit: int, viewer: Viewer) -> Changes:
    changes: list[Change] = []
    looked_at = 0
    for commits in _commits_after(cursor):
        changes += islice(changes_in(commits, viewer), limit + 1 - len(changes))
        if len(changes) > limit:
            return Changes(changes[:limit], changes[limit - 1].id, more=True)
        cursor = Cursor(commits[-1].position)
        looked_at += sum(len(commit.changes) or 1 for commit in commits)
        if looked_at >= _MOST_LOOKED_AT:
            return Changes(changes, str(cursor), more=True)
    return Changes(changes, str(cursor), more=False)


def _commits_after(cursor: Cursor) -> Iterator[list[Commit]]:
    position, size = cursor.position, _FIRST_CHUNK
    if cursor.taken is not None:
        (begun,) = _commits(position.id, position.id, position)
        # The newest of the expired entries is kept, but empty.
        if len(begun.changes) < cursor.taken:
            raise CursorExpired
        yield [begun._replace(changes=begun.changes[cursor.taken :], skipped=cursor.taken)]
    while following := journal.after(position, size):
        journal.fill_gaps(journal.gaps_in(position, following))
        yield _commits(position.id + 1, following[-1].id, position)
        if len(following) < size:
            return
        position, size = following[-1], min(2 * size, _LARGEST_CHUNK)
    if following is None:
        raise CursorExpired


def _commits(first_id: int, last_id: int, anchor: Position) -> list[Commit]:
    """Entries expire in order, so these were whole if the anchor outlasts their reading."""
    select = "SELECT id, token, at, changes FROM rankings_journalentry WHERE id BETWEEN %s AND %s"
    rows = sql.fetch(f"{select} ORDER BY id", [first_id, last_id])
    if not journal.contains(anchor):
        raise CursorExpired
    return [Commit(Position(*row[:2]), row[2], journal.decode_changes(row[3])) for row in rows]
