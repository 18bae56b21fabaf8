"""Moderation against scores for the same player. SQLite has one lock, and so no such races."""

from contextlib import suppress
from functools import partial

import pytest

from players.models import Player
from rankings.audit.models import AuditEntry
from rankings.consistency.check import Check
from rankings.core.refusals import Refusal
from rankings.moderation import exports
from rankings.moderation.models import Void
from tests.client import columns
from tests.moderation.moderator import together

pytestmark = pytest.mark.stack("mysql")

PLAYERS = [f"racer{number}" for number in range(24)]


@pytest.fixture
def board(django_api):
    board = django_api.new_board()
    board.fill(dict.fromkeys(PLAYERS, 1))
    return board


def race(*actions):
    for user_id in PLAYERS:
        together(*(partial(action, user_id) for action in actions))
    assert Check().run().differences == 0


def test_a_ban_of_an_erased_player_holds_against_their_return(board, moderator):
    race(moderator.erase)
    race(moderator.ban, partial(board.send, points=5))
    assert (board.table(), Player.objects.filter(banned=True).count()) == ([], len(PLAYERS))


def test_a_lifted_ban_stays_lifted_through_an_erased_players_return(board, moderator):
    race(moderator.ban, moderator.erase)
    race(moderator.unban, partial(board.send, points=5))
    assert board.page()["total"] == len(PLAYERS)


def test_a_ban_holds_through_an_erasure_and_a_score_at_once(board, moderator):
    race(moderator.ban, moderator.erase, partial(board.send, points=5))
    board.fill(dict.fromkeys(PLAYERS, 7))
    assert board.table() == []


def test_a_void_or_an_export_during_an_erasure_does_not_keep_the_id(board, moderator):
    def void(user_id):
        assert moderator.call("POST", "/v1/voids", {"user_id": user_id}).status_code in (200, 404)

    def export(user_id):
        with suppress(Refusal):
            exports.export_player(user_id, "test")

    race(void, export, moderator.erase)
    assert "racer" not in repr([*AuditEntry.objects.values_list(), *Void.objects.values_list()])


def test_two_erasures_at_once_both_leave_a_reason_that_names_both(board, moderator):
    pairs = list(zip(PLAYERS[::2], PLAYERS[1::2], strict=True))
    for pair in pairs:
        board.send("victim", 1, correction=" and ".join(pair))
    for pair in pairs:
        together(*(partial(moderator.erase, user_id) for user_id in pair))
    assert set(columns(moderator.events(), "correction")) == {"… and …"}
