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
        (number, score)
        for number, submission in enumerate(submissions)
        if isinstance(submission, list)
        for score in submission
    ]
    digests = player_digests(score.user_id for _, score in scores)
    user_ids = [user_id.encode() for user_id in digests.values()]

    boards = sql.locked_keys("seasons_board", "id", {s.schedule.board.id for _, s in scores})
    players = {each.decode() for each in sql.locked_keys("players_player", "user_id", user_ids)}
    players |= {digests[each] for each in sql.locked_keys("players_erasure", "digest", digests)}
    teams = _locked_teams([score for _, score in scores if score.schedule.team_boards])
    return {
        number
        for number, score in scores
        if score.user_id in players
        or score.schedule.board.id in boards
        or (score.schedule.board.id, score.group) in teams
    }


def _locked_teams(scores: Sequence[PendingScore]) -> set[tuple[int, str]]:
    """The board ids and groups of these scores whose group's row, or team board, is locked."""
    locked: set[tuple[int, str]] = set()
    for schedule in {score.schedule for score in scores}:
        groups = {score.group.encode() for score in scores if score.schedule is schedule}
        team_boards = set(schedule.board.team_boards().values_list("pk", flat=True))
        if not sql.locked_keys("seasons_board", "id", team_boards):
            groups = sql.locked_keys(
                "rankings_group", "group_id", groups, board_id=schedule.board.id
            )
        locked.update((schedule.board.id, group.decode()) for group in groups)
    return locked
