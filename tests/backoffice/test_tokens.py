"""What a moderator sees of players' tokens, and can do about them."""

import pytest

from tests.api.holders import FOR_PLAYERS, guest, player
from tests.backoffice.forms import last_audited, submit
from tests.client import ok

pytestmark = pytest.mark.stack("sqlite")


def test_a_moderator_voids_what_came_by_token_and_ends_every_token(log_in, django_api):
    moderator, arcade = log_in("Moderators"), django_api.new_board(**FOR_PLAYERS)
    ann, visitor = player(django_api), guest(django_api)
    arcade.send("ann", 1, event_id="by-server")
    ok(ann.post(arcade, 50, event_id="by-player"))
    ok(visitor.post(arcade, 99))

    def shown(by_token):
        page = moderator.get("/admin/ledger/", {"by_token": by_token}).text
        marks = ">by-server<", ">by-player<", "a token from tests", "a guest's token"
        return [each in page for each in marks]

    assert shown("") == [True, True, True, True]
    assert shown("yes") == [False, True, True, True]
    assert shown("no") == [True, False, False, False]

    assert "A player&#x27;s token" in moderator.get("/admin/ledger/void/?by_token=yes").text
    submit(moderator, "ledger/void/?by_token=yes", reason="forged")
    assert arcade.table() == [(1, "ann", 1)]

    submit(moderator, "ledger/end-tokens/", reason="leaked")
    assert last_audited() == ("admin mo", "replace token secret", "leaked")
    assert [each.post(arcade).status_code for each in (ann, visitor)] == [401, 401]


def test_an_admin_sees_the_ranks_of_a_private_board(log_in, django_api):
    staff, board = log_in(), django_api.new_board(visibility="private")
    board.fill({"ann": 5, "bo": 3})
    for path in (f"boards/{board.slug}/seasons/all/", "players/bo/", "boards/", ""):
        page = staff.get(f"/admin/{path}")
        assert (page.status_code, board.slug in page.text) == (200, True), path
