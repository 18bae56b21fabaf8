from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from django.db import connection

from tests.client import bearer, ok
from tests.concurrency import at_once

DAY = "2031-03-10"
NEXT_DAY = datetime(2031, 3, 11, 10, tzinfo=UTC)
# What the `daily` board starts with.
TABLE = [(1, "a", 30), (2, "b", 20), (2, "c", 20), (4, "d", 10)]
WITHOUT_A = [(1, "b", 20), (1, "c", 20), (3, "d", 10)]


class Moderator:
    def __init__(self, api, key=None):
        self.api = api
        self.headers = bearer(key or api.key)

    def call(self, method, path, body=b""):
        return self.api.write(method, path, body, self.headers)

    def _change_player(self, method, user_id, suffix):
        response = self.call(method, f"/v1/players/{quote(user_id, safe='')}{suffix}")
        assert response.status_code == 204, response.text

    def ban(self, user_id):
        self._change_player("PUT", user_id, "/ban")

    def unban(self, user_id):
        self._change_player("DELETE", user_id, "/ban")

    def erase(self, user_id):
        self._change_player("DELETE", user_id, "")

    def events(self, **params):
        return ok(self.api.get("/v1/events", self.headers, **params))

    def void(self, **filters):
        return ok(self.call("POST", "/v1/voids", filters))

    def restore(self, void):
        return ok(self.call("DELETE", f"/v1/voids/{void['id']}"))

    def progress(self, void):
        return ok(self.call("GET", f"/v1/voids/{void['id']}"))


class Killed(Exception):
    pass


def killed_after(steps, job):
    """Runs `job(progress)`, and stops it dead at that report of its progress."""
    reports = iter(range(steps - 1))

    def progress(done, total):
        if next(reports, None) is None:
            raise Killed

    with pytest.raises(Killed):
        job(progress)


def together(*jobs):
    def run(job):
        try:
            return job()
        finally:
            connection.close()

    return at_once(run, jobs)
