"""Real servers and commands whose settings disagree about which database a Redis belongs to."""

from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from django.db import connection

from tests import servers
from tests.client import columns
from tests.servers import wait_until
from tests.site.mysql_tools import dump, mysql_tool

pytestmark = pytest.mark.stack("mysql")


class Site:
    """A board on one server, beside the scores that its own database has."""

    def __init__(self, board, scores, newcomers):
        self.board, self.scores, self._newcomers = board, dict(scores), newcomers

    def play(self):
        """Adds a leader, and checks the ranks that are then given. Says whether there were any."""
        leader = f"{self._newcomers}-{len(self.scores)}"
        receipts = [self._send(leader, 1000 + len(self.scores)), self._send("ann", 1)]
        assert dict(columns(self.board.page(limit=1000), "user_id", "score")) == self.scores
        return all(receipt["rank"] for receipt in receipts)

    def _send(self, user_id, points):
        score = self.scores[user_id] = self.scores.get(user_id, 0) + points
        receipt = self.board.send(user_id, points)
        assert receipt["rank"] in (None, 1 + sum(other > score for other in self.scores.values()))
        return receipt


def play_until_ranked(*sites):
    """And on for several of the reconciler's ticks, at any of which keys may change hands."""
    streak = []

    def are_ranked():
        streak[:] = [*streak, 1] if all([site.play() for site in sites]) else []  # noqa: C419
        return len(streak) > 40

    wait_until(are_ranked, "every site gives ranks, and keeps giving them")


@pytest.fixture
def start_copy(stack, site):
    """`start_copy(dumped)` restores a dump under another name, and serves it with this Redis."""
    name = f"{connection.settings_dict['NAME']}_copy"
    url = urlsplit(stack.env["DATABASE_URL"])._replace(path=f"/{name}").geturl()
    with ExitStack() as running:

        def start(dumped):
            running.callback(mysql_tool, "mysql", f"--execute=DROP DATABASE {name}")
            mysql_tool("mysql", input=f"CREATE DATABASE {name}; USE {name};\n".encode() + dumped)
            return running.enter_context(servers.serve(stack.env | {"DATABASE_URL": url}))

        yield start


@pytest.mark.parametrize("meanwhile", ["busy", "idle", "stopped"])
def test_a_copy_of_the_database_never_shares_ranks(start_server, start_copy, connect, meanwhile):
    server = start_server()
    original = Site(connect(server).new_board(), {}, "live")
    wait_until(original.play, "the original gives ranks")
    dumped, scores = dump(), dict(original.scores)
    original.play()
    if meanwhile == "stopped":
        server.stop()

    copy = Site(connect(start_copy(dumped)).board(original.board.slug), scores, "staging")
    if meanwhile != "busy":
        wait_until(copy.play, "the copy gives ranks")
    if meanwhile == "stopped":
        server.start()
    else:
        assert original.play()
    play_until_ranked(original, copy)


def test_commits_of_processes_without_the_redis_reach_it(start_server, connect, rostrum, tmp_path):
    site = Site(connect(start_server()).new_board(), {}, "live")
    wait_until(site.play, "it gives ranks")
    unaware = connect(start_server(REDIS_URL="")).board(site.board.slug)
    file = tmp_path / "scores.csv"
    file.write_text("user_id,points\nbo,5000\ncheat,9000\nann,7\n")

    imported = rostrum("import_scores", file, f"--board={unaware.slug}", REDIS_URL="")
    assert imported.returncode == 0, imported.stderr
    wait_until(lambda: site.board.table()[0] == (1, "cheat", 9000), "Redis has the import")
    unaware.send("cy", 6000)
    unaware.api.put("/v1/players/cheat/ban", {}).raise_for_status()
    wait_until(lambda: site.board.table()[0] == (1, "cy", 6000), "Redis has the score and the ban")

    site.scores |= {"bo": 5000, "cy": 6000, "ann": site.scores["ann"] + 7}
    assert site.play()
    assert rostrum("check_index").returncode == 0
