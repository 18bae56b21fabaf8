"""Submits letters' scores. Each step is safe to run again after an outage."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache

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
    """Missing tables count too, as while a backup is being restored: no message is at fault."""
    if isinstance(error, Refusal):
        return error.code == "unavailable"
    return isinstance(error, Error) and not isinstance(error, DataError)


def in_transactions(letters: Sequence[Message]) -> Iterator[list[Message]]:
    part: list[Message] = []
    scores = 0
    for letter in letters:
        part.append(letter)
        scores += len(letter.submission.scores) if letter.submission else 0
        if scores >= _SCORES_IN_A_TRANSACTION:
            yield part
            part, scores = [], 0
    if part:
        yield part


def count(letters: Sequence[Message]) -> None:
    """Afterwards each letter is either committed or has a `refusal`. An outage is raised."""
    opened = [(letter, letter.submission) for letter in letters if letter.submission]
    if not opened:
        return
    try:
        _keep_in_their_seasons(letters)
        outcomes = submit_scores([submission for _, submission in opened], ranked=False)
    except Exception as error:
        if is_outage(error):
            raise
        _find_the_culprit([letter for letter, _ in opened], error)
        return
    for (letter, _), outcome in zip(opened, outcomes, strict=True):
        if isinstance(outcome, Refusal):
            letter.refuse(outcome)


def _find_the_culprit(letters: Sequence[Message], error: Exception) -> None:
    if len(letters) > 1:
        count(letters[: len(letters) // 2])
        count(letters[len(letters) // 2 :])
        return
    logger.error("A message could not be counted", exc_info=error)
    letters[0].refuse(Refusal("internal", "The consumer failed. Its log has the cause."))


def _keep_in_their_seasons(letters: Sequence[Message]) -> None:
    """Dates the scores that waited over a season's end.

    A renewed message went to the back of the queue, so it is dated when it first came. The rest
    are left to be dated now, which keeps their order: a timestamp has whole seconds.
    """
    undated: list[tuple[Score, Message]] = [
        (score, letter)
        for letter in letters
        if letter.submission
        for score in letter.submission.scores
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
    for place, (score, letter) in enumerate(undated):
        second = letter.sent_at // clock.SECOND
        if season_has_ended(score.board, second):
            score.at = clock.to_datetime(second * clock.SECOND + place)
        elif letter.renewed:
            last_renewed = max(letter.received_at, last_renewed + 1)
            score.at = clock.to_datetime(last_renewed)
