"""Finds the scores that wait on another transaction's lock, so that the others can go ahead."""

from collections.abc import Sequence

from rankings import sql
from rankings.refusals import Refusal
from rankings.scoring.claims import Claim
from rankings.scoring.erasures import player_digests


class Blocked(Refusal):
    """Nothing of the submission was saved, so it is safe to submit it again."""

    def __init__(self) -> None:
        super().__init__("unavailable", "Another change holds this player or board. Try again.")


def blocked_submissions(placed: Sequence[list[Claim] | Refusal]) -> set[int]:
    """The places in the list of those that need a row which is locked at this moment."""
    pending = {number: claims for number, claims in enumerate(placed) if isinstance(claims, list)}
    players = {claim.user_id.encode() for claims in pending.values() for claim in claims}
    boards = {claim.schedule.board.id for claims in pending.values() for claim in claims}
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
        for number, claims in pending.items()
        for claim in claims
        if claim.user_id in locked_players or claim.schedule.board.id in locked_boards
    }
