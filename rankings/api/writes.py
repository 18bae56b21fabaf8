"""POST /v1/scores, /v1/batches and /v1/games."""

from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import parse_qs

from msgspec import Struct

from rankings.api import keys
from rankings.api.wire import Answer, Call, decode_body, ok, problem
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.scoring.bodies import Batch, Game, mend_names
from rankings.scoring.locks import Blocked
from rankings.scoring.scores import Receipt, Score, Submission
from rankings.scoring.submit import submit_scores

S = TypeVar("S", bound=Struct)

_LIST_BODIES: dict[str, type[Batch | Game]] = {"batch": Batch, "game": Game}
# With the names that people guess for the board and the season.
_BODY_FIELDS = {"board_id", "leaderboard", "season", "season_id"}.union(
    *(body.__struct_fields__ for body in (Score, Batch, Game))
)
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
    if call.query:
        _check_query(call.query)
    if call.route == "score":
        submission = Submission([decode_scores(call.body, Score)])
    else:
        submission = decode_scores(call.body, _LIST_BODIES[call.route]).submission()
    for item, score in enumerate(submission.scores):
        grant.require_scope("moderate" if score.correction else "write")
        grant.require_board(score.board, item)
    submission.key_id, submission.profile_boards = grant.key_id, grant.profile_boards
    return submission


def _check_query(query: str) -> None:
    """Ignoring `?board=cup` would count the score on `main`. A game's own `t=123` does no harm."""
    for name in parse_qs(query, keep_blank_values=True):
        if name.lower() in _BODY_FIELDS:
            reason = f"{name} is not a parameter. A write takes all its fields in the body."
            raise Refusal("invalid", f"In the query: {reason}")


def decode_scores(body: bytes, kind: type[S]) -> S:
    """As `decode_body`, for a body with players' names, which must never cost a score."""
    try:
        return decode_body(body, kind)
    except Refusal:
        return decode_body(mend_names(body), kind)


def _problem(call: Call, error: Exception) -> Answer:
    if isinstance(error, Refusal) and call.route in _LIST_BODIES:
        return problem(error.within(_LIST_BODIES[call.route].path_to))
    return problem(error)
