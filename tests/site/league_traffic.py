"""Newcomers who join a league and a clan through faults, and what must be true of them after."""

from collections import Counter

from tests.client import columns, ok

SIZE = 5
CLANS = ("red", "blue")


class LeagueTraffic:
    def __init__(self):
        # Each newcomer's seat, and each clan's points, as the answers gave them.
        self._seats, self._totals = {}, Counter()

    def create_boards(self, api):
        league = {"tiers": ["bronze"], "size": SIZE}
        ok(api.put("/v1/boards/league", {"period": "yearly", "league": league}))
        ok(api.put("/v1/boards/members", {"period": "none", "grouped": True}))
        ok(api.put("/v1/boards/clans", {"teams_of": "members"}))

    def join(self, post, user_id, chance):
        """`post` sends a batch until it is taken, and gives its receipts."""
        score, clan = {"user_id": user_id, "event_id": "first", "points": 3}, chance.choice(CLANS)
        seat, _ = post([score | {"board": "league"}, score | {"board": "members", "group": clan}])
        self._seats[user_id] = seat["group"]
        self._totals[clan] += 3

    def assert_exact(self, api, query):
        stored = query("SELECT user_id, group_id FROM rankings_standing WHERE group_id <> ''")
        seats = {user.decode(): group.decode() for user, group in stored if b"bronze" in group}
        assert seats == self._seats
        assert sorted(seats.values()) == sorted(
            f"bronze-{n // SIZE + 1}" for n in range(len(seats))
        )
        assert dict(columns(api.board("clans").page(), "user_id", "score")) == self._totals
