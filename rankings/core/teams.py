"""Teams: the groups of one board, ranked on another by the sums of their ranked members.

A team's standing is stored as a player's is, so that stores, archives and exports need no second
kind. Its user id is the group's behind a mark that no player's can have, and has no Player row.
"""

from operator import add, sub

from seasons.models import Board
from seasons.points import HIGHEST_SCORE
from seasons.rules import Result, Tally

MARK = "\x1f"
# Every team's id sorts below this, and every player's above.
ABOVE_ALL_TEAMS = b" "
# A team reached its score when the last of its members reached theirs. This stands for that time
# once the member who set it has left, until it is looked up among the others.
UNKNOWN_TIME = HIGHEST_SCORE


def stored_id(board: Board, shown: str) -> str:
    """The user id under which a board stores the player or the team that users call so."""
    return MARK + shown if board.teams_of else shown


def shown_id(stored: str) -> str:
    """Undoes `stored_id`."""
    return stored.removeprefix(MARK)


def moved(team: Tally | None, before: Tally | None, after: Tally | None) -> Tally | None:
    """A team's tally once a member's has changed. Each is None while its owner is not ranked.

    Its `results` counts the ranked members.
    """
    if team is None:
        return after and Tally(after.score, after.columns, Result(0, after.decider.at), 1)
    score, columns, at, members = team.score, team.columns, team.decider.at, team.results
    if after:
        score, members = score + after.score, members + 1
        columns, at = columns and tuple(map(add, columns, after.columns)), max(at, after.decider.at)
    if before:
        score, members = score - before.score, members - 1
        columns = columns and tuple(map(sub, columns, before.columns))
        if before.decider.at == at and not (after and after.decider.at == at):
            at = UNKNOWN_TIME
    return Tally(score, columns, Result(0, at), members) if members else None
