"""The board of the demo's browser game, to which guests write their own scores."""

import random
from decimal import Decimal

from leaderboard_site.demo.world import World
from rankings.audit.audit_trail import COMMAND_LINE
from rankings.boards.board_actions import save_board
from rankings.core.refusals import Refusal
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from seasons.options import BoardOptions

BOARD = "reflex"
_OPTIONS = BoardOptions(
    name="Reflex",
    rule="best",
    order="low",
    period="none",
    decimals=3,
    writers="players",
    min_points=0,
    max_points=60,
)
_RIVALS = 200


def open_game(world: World) -> None:
    """Makes the board, with times by the generated players for a visitor to beat."""
    save_board(BOARD, _OPTIONS, COMMAND_LINE)
    chance = random.Random(3)
    scores = [
        Score(win.user_id, Decimal(f"{0.17 + chance.lognormvariate(-1.9, 0.6):.3f}"), BOARD)
        for _ in range(_RIVALS)
        for win in world.wins()
    ]
    (outcome,) = submit_scores([Submission(scores)], ranked=False)
    if isinstance(outcome, Refusal):
        raise outcome
