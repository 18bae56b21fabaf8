"""POST /v1/scores, /v1/batches and /v1/games."""

from collections.abc import Sequence

from msgspec import Struct

from rankings.api import keys
from rankings.api.wire import Answer, Call, decode_body, ok, problem
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.scoring.bodies import Batch, Game
from rankings.scoring.locks import Blocked
from rankings.scoring.scores import Receipt, Score, Submission
from rankings.scoring.submit import submit_scores

_LIST_BODIES: dict[str, type[Batch | Game]] = {"batch": Batch, "game": Game}
BLOCKED = problem(Blocked())


class Receipts(Struct):
    data: list[Receipt]


def answer_writes(calls: Sequence[Call], *, wait: bool = True) -> list[Answer]:
    """All the calls share one transaction, and none of them can fail another.

    Without `wait`, a call that would keep the others waiting for a lock is answered `BLOCKED`.
    """
    answers: dict[int, Answer] = {}
    submissions: dict[int, Submission] = {}
    for number, call in enumerate(calls):
        try:
            submissions[number] = _submission(call)
        except sql.OUTAGES as error:
            return [problem(error)] * len(calls)
        except Exception as error:
            answers[number] = _problem(call, error)
    try:
        outcomes = submit_scores(list(submissions.values()), wait=wait) if submissions else []
    except Exception as error:
        return [answers.get(number) or problem(error) for number in range(len(calls))]
    for number, outcome in zip(submissions, outcomes, strict=True):
        call = calls[number]
        if isinstance(outcome, Blocked):
            answers[number] = BLOCKED
        elif isinstance(outcome, Refusal):
            answers[number] = _problem(call, outcome)
        else:
            answers[number] = ok(outcome[0] if call.route == "score" else Receipts(outcome))
    return [answers[number] for number in range(len(calls))]


def _submission(call: Call) -> Submission:
    grant = keys.authenticate(call.authorization)
    if "moderate" not in grant.scopes:
        grant.require_scope("write")
    if call.route == "score":
        submission = Submission([decode_body(call.body, Score)])
    else:
        submission = decode_body(call.body, _LIST_BODIES[call.route]).submission()
    for item, score in enumerate(submission.scores):
        grant.require_scope("moderate" if score.correction else "write")
        grant.require_board(score.board, item)
    submission.key_id, submission.profile_boards = grant.key_id, grant.profile_boards
    return submission


def _problem(call: Call, error: Exception) -> Answer:
    if isinstance(error, Refusal) and call.route in _LIST_BODIES:
        return problem(error.within(_LIST_BODIES[call.route].path_to))
    return problem(error)
