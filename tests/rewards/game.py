"""A game server that pays prizes."""

from datetime import UTC, datetime, timedelta

import msgspec

from rankings.boards import board_actions
from rankings.history import archive
from rankings.rewards.models import Grant
from seasons.leagues import League
from seasons.models import Season
from seasons.rewards import Reward
from tests.client import bearer, ok
from tests.factories import BoardFactory, SeasonFactory, create_key

REWARDS = (Reward("champion", top=1), Reward("elite", top=3))
CHAMPION = REWARDS[:1]
LEAGUE = League(("bronze", "silver"), 3, 1, 1)


class Game:
    def __init__(self, api, key=None):
        self.api = api
        self.headers = bearer(key or create_key("prizes", ["reward"]))

    def board(self, rewards=REWARDS, **options):
        """A manual board, in its season s1."""
        board = BoardFactory(period="manual", rewards=rewards, **options)
        SeasonFactory(board=board, slug="s1", ends_at=datetime.now(UTC) + timedelta(hours=1))
        return self.api.board(board.slug)

    def with_teams(self):
        """A grouped board with no rewards, and its team board."""
        members = self.board((), grouped=True)
        options = {"teams_of": members.slug, "rewards": msgspec.to_builtins(REWARDS)}
        ok(self.api.put(f"/v1/boards/{members.slug}-teams", options))
        return members, self.api.board(f"{members.slug}-teams")

    def ended(self, points_by_player, **options):
        board = self.board(**options)
        board.fill(points_by_player)
        freeze(board)
        return board

    def get(self, **params):
        return self.api.get("/v1/grants", self.headers, **params)

    def grants(self, **params):
        """Every page."""
        grants, cursor = [], ""
        while cursor is not None:
            page = ok(self.get(cursor=cursor, **params))
            grants, cursor = grants + page["data"], page["next_cursor"]
        return grants

    def states(self, **params):
        """By user id and reward. A claimed grant that is not deserved is `overpaid`."""
        return {
            (each["user_id"], each["reward"]): (
                "overpaid" if each["state"] == "claimed" and not each["deserved"] else each["state"]
            )
            for each in self.grants(**params)
        }

    def id_of(self, user_id, reward, **params):
        (found,) = [g for g in self.grants(user_id=user_id, **params) if g["reward"] == reward]
        return found["id"]

    def claim(self, grant_id, claim_id="c1"):
        return self.api.post(f"/v1/grants/{grant_id}/claim", {"claim_id": claim_id}, self.headers)

    def pay(self, user_id, reward, **params):
        return ok(self.claim(self.id_of(user_id, reward, **params)))


def freeze(board):
    """Leaves the board's season to the archiver, as the end of its grace would."""
    with board_actions.changing(board.slug) as locked:
        locked.seasons.get(frozen=False).freeze(locked)


def correct(board, user_id, points, **fields):
    at = Season.objects.get(board__slug=board.slug).starts_at.isoformat()
    board.send(user_id, points, correction="a test", at=at, **fields)


def open_grant(api):
    """The id of one, on a new board."""
    board = Game(api, api.key).ended({"champion": 1})
    season = Season.objects.get(board__slug=board.slug)
    archive.rank_season(season, None)
    return Grant.objects.get(season=season).pk
