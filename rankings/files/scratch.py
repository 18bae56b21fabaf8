"""A file's scores in a scratch database, where they are sorted by player in bounded memory.

Sorted, all that concerns one player can be judged together, and the real database's indexes
are filled in order. What gets written is also exactly what was checked, whatever happens to
the file meanwhile.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from decimal import Decimal
from operator import attrgetter
from typing import IO

import msgspec
from msgspec import Struct

from players.profiles import Profile
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.models.ledger import OWN_ID_PREFIX
from rankings.scoring.scores import Score, encode_json

# Small enough that a chunk's transaction keeps a game's own writes waiting only briefly.
# A commit on SQLite writes whole pages, so fewer commits save more there.
ROWS_IN_A_CHUNK = 1000 if sql.MYSQL else 2500
# How the id that an import makes for a row starts.
OWN_ID_START = f"{OWN_ID_PREFIX}i"
# The kinds of row, by what identifies one. An id that an import makes ends with its row's kind.
DATED, UNDATED, WITH_ID = "d", "u", "i"


def kind_of(event_id: bytes) -> str:
    """The kind of the row that an imported event came from."""
    return chr(event_id[-1]) if event_id.startswith(OWN_ID_START.encode()) else WITH_ID


def player_in(user_id: str, group: str) -> str:
    """As messages name a player, with their group if they have one."""
    return f"{user_id!r} in {group!r}" if group else repr(user_id)


class ScoreInSeason(Score):
    """A score from a row that names its season."""

    season: str = ""


class _CheckedScore(ScoreInSeason):
    """A score read back from disk. Checking it again would cost a twentieth of an import."""

    at: datetime | None = None

    def __post_init__(self) -> None:
        pass


class _EncodedScore(Struct, omit_defaults=True, gc=False):
    """A score as a Row holds it, and as its file's digest covers it.

    Files that were imported earlier are recognised by that digest. So these fields never change or
    move, and a new one goes last, with a default that leaves it out.
    """

    user_id: object
    points: object
    board: object
    event_id: object
    at: object
    version: object
    user_name: object
    country: object
    avatar_url: object
    metadata: object
    correction: object
    columns: object = None
    group: object = None
    season: object = None


_of_every_score = attrgetter(*_EncodedScore.__struct_fields__[:-1])


def encode_score(score: Score) -> bytes:
    encoded = _EncodedScore(*_of_every_score(score))
    if isinstance(score, ScoreInSeason):
        encoded.season = score.season
    return encode_json(encoded)


_encode = msgspec.msgpack.Encoder().encode
_decode_score = msgspec.json.Decoder(_CheckedScore, float_hook=Decimal).decode


class Row(Struct, array_like=True, gc=False):
    """A score that its board admits. Points and columns are as the ledger keeps them."""

    user_id: str
    line: int
    board: str
    season: str
    # Empty unless the board is grouped. In a league, the player's seat decides.
    group: str
    points: int
    columns: bytes | None
    # Null for an undated row, until it is known which sheet the file follows.
    at: int | None
    event_id: str | None
    json: bytes
    # The place among the scores of the file.
    number: int
    is_dated: bool
    has_profile: bool
    # The end of the event id for a row that has none.
    own_id: str = ""
    # The event of an undone or replaced import that holds this row's event id.
    displaces: int | None = None
    # The event of such an import that is the same result, and whether a moderator has voided it.
    follows: int | None = None
    stays_void: bool = False

    @property
    def kind(self) -> str:
        return WITH_ID if self.event_id else DATED if self.is_dated else UNDATED

    @property
    def player(self) -> str:
        return player_in(self.user_id, self.group)

    def score(self) -> Score:
        score = _decode_score(self.json)
        # Its spelling may have been merged with another.
        score.user_id = self.user_id
        return score


class Chunk(Struct, array_like=True):
    """What a file does to some of its players."""

    # Those that the ledger lacks.
    rows: list[Row] = []
    # Ledger ids: the imported events that other rows repeat, and void ones that these rows succeed.
    repeats: set[int] = set()
    replaces: set[int] = set()
    # For known players whom the rows change.
    profiles: dict[str, Profile] = {}


_decode_row = msgspec.msgpack.Decoder(Row).decode
_decode_chunk = msgspec.msgpack.Decoder(Chunk).decode


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """It has no name, so nothing is left behind even if the process is killed."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript("PRAGMA journal_mode=OFF; PRAGMA cache_size=-4000")
            yield database
    except sqlite3.OperationalError as error:
        raise Refusal("unavailable", f"The temporary folder (TMPDIR) failed: {error}") from error


class SortedRows:
    """All the rows of a file, in the table `file_rows` of a scratch database."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        database.execute(
            "CREATE TABLE file_rows (user_id TEXT, group_id TEXT, line INTEGER, row BLOB)"
        )

    def add(self, rows: Iterable[Row]) -> None:
        encoded = ((row.user_id, row.group, row.line, _encode(row)) for row in rows)
        self.database.executemany("INSERT INTO file_rows VALUES (?, ?, ?, ?)", encoded)

    def merge_players(self, merges: Iterable[tuple[str, str, str]]) -> bytes:
        """Gives each first id's rows in a group to the second id. Returns their digest, if any."""
        self.database.execute(
            "CREATE TABLE merged (old TEXT, new TEXT, within TEXT, PRIMARY KEY (old, within))"
        )
        digest, count = hashlib.sha256(), 0
        for old, new, group in merges:
            self.database.execute("INSERT INTO merged VALUES (?, ?, ?)", (old, new, group))
            digest.update(_encode((old, new, group) if group else (old, new)))
            count += 1
        if not count:
            return b""
        self.database.execute(
            "UPDATE file_rows"
            " SET user_id = (SELECT new FROM merged WHERE old = user_id AND within = group_id)"
            " WHERE (user_id, group_id) IN (SELECT old, within FROM merged)"
        )
        return digest.digest()

    def by_player(self) -> Iterator[list[Row]]:
        """Chunks of whole players, each player's rows in the file's order."""
        rows: list[Row] = []
        last = None
        ordered = "SELECT user_id, row FROM file_rows ORDER BY user_id, rowid"
        for user_id, encoded in self.database.execute(ordered):
            if user_id != last and len(rows) >= ROWS_IN_A_CHUNK:
                yield rows
                rows = []
            row = _decode_row(encoded)
            row.user_id = last = user_id
            rows.append(row)
        if rows:
            yield rows


class ChunkFile:
    """Chunks on disk, to be read back in order."""

    def __init__(self, file: IO[bytes]) -> None:
        self.rows = 0
        self.has_earlier_events = False
        self._file = file
        self._sizes: list[int] = []

    def add(self, chunk: Chunk) -> None:
        self._sizes.append(self._file.write(_encode(chunk)))
        self.rows += len(chunk.rows)
        self.has_earlier_events |= bool(chunk.repeats or chunk.replaces)

    def __iter__(self) -> Iterator[Chunk]:
        self._file.seek(0)
        return (_decode_chunk(self._file.read(size)) for size in self._sizes)
