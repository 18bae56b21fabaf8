"""A transaction that stops half way, as on a frozen server, holds up little and not for long."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from django.db import OperationalError, connection, transaction

from players.models import Erasure, Player
from rankings.api.wire import Call
from rankings.api.writes import BLOCKED, answer_writes
from rankings.core import sql
from rankings.core.snapshots import opened
from rankings.moderation.erasure import erase_player
from seasons.models import Board
from tests import servers
from tests.concurrency import at_once

pytestmark = pytest.mark.stack("mysql")
finds_locks = pytest.mark.skipif(sql.TIDB, reason="TiDB cannot say which rows are locked.")

FREEZE_BEFORE_COMMIT = """
import os, signal
from rankings.scoring import submit
from rankings.scoring.scores import Score, Submission

def freeze(batch, commit=submit.commit):
    submit.commit = commit
    os.kill(os.getpid(), signal.SIGSTOP)
    return commit(batch)

submit.commit, submit.RETRY_SECONDS = freeze, 300
submit.submit_scores([Submission([Score("ann", 10, {board!r})])])
"""


@contextmanager
def held(lock):
    """Another connection runs `lock` in a transaction, which stays open until the block ends."""

    def hold():
        if connection.mysql_is_mariadb:
            connection.cursor().execute("SET idle_transaction_timeout=0")
        with transaction.atomic():
            lock()
            yield
            transaction.set_rollback(True)
        connection.close()

    steps = hold()
    with ThreadPoolExecutor(1) as thread:
        thread.submit(next, steps).result()
        try:
            yield
        finally:
            thread.submit(list, steps).result()


def lock_players():
    list(Player.objects.select_for_update())


def test_a_transaction_that_is_left_idle_stops_blocking_its_players(served_api):
    board = served_api.new_board()
    board.send("ann", 1)

    with suppress(OperationalError), sql.atomic():
        lock_players()
        # Of three tries, the first two may come before the database's limit.
        assert any(board.post("ann", 10).status_code == 200 for _ in range(3))

    assert board.table() == [(1, "ann", 11)]


def test_the_database_ends_a_frozen_writers_transaction_but_no_snapshot(django_api, stack):
    board = django_api.new_board()
    board.send("ann", 1)
    script = FREEZE_BEFORE_COMMIT.format(board=board.slug)
    command = servers.rostrum_command("shell", "--command", script)

    with (
        opened() as in_snapshot,
        subprocess.Popen(command, env=servers.environment(stack.env)) as writer,
    ):
        assert in_snapshot(Player.objects.count) == 1
        assert os.WIFSTOPPED(os.waitpid(writer.pid, os.WUNTRACED)[1])
        try:
            assert board.send("ann", 100)["score"] == 101
            board.send("bo", 1)
            assert in_snapshot(Player.objects.count) == 1
        finally:
            writer.send_signal(signal.SIGCONT)

    assert writer.returncode == 0
    assert board.table() == [(1, "ann", 111), (2, "bo", 1)]


@finds_locks
@pytest.mark.parametrize("what", ["player", "new player", "erased player", "board"])
def test_a_held_lock_blocks_only_the_calls_that_need_it(django_api, what):
    board, other = django_api.new_board(), django_api.new_board()
    board.send("someone" if what == "new player" else "ann", 0)
    other.send("bo", 0)
    if what == "erased player":
        erase_player("ann", "tests")
    lock = {
        "player": lambda: Player.objects.select_for_update().get(pk="ann"),
        "new player": lambda: Player.objects.create(pk="ann", search_key=b""),
        "erased player": lambda: Erasure.objects.select_for_update().get(),
        "board": lambda: Board.objects.select_for_update().get(slug=board.slug),
    }[what]
    bodies = [
        ("score", other.event("bo", 1)),
        ("batch", {"scores": [other.event("bo", 10), board.event("ann", 10)]}),
        ("score", other.event("cy", 1)),
    ]
    key = f"Bearer {django_api.key}"
    calls = [Call(route, "", "", key, json.dumps(body).encode()) for route, body in bodies]

    with held(lock):
        first, second, third = answer_writes(calls, wait=False)

    assert (first.status, second, third.status) == (200, BLOCKED, 200)
    assert other.table() == [(1, "bo", 1), (1, "cy", 1)]


@finds_locks
def test_a_server_takes_other_scores_while_a_lock_is_held(served_api):
    board = served_api.new_board()
    board.send("ann", 0)

    with ThreadPoolExecutor(16) as clients:
        with held(lock_players):
            waiting = [clients.submit(board.post, "ann", 1) for _ in range(16)]
            others = at_once(lambda _: board.post("bo", 1).status_code, range(100), threads=8)
            assert others == [200] * 100
        statuses = [each.result().status_code for each in waiting]

    assert set(statuses) <= {200, 503}
    assert board.table() == [(1, "bo", 100), (2, "ann", statuses.count(200))]


def test_a_snapshot_keeps_its_connection_and_gives_back_the_idle_limit(site):
    if not connection.mysql_is_mariadb:
        pytest.skip("MySQL has no such setting.")
    session = "SELECT CONNECTION_ID(), @@idle_transaction_timeout"
    before = sql.fetch(session)
    with sql.snapshot():
        assert sql.fetch(session)[0][1] == 0
    with pytest.raises(ZeroDivisionError), sql.snapshot():
        raise ZeroDivisionError
    assert sql.fetch(session) == before
    assert before[0][1] == 5
