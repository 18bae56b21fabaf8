"""POST /v1/scores, /v1/batches and /v1/games."""

from collections.abc import Sequence
from urllib.parse import parse_qs

from msgspec import Struct

from rankings.api import keys
from rankings.api.token_writes import token_submission
from rankings.api.wire import Answer, Call, decode_scores, ok, problem
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.scoring.bodies import Batch, Game
from rankings.scoring.locks import Blocked
from rankings.scoring.scores import Receipt, Score, Submission
from rankings.scoring.submit import submit_scores
from rankings.tokens.limits import count_writes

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
        for number, refusal in _over_their_rate(calls, submissions):
            answers[number] = problem(refusal)
            del submissions[number]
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
    rights = keys.authenticate_writer(call.authorization)
    if not rights.token and "moderate" not in rights.scopes:
        rights.require_scope("write")
    if call.query:
        _check_query(call.query)
    submission = (
        token_submission(call, rights, rights.token)
        if rights.token
        else _key_submission(call, rights)
    )
    submission.profile_boards = rights.profile_boards
    return submission


def _key_submission(call: Call, rights: keys.Rights) -> Submission:
    if call.route == "score":
        submission = Submission([decode_scores(call.body, Score)])
    else:
        submission = decode_scores(call.body, _LIST_BODIES[call.route]).submission()
    for item, score in enumerate(submission.scores):
        rights.require_scope("moderate" if score.correction else "write")
        rights.require_board(score.board, item)
    submission.key_id = rights.key_id
    return submission


def _over_their_rate(
    calls: Sequence[Call], submissions: dict[int, Submission]
) -> list[tuple[int, Refusal]]:
    """Counts all the tokens' scores at once."""
    writes = {
        number: (each.token, len(each.scores) or 1)
        for number, each in submissions.items()
        if each.token and not calls[number].is_retry
    }
    refusals = count_writes(list(writes.values())) if writes else []
    return [(number, each) for number, each in zip(writes, refusals, strict=True) if each]


def _check_query(query: str) -> None:
    """Ignoring `?board=cup` would count the score on `main`. A game's own `t=123` does no harm."""
    for name in parse_qs(query, keep_blank_values=True):
        if name.lower() in _BODY_FIELDS:
            reason = f"{name} is not a parameter. A write takes all its fields in the body."
            raise Refusal("invalid", f"In the query: {reason}")


def _problem(call: Call, error: Exception) -> Answer:
    if isinstance(error, Refusal) and error.code != "unauthorized" and call.route in _LIST_BODIES:
        return problem(error.within(_LIST_BODIES[call.route].path_to))
    return problem(error)
