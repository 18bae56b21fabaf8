"""Teams' tallies, summed afresh from their members' standings."""

from collections.abc import Iterator
from itertools import groupby

from rankings.core import sort_keys, sql, teams
from rankings.core.chunks import chunks
from rankings.core.refusals import Refusal
from rankings.index.journal import Change
from rankings.models.tallies import (
    STANDING_COLUMNS,
    TALLY_COLUMNS,
    overflowing_field,
    tally_from,
    tally_row,
)
from seasons import clock
from seasons.models import Season
from seasons.rules import Tally

_ROWS_IN_A_CHUNK = 5000
_MEMBERS = (
    f"SELECT sort_key, group_id, {','.join(TALLY_COLUMNS)}"
    f" FROM rankings_standing{sql.using('standing_in_order')}"
    " WHERE season_id = %s AND sort_key > %s AND sort_key < %s"
    f" ORDER BY sort_key LIMIT {_ROWS_IN_A_CHUNK}"
)


def totals(source: Season, only: str = "") -> Iterator[tuple[str, Tally]]:
    """Each group that has a ranked member in a grouped season, or `only` one, with its tally."""
    for group, rows in groupby(_members(source, only), key=lambda row: row[1]):
        team = None
        for row in rows:
            team = teams.moved(team, None, tally_from(row[2:]))
        if team:
            yield group.decode(), team


def _members(source: Season, group: str) -> Iterator[tuple[bytes, ...]]:
    after, high = sort_keys.group_range(group)
    while rows := sql.fetch(_MEMBERS, [source.pk, after, high]):
        yield from rows
        after = rows[-1][0]


def fill(season: Season, source: Season) -> Iterator[list[Change]]:
    """Gives a new team board's season its standings, and yields them for the journal, in chunks.

    The source must be locked against writes.
    """
    board, revision = season.board, clock.now()
    for chunk in chunks(totals(source), _ROWS_IN_A_CHUNK):
        rows, changes = [], []
        for group, tally in chunk:
            if overflowing_field(board, tally):
                raise Refusal("out_of_range", f"The sum for team {group!r} would pass 64 bits.")
            team = teams.stored_id(board, group)
            key = sort_keys.sort_key(board, tally.score, tally.decider.at, team, tally.columns)
            rows.append((season.pk, team.encode(), b"", "", revision, *tally_row(tally), key))
            whose = board.pk, season.pk, team, revision
            changes.append(
                Change("score", *whose, tally.score, tally.decider.at, columns=tally.columns)
            )
        sql.run(*sql.insert("rankings_standing", (*STANDING_COLUMNS, "sort_key"), rows))
        yield changes
