"""A tally, to and from the columns of its standing."""

from collections.abc import Sequence
from typing import Any

import msgspec

from rankings.core import sql
from rankings.models.standings import Standing
from seasons.models import Board
from seasons.points import fits_64_bits
from seasons.rules import Result, Tally

TALLY_COLUMNS = ("score", "points", "at", "version", "is_correction", "event_id", "details")
# The first three are its key.
STANDING_COLUMNS = ("season_id", "user_id", "group_id", "country", "revision", *TALLY_COLUMNS)
SELECT_STANDINGS = (
    f"SELECT {','.join(STANDING_COLUMNS)} FROM rankings_standing{sql.using('PRIMARY')}"
)
_NO_TALLY = (None,) * len(TALLY_COLUMNS)
# A tally's columns, those of its deciding result, its count of results, and its best ones.
_Details = tuple[tuple[int, ...], tuple[int, ...], int, tuple[Result, ...]]
_NO_DETAILS: _Details = (), (), 0, ()
_decode_details = msgspec.msgpack.Decoder(_Details).decode


def tally_from(row: Sequence[Any]) -> Tally | None:
    """From TALLY_COLUMNS."""
    score, points, at, version, is_correction, event_id, details = row
    if score is None:
        return None
    columns, its_columns, results, best = _decode_details(details) if details else _NO_DETAILS
    decider = Result(points, at, version, bool(is_correction), event_id.decode(), its_columns)
    return Tally(score, columns, decider, results, best)


def tally_of(standing: Standing | None) -> Tally | None:
    return tally_from([getattr(standing, name) for name in TALLY_COLUMNS]) if standing else None


def tally_row(tally: Tally | None) -> tuple[sql.Value, ...]:
    """For TALLY_COLUMNS."""
    if tally is None:
        return _NO_TALLY
    r = tally.decider
    details = tally.columns, r.columns, tally.results, tally.best
    packed = None if details == _NO_DETAILS else msgspec.msgpack.encode(details)
    return tally.score, r.points, r.at, r.version, r.is_correction, r.event_id.encode(), packed


def overflowing_field(board: Board, tally: Tally) -> str | None:
    """The field of a score whose sum does not fit in 64 bits, if there is one."""
    for number, value in enumerate(tally.columns):
        if not fits_64_bits(value):
            return f"columns.{board.columns[number].name}"
    return None if fits_64_bits(tally.score) else "points"
