"""The journal: one entry for each commit that changes a rank or a board, kept for a while.

Each rank store follows it from a position of its own. So a store that has missed a commit, whoever
made it and for whatever reason, catches up instead of being rebuilt.
"""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

import msgspec
from django.db import IntegrityError
from msgspec import Struct

from rankings.core import sql
from seasons import clock

PlayerChange = Literal["score", "void", "restore", "ban", "unban", "erase", "profile", "repair"]
BoardChange = Literal["board", "board.deleted", "split", "season.archived", "season.corrected"]
# Only the feed has a use for "season.deleted". "blank" is what an erasure leaves of a change.
ChangeType = PlayerChange | BoardChange | Literal["season.deleted", "blank"]

# Far more commits than can overtake one that has its id: the database ends an idle one in seconds.
_MOST_OVERTAKING = 50_000
_INSERT = "INSERT INTO rankings_journalentry (token, at, received_at, changes) VALUES (%s,%s,%s,%s)"
_SELECT = "SELECT id, token FROM rankings_journalentry"


class Change(Struct, array_like=True, omit_defaults=True, gc=False):
    """One thing that a commit did. It holds no name, so replaying it reads the player afresh."""

    type: ChangeType
    board_id: int = 0
    # With a player and no season, the change is to all their standings.
    season_id: int = 0
    user_id: str = ""
    # The standing's, or without a player the board's.
    revision: int = 0
    score: int | None = None
    reached_at: int | None = None
    points: int | None = None
    event_id: str = ""
    columns: tuple[int, ...] = ()
    group: str = ""
    # It has a score and no rank: the player is banned, or short of results.
    hidden: bool = False
    # The slug of a deleted board, or those of a board and its deleted season, for the feed.
    gone: tuple[str, ...] = ()


class Position(NamedTuple):
    """An entry's identity. The token is random: a restored or copied database repeats only ids."""

    id: int
    token: int


class JournalEntry(Struct, gc=False):
    """All that one commit changed."""

    changes: Sequence[Change]
    token: int = msgspec.field(default_factory=lambda: secrets.randbits(52))
    # Known once it is inserted.
    id: int = 0


encode_changes = msgspec.msgpack.Encoder().encode
decode_changes = msgspec.msgpack.Decoder(list[Change]).decode


def insert(entry: JournalEntry, received_at: int | None = None) -> sql.Statement:
    """The statement that adds an entry and gives its id. Send it last, just before the commit.

    An entry of scores has their `received_at`, by which an erasure finds it.
    """
    values = entry.token, received_at or clock.now(), received_at, encode_changes(entry.changes)
    return sql.Statement(_INSERT, values)


def append(changes: Sequence[Change]) -> JournalEntry:
    """Adds an entry to the open transaction."""
    entry = JournalEntry(changes)
    while not entry.id:
        try:
            entry.id = sql.fetch(*insert(entry))[0][0]
        except IntegrityError as error:
            # A follower took the id for a gap, in the instant before its row was there.
            if not sql.lost_a_race(error):
                raise
    return entry


def head() -> Position:
    """The newest committed entry. Some with lower ids may have yet to commit."""
    while not (rows := sql.fetch(f"{_SELECT} ORDER BY id DESC LIMIT 1")):
        append([])
    return Position(*rows[0])


def settled_head() -> Position:
    """The newest entry, once no lower id can commit any more. An empty store starts from here."""
    newest = head()
    ((oldest,),) = sql.fetch("SELECT MIN(id) FROM rankings_journalentry")
    first = max(oldest, newest.id - _MOST_OVERTAKING)
    recent, bounds = "FROM rankings_journalentry WHERE id BETWEEN %s AND %s", [first, newest.id]
    if sql.fetch(f"SELECT COUNT(*) {recent}", bounds)[0][0] <= newest.id - first:
        present = {row[0] for row in sql.fetch(f"SELECT id {recent}", bounds)}
        fill_gaps(set(range(first, newest.id)) - present)
    sql.wait_for_commits()
    return newest


def fill_gaps(gaps: Collection[int]) -> None:
    """Waits for the transactions that have these ids, and fills in those that were rolled back.

    Ids are given at insert and commit out of order, so a gap may be either. Inserting an empty
    entry tells them apart with no time-out: it waits for the other's lock, and yields to its row.
    """
    if not gaps:
        return
    # As old as its neighbours, since entries expire in order and a newer one would hold them up.
    at, nothing = _time_after(min(gaps)) or clock.now(), encode_changes([])
    rows = [(gap, secrets.randbits(52), at, nothing) for gap in sorted(gaps)]
    columns = "id", "token", "at", "changes"
    for statement in sql.insert("rankings_journalentry", columns, rows, keeping_existing=True):
        sql.run(statement)


def after(position: Position, limit: int) -> list[Position] | None:
    """The next committed entries, gaps and all.

    None if the journal cannot be followed from there: the position has expired or is another
    database's, or the ids leap, as they do when a dump of a busy database has been restored.
    """
    rows = sql.fetch(f"{_SELECT} WHERE id >= %s ORDER BY id LIMIT %s", [position.id, limit + 1])
    if not rows or rows[0] != position:
        return None
    if rows[-1][0] - position.id - len(rows) > _MOST_OVERTAKING:
        return None
    return [Position(*row) for row in rows[1:]]


def unbroken_after(position: Position, limit: int, settled_up_to: int) -> list[Position] | None:
    """As `after`, up to the first gap that is too recent to settle."""
    while (following := after(position, limit)) is not None:
        gaps = gaps_in(position, following)
        if not gaps or gaps[0] > settled_up_to:
            return [each for each in following if not gaps or each.id < gaps[0]]
        fill_gaps([gap for gap in gaps[:limit] if gap <= settled_up_to])
    return None


def has_committed(entry: JournalEntry, received_at: int) -> bool:
    """For an entry of scores whose writer never heard how its commit ended."""
    found = sql.fetch(f"{_SELECT} WHERE received_at = %s", [received_at])
    return any(token == entry.token for _, token in found)


def contains(position: Position) -> bool:
    return after(position, 0) is not None


def gaps_in(position: Position, following: Iterable[Position]) -> list[int]:
    """The ids that are missing between a position and the last of the entries after it."""
    gaps: list[int] = []
    expected = position.id + 1
    for entry_id, _ in following:
        gaps += range(expected, entry_id)
        expected = entry_id + 1
    return gaps


def changes_in(entry_ids: Collection[int]) -> list[Change]:
    select = f"SELECT changes FROM rankings_journalentry WHERE id IN {sql.marks(len(entry_ids))}"
    rows = sql.fetch(f"{select} ORDER BY id", [*entry_ids])
    return [change for (changes,) in rows for change in decode_changes(changes)]


def busy_season_ids() -> list[int]:
    """The seasons in a sample of the last 10,000 entries, the busiest first."""
    newest = head().id
    sample = changes_in([newest - number**2 for number in range(101)])
    counts = Counter(change.season_id for change in sample if change.season_id)
    return [season_id for season_id, _ in counts.most_common()]


def backlog(position: int) -> tuple[int, float]:
    """How many entries lie after a position, and the age of the oldest in seconds."""
    if (oldest := _time_after(position)) is None:
        return 0, 0
    return head().id - position, max(clock.now() - oldest, 0) / clock.SECOND


def _time_after(entry_id: int) -> int | None:
    """When the next entry after this id was made."""
    select = "SELECT at FROM rankings_journalentry WHERE id > %s ORDER BY id LIMIT 1"
    return next((at for (at,) in sql.fetch(select, [entry_id])), None)
