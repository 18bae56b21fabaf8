"""Submits messages' scores. Each step is safe to run again after an outage."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from django.db import DataError, Error

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.intake.messages import Message
from rankings.scoring.scores import Score
from rankings.scoring.submit import submit_scores
from seasons import clock

logger = logging.getLogger(__name__)

# Past this a transaction gains no speed, and only holds its players for longer.
_SCORES_IN_A_TRANSACTION = 2000


def is_outage(error: Exception) -> bool:
    """Whether the database is at fault and no message is. Missing tables count, as in a restore."""
    if isinstance(error, Refusal):
        return error.code == "unavailable"
    return isinstance(error, Error) and not isinstance(error, DataError)


def in_transactions(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """Splits messages into groups, each with few enough scores for one transaction."""
    part: list[Message] = []
    scores = 0
    for message in messages:
        part.append(message)
        scores += len(message.submission.scores) if message.submission else 0
        if scores >= _SCORES_IN_A_TRANSACTION:
            yield part
            part, scores = [], 0
    if part:
        yield part


def count(messages: Sequence[Message]) -> None:
    """Commits each message's scores, or gives it a `refusal`. An outage is raised."""
    decoded = [(message, message.submission) for message in messages if message.submission]
    if not decoded:
        return
    try:
        _keep_in_their_seasons(messages)
        outcomes = submit_scores([submission for _, submission in decoded], ranked=False)
    except Exception as error:
        if is_outage(error):
            raise
        _isolate_failure([message for message, _ in decoded], error)
        return
    for (message, _), outcome in zip(decoded, outcomes, strict=True):
        if isinstance(outcome, Refusal):
            message.refuse(outcome)


def _isolate_failure(messages: Sequence[Message], error: Exception) -> None:
    """Halves the messages until it has the one that raises, and refuses that one."""
    if len(messages) > 1:
        count(messages[: len(messages) // 2])
        count(messages[len(messages) // 2 :])
        return
    logger.error("A message could not be counted", exc_info=error)
    messages[0].refuse(Refusal("internal", "The consumer failed. Its log has the cause."))


@lru_cache(100_000)
def _dated_in(second: int, user_id: str) -> list[int]:
    """Holds the last time that this process gave to one of a player's scores from that second."""
    return [second * clock.SECOND - 1]


def _in_turn(user_id: str, sent_at: int) -> int:
    """A time after that of the player's earlier messages, whose timestamp may be the same."""
    second = sent_at // clock.SECOND
    last = _dated_in(second, user_id)
    last[0] = min(max(sent_at, last[0] + 1), (second + 1) * clock.SECOND - 1)
    return last[0]


def _keep_in_their_seasons(messages: Sequence[Message]) -> None:
    """Dates the scores that waited over a season's end.

    A renewed message went to the back of the queue, so it is dated when it first came. The rest
    are left to be dated now, which keeps their order: AMQP's timestamp has whole seconds.
    """
    undated: list[tuple[Score, Message]] = [
        (score, message)
        for message in messages
        if message.submission
        for score in message.submission.scores
        if score.at is None
    ]
    catalog.refresh({score.board for score, _ in undated})
    now = clock.now()

    @cache
    def season_has_ended(board: str, second: int) -> bool:
        try:
            season = catalog.remembered(board).season_at(second * clock.SECOND)
        except Refusal:
            return False
        return season is not None and season.end <= now

    last_renewed = 0
    for score, message in undated:
        if season_has_ended(score.board, message.sent_at // clock.SECOND):
            score.at = clock.to_datetime(_in_turn(str(score.user_id), message.sent_at))
        elif message.renewed:
            last_renewed = max(message.received_at, last_renewed + 1)
            score.at = clock.to_datetime(last_renewed)
