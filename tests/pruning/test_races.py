"""Pruning goes on beside writes, retries, voids and a second pruner."""

import random
import threading
from contextlib import suppress

import pytest

from rankings.consistency.check import Check
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.models import Event
from rankings.moderation import voids
from rankings.moderation.ledger import EventFilter
from rankings.pruning import sweep
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from tests.concurrency import PATIENCE_SECONDS, wait_until
from tests.moderation.moderator import together

PLAYERS = [f"p{number}" for number in range(6)]
MATCHES = 40


def play(board, match):
    """Gives every player a power of two, so that a score says which matches count."""
    scores = [
        Score(user_id=each, points=2**match, board=board.slug, event_id=f"m{match}")
        for each in PLAYERS
    ]
    (receipts,) = submit_scores([Submission(scores)])
    return {receipt.duplicate for receipt in receipts}


def test_nothing_is_lost_doubled_or_half_voided(django_api, wait, monkeypatch):
    monkeypatch.setattr(sweep, "EVENTS_IN_A_STEP", 4)
    monkeypatch.setattr(sweep, "EVENTS_SEARCHED", 2 * len(PLAYERS))
    board, void = django_api.new_board(keep_events=1), set()
    for match in range(MATCHES):
        play(board, match)
    wait()

    def retry():
        for match in random.Random(0).sample(range(MATCHES), MATCHES):
            assert play(board, match) == {True}

    def send():
        for match in range(MATCHES, MATCHES + 20):
            assert play(board, match) == {False}

    def void_the_next_to_go():
        old = Event.objects.filter(void_id=None, points__lt=2**MATCHES).order_by("received_at")
        while len(void) < 10 and (event := old.first()):
            # Pruning may get there first.
            with suppress(Refusal):
                made = voids.void_events(EventFilter(event_id=event.event_id), "tests")
                assert made.total == len(PLAYERS)
                void.add(event.points)

    first, second, *_ = together(sweep.prune, sweep.prune, retry, send, void_the_next_to_go)

    assert first + second == (MATCHES - len(void)) * len(PLAYERS)
    assert {row[2] for row in board.table()} == {2 ** (MATCHES + 20) - 1 - sum(void)}
    assert Check().run().examples == []


@pytest.mark.skipif(not sql.MYSQL, reason="SQLite has one writer at a time")
def test_pruning_waits_for_a_void_that_is_listing_its_events(board, wait, monkeypatch):
    wait()
    listed, begin_void = threading.Event(), voids.begin_void
    waiting = "SELECT 1 FROM information_schema.processlist WHERE info LIKE %s"

    def begin_and_pause(*args, **kwargs):
        void = begin_void(*args, **kwargs)
        listed.set()
        wait_until(lambda: sql.fetch(waiting, ["SELECT id FROM rankings_pruninglock%"]), "pruning")
        return void

    def prune():
        assert listed.wait(PATIENCE_SECONDS)
        return sweep.prune()

    monkeypatch.setattr(voids, "begin_void", begin_and_pause)
    _, pruned = together(lambda: voids.void_events(EventFilter(event_id="m1"), "tests"), prune)
    assert (pruned, board.table()) == (0, [])
