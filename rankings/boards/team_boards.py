"""Keeps each team board's options and seasons the same as those of its source."""

from typing import get_args

from msgspec import UNSET

from rankings.boards import team_totals
from rankings.core.refusals import Refusal
from rankings.index import journal
from rankings.index.journal import Change
from seasons.models import Board, Season
from seasons.options import BoardOptions, Visibility

_COPIED = (
    "rule",
    "order",
    "period",
    "timezone",
    "reset",
    "grace",
    "decimals",
    "rounding",
    "columns",
)
# These are about the scores that are sent, and a team board takes none.
_UNUSED = (
    *("counted", "min_results", "max_results", "min_points", "max_points"),
    *("grouped", "league", "writers", "public_metadata", "keep_events"),
)
# The options that a team board cannot choose.
FOLLOWED = _COPIED + _UNUSED

_VISIBILITIES = get_args(Visibility)


def follow(board: Board, given: BoardOptions) -> None:
    """Sets what a team board takes from its source, and refuses options that differ from that."""
    source = Board.objects.filter(slug=board.teams_of).first()
    if source is None:
        raise Refusal("invalid", f"{board.teams_of!r:.60} is not a board", "teams_of")
    if not can_have_teams(source):
        reason = f"must name a board that is grouped and has the rule add, unlike {source.slug!r}"
        raise Refusal("invalid", reason, "teams_of")
    _copy(source, board)
    for name in FOLLOWED:
        if getattr(given, name) not in (UNSET, getattr(board, name)):
            why = f"follows {source.slug!r}" if name in _COPIED else "takes no scores"
            raise Refusal("invalid", f"cannot be set, since this team board {why}", name)
    if given.visibility not in (UNSET, board.visibility):
        reason = f"cannot be above that of {source.slug!r}, which is {source.visibility}"
        raise Refusal("invalid", reason, "visibility")


def can_have_teams(source: Board) -> bool:
    return source.grouped and source.rule == "add"


def _copy(source: Board, board: Board) -> None:
    defaults = Board()
    for name in FOLLOWED:
        setattr(board, name, getattr(source if name in _COPIED else defaults, name))
    board.visibility = max(board.visibility, source.visibility, key=_VISIBILITIES.index)


def mirror(source: Board) -> list[Change]:
    """Brings a locked board's team boards in step with it, and returns that for the journal."""
    changes, totals = [], []
    for board in source.team_boards().select_for_update():
        if not can_have_teams(source):
            reason = "must stay grouped, with the rule add, while another board ranks its teams"
            raise Refusal("board_conflict", f"{source.slug!r} {reason}", "board")
        if board.rewards and source.period == "none" != board.period:
            reason = "must not be none while a team board of this one has rewards"
            raise Refusal("board_conflict", reason, "period")
        _copy(source, board)
        board.revision += 1
        board.save()
        # As for a new split, a shared store then builds the tables that it lacks.
        gains_seasons = source.seasons.count() > board.seasons.count()
        changes.append(
            Change("split" if gains_seasons else "board", board.pk, revision=board.revision)
        )
        totals += _mirror_seasons(source, board)
    # Last, since the journal's readers wait for an entry from when it has its id.
    for chunk in totals:
        journal.append(journal.decode_changes(chunk))
    return changes


def _mirror_seasons(source: Board, board: Board) -> list[bytes]:
    """Returns the standings of the seasons that it adds, in chunks, encoded to spare memory."""
    totals: list[bytes] = []
    own = {season.slug: season for season in board.seasons.all()}
    for theirs in source.seasons.all():
        dates = {"starts_at": theirs.starts_at, "ends_at": theirs.ends_at}
        season = own.pop(theirs.slug, None)
        if season is None:
            # One that closed before the team board was made has no rewards.
            frozen = {"frozen": True, "final_ties": board.ties} if theirs.frozen else {}
            season = Season.objects.create(board=board, slug=theirs.slug, **dates, **frozen)
            totals += map(journal.encode_changes, team_totals.fill(season, theirs))
        if (season.starts_at, season.ends_at) != tuple(dates.values()):
            season.starts_at, season.ends_at = dates.values()
            season.save(update_fields=list(dates))
        if theirs.frozen and not season.frozen:
            season.freeze(board)
    board.seasons.filter(slug__in=own).delete()
    return totals
