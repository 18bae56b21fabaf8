from datetime import timedelta

import pytest

from rankings.index import retention
from rankings.pruning import sweep
from tests.files.conftest import desk, new_desk  # noqa: F401
from tests.history.fixtures import *  # noqa: F403


@pytest.fixture
def prune(clock):
    """`prune(days)` lets so many days pass, does as the jobs would, and counts the events gone."""

    def prune(days=2):
        clock.shift(timedelta(days=days))
        list(retention.prune())
        return sweep.prune()

    return prune
