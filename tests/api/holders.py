"""Games that hold a player's token."""

from tests.client import bearer, ok

FOR_PLAYERS = {"writers": "players", "min_points": 0, "max_points": 100}


class Holder:
    def __init__(self, api, issued):
        self.api, self.user_id, self.token = api, issued["user_id"], issued["token"]

    def post(self, board, points=1, **fields):
        score = {"board": board.slug, "points": points, **fields}
        return self.api.post("/v1/scores", score, bearer(self.token))

    def batch(self, *scores):
        return self.api.post("/v1/batches", {"scores": scores}, bearer(self.token))

    def put(self, **profile):
        return self.api.put(f"/v1/players/{self.user_id}", profile, bearer(self.token))


def guest(api, **body):
    return Holder(api, ok(api.post("/v1/guests", body or b"", {})))


def player(api, user_id="ann", key=None, **body):
    issued = api.post(f"/v1/players/{user_id}/tokens", body or b"", bearer(key or api.key))
    return Holder(api, ok(issued))
