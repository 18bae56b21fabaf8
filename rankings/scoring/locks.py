"""Finds the scores that wait on another transaction's lock, so that the others can go ahead."""

from collections.abc import Sequence

from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.scoring.erasures import player_digests
from rankings.scoring.pending import PendingScore


class Blocked(Refusal):
    """Nothing of the submission was saved, so it is safe to submit it again."""

    def __init__(self) -> None:
        super().__init__("unavailable", "Another change holds this player or board. Try again.")


def blocked_submissions(placed: Sequence[list[PendingScore] | Refusal]) -> set[int]:
    """The places in the list of those that need a row which is locked at this moment."""
    pending = {
        number: pendings for number, pendings in enumerate(placed) if isinstance(pendings, list)
    }
    players = {pending.user_id.encode() for pendings in pending.values() for pending in pendings}
    boards = {pending.schedule.board.id for pendings in pending.values() for pending in pendings}
    digests = player_digests(user_id.decode() for user_id in players)

    locked_boards = sql.locked_keys("seasons_board", "id", boards)
    locked_players = {
        each.decode() for each in sql.locked_keys("players_player", "user_id", players)
    }
    locked_players |= {
        digests[each] for each in sql.locked_keys("players_erasure", "digest", digests)
    }
    return {
        number
        for number, pendings in pending.items()
        for pending in pendings
        if pending.user_id in locked_players or pending.schedule.board.id in locked_boards
    }
