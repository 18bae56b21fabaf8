"""The life of `rostrum serve`'s processes."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from django.db import connection, transaction

from players.models import Player
from rankings.core import sql
from rankings.core.watchdog import PATIENCE_SECONDS
from tests import servers
from tests.client import ok
from tests.concurrency import wait_until
from tests.servers import processes
from tests.site.scraping import TOKEN, scrape

pytestmark = pytest.mark.stack("mysql")


def threads_of(pid):
    return [int(each.name) for each in Path(f"/proc/{pid}/task").iterdir()]


def workers_of(server):
    """multiprocessing may add a helper of its own, which has one thread."""
    family = processes.children(server.pid)
    return [pid for pid in family if len(threads_of(pid)) > 1]


def refuses_connections(server):
    with socket.socket() as client:
        return client.connect_ex((servers.HOST, server.port)) != 0


def a_write_waits_for_a_lock():
    running = "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE %s"
    return sql.fetch(running + " AND id <> CONNECTION_ID()", ["%players_player%FOR UPDATE%"])


def test_sigterm_answers_the_writes_in_hand(start_server, connect):
    server = start_server()
    board = connect(server).new_board()
    board.send("ann", 1)
    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            Player.objects.select_for_update().get()
            held_up = pool.submit(board.post, "ann", 2)
            wait_until(a_write_waits_for_a_lock, "the write is under way")
            # A slow statement on a live database is no hang, and is not cut short.
            with connection.cursor() as cursor:
                cursor.execute("DO SLEEP(%s)", [PATIENCE_SECONDS + 1])
            os.kill(server.pid, signal.SIGTERM)
            wait_until(lambda: refuses_connections(server), "it takes no new connection")
        assert ok(held_up.result())["score"] == 3
    server.stop()
    assert "error" not in server.output()


def test_counts_cover_all_workers_and_workers_end_with_their_parent(start_server, connect):
    server = start_server("--workers=2", ROSTRUM_METRICS_TOKEN=TOKEN)
    api = connect(server)
    wait_until(lambda: len(workers_of(server)) == 2, "both workers are there")

    def ask_and_expect(total):
        for _ in range(20):
            assert api.get("/v1/scores/nobody", {"Connection": "close"}).status_code == 404
        labels = {"route": "player", "method": "GET", "status": "404"}
        wait_until(lambda: scrape(api)("requests_total", **labels) == total, "all are counted")
        value = scrape(api)
        assert value("request_seconds_bucket", le="+Inf", **labels) == total
        assert value("request_seconds_sum", **labels) > 0

    ask_and_expect(20)
    os.kill(workers_of(server)[0], signal.SIGKILL)
    wait_until(lambda: "Unexpected exit" in server.output(), "the worker is missed")
    api = connect(server)
    wait_until(lambda: answers(api) and len(workers_of(server)) == 2, "it is replaced")
    ask_and_expect(40)

    workers = workers_of(server)
    os.kill(server.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(processes.is_running, workers)), "the workers have ended")
    assert refuses_connections(server)


def answers(api):
    try:
        return api.get("/healthz").is_success
    except httpx.TransportError:
        return False


@pytest.mark.skipif(len(os.sched_getaffinity(0)) not in (2, 3), reason="needs two or three cores")
def test_a_worker_keeps_to_one_core_and_one_thread_stays_free_to_find_another(start_server):
    server = start_server("--workers=1")

    def is_gathered(pid):
        *held, free = sorted(map(os.sched_getaffinity, threads_of(pid)), key=len)
        return free == os.sched_getaffinity(0) and held and len(set().union(*held)) == 1

    wait_until(lambda: any(map(is_gathered, workers_of(server))), "they share a core")
