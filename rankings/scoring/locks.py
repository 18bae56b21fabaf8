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


def blocked_submissions(submissions: Sequence[list[PendingScore] | Refusal]) -> set[int]:
    """The indexes of the submissions that need a row which is locked just now."""
    scores = [
        (number, score.user_id, score.schedule.board.id)
        for number, submission in enumerate(submissions)
        if isinstance(submission, list)
        for score in submission
    ]
    digests = player_digests(user_id for _, user_id, _ in scores)
    user_ids = [user_id.encode() for user_id in digests.values()]

    boards = sql.locked_keys("seasons_board", "id", {board_id for *_, board_id in scores})
    players = {each.decode() for each in sql.locked_keys("players_player", "user_id", user_ids)}
    players |= {digests[each] for each in sql.locked_keys("players_erasure", "digest", digests)}
    return {n for n, user_id, board_id in scores if user_id in players or board_id in boards}
