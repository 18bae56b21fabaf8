from datetime import timedelta

import pytest

from rankings.index import reconciler, retention
from rankings.pruning import sweep
from tests.files.conftest import new_desk  # noqa: F401
from tests.history.fixtures import *  # noqa: F403


@pytest.fixture
def wait(clock):
    """`wait(days)` lets so many days pass, in which the store follows and the journal expires."""

    def wait(days=2):
        reconciler.catch_up_if_possible()
        clock.shift(timedelta(days=days))
        list(retention.prune())

    return wait


@pytest.fixture
def prune(wait):
    """`prune(days)` waits, prunes, and counts the events that went."""

    def prune(days=2):
        wait(days)
        return sweep.prune()

    return prune


@pytest.fixture
def board(django_api, clock):
    """Keeps events for a day. ann has 5 and bo 3, from the match m1."""
    board = django_api.new_board(keep_events=1)
    board.fill({"ann": 5, "bo": 3}, event_id="m1", metadata={"replay": "r1"})
    return board
