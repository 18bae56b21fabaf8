"""The rules of visibility, apart from any route."""

import pytest

from rankings.api.keys import viewer_of
from rankings.core import visibility
from rankings.core.refusals import Refusal
from seasons.models import Board
from tests.factories import BoardFactory, KeyFactory, PlayerFactory

EVERY_BOARD = {"main", "unlisted", "private"}


@pytest.fixture
def viewers(site):
    for level in ("unlisted", "private"):
        BoardFactory(slug=level, visibility=level)
    return {
        "nobody": viewer_of(""),
        "bad key": viewer_of(f"Bearer rk_{'x' * 43}"),
        "other key": viewer_of(f"Bearer {KeyFactory(boards=['main'])}"),
        "read key": viewer_of(f"Bearer {KeyFactory(scopes=['read'])}"),
        "staff": visibility.STAFF,
    }


def test_lists_show_other_boards_only_to_those_who_cover_them(viewers):
    for name, viewer in viewers.items():
        expected = EVERY_BOARD if name in ("read key", "staff") else {"main"}
        boards = Board.objects.all()
        assert {board.slug for board in boards.filter(visibility.listed(viewer))} == expected
        assert {board.slug for board in boards if visibility.is_listed(board, viewer)} == expected


def test_a_private_board_is_refused_as_it_is_once_it_is_gone(viewers):
    assert visibility.readable("unlisted").board.slug == "unlisted"
    assert visibility.readable("private", viewers["read key"]).board.slug == "private"
    with pytest.raises(Refusal) as private:
        visibility.readable("private", viewers["other key"])
    Board.objects.filter(slug="private").delete()
    with pytest.raises(Refusal) as gone:
        visibility.readable("private", visibility.STAFF)
    assert private.value.args == gone.value.args


def test_a_player_seen_only_on_a_private_board_is_unknown(viewers, django_api):
    django_api.board("private").fill({"hidden": 1, "both": 1})
    django_api.board("unlisted").fill({"both": 1})
    PlayerFactory(user_id="no scores")
    known = {each: visibility.knows_player(each) for each in ("hidden", "both", "no scores")}
    assert known == {"hidden": False, "both": True, "no scores": True}
    assert visibility.knows_player("hidden", viewers["read key"])
    assert not visibility.knows_player("hidden", viewers["other key"])
