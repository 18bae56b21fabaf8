import pytest

from tests.pages.reading import ladder


@pytest.fixture
def local_board(django_api):
    return django_api.new_board()


@pytest.fixture
def live_board(served_api):
    board = served_api.new_board()
    board.fill(ladder(170), country="SE")
    board.send("zoe", 55, user_name="Zoë Quartz", country="NO")
    return board


@pytest.fixture
def url(live_board, shared_server):
    return f"{shared_server.url}/leaderboards/{live_board.slug}"
