import pytest

from rankings.history import archive
from tests.backoffice.conftest import admin, log_in  # noqa: F401
from tests.history.fixtures import clock, large, moderator  # noqa: F401
from tests.rewards.game import Game


@pytest.fixture
def game(django_api):
    return Game(django_api)


@pytest.fixture
def cup(game):
    """An archived season: a is champion, b and c are elite, and d and e have won nothing."""
    board = game.ended({"a": 50, "b": 40, "c": 30, "d": 20, "e": 10})
    archive.archive_due()
    return board
