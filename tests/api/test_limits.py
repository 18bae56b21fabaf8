"""What the public can make a real server hold or do."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.db import connection
from django.utils.translation import trans_real

from leaderboard_site.server.run import LARGEST_HEAD
from rankings.api.views.exports import MOST_DOWNLOADS
from rankings.core import sql
from tests.client import bearer, ok, refusal
from tests.concurrency import wait_until
from tests.servers import HOST
from tests.statements import statements_run

LARGE_FILE = "/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"


def ask_and_take_nothing(server, path):
    """Asks so often that the answers fill every buffer on the way."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.connect((HOST, server.port))
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 10)
    return client


@pytest.mark.stack("mysql")
def test_stuck_public_reads_keep_nobody_else_waiting(served_api, session):
    api, board = served_api, served_api.new_board()
    board.fill({"ann": 1, "cheat": 2})
    waiting = "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE %s"

    with ThreadPoolExecutor(20) as readers, connection.cursor() as cursor:
        # Only a player's page reads this table.
        cursor.execute("LOCK TABLES pages_dayoutline WRITE")
        try:
            path = f"/leaderboards/{board.slug}/players/ann"
            pages = [readers.submit(api.get, path) for _ in range(20)]
            wait_until(lambda: len(sql.fetch(waiting, ["%lock%"])) >= 3, "readers are stuck")

            assert api.put("/v1/players/cheat/ban", b"").status_code == 204
            assert board.send("ann", 1)["rank"] == 1
            ok(api.get("/v1/events", bearer(api.key)))
            assert api.get("/admin/keys/", session).status_code == 200
            for other in ("/healthz", "/readyz", "/admin/login/", LARGE_FILE):
                assert api.get(other).status_code == 200, other
        finally:
            cursor.execute("UNLOCK TABLES")
    assert {page.result().status_code for page in pages} <= {200, 503}


@pytest.mark.stack("sqlite")
def test_clients_that_do_not_take_their_files_hold_no_thread(served_api, shared_server):
    with ExitStack() as stalled:
        for _ in range(12):
            stalled.enter_context(ask_and_take_nothing(shared_server, LARGE_FILE))

        for headers in ({}, {"Range": "bytes=0-9"}):
            file = served_api.get(LARGE_FILE, headers)
            assert file.status_code == 200
            assert len(file.content) == int(file.headers["Content-Length"]) > 1_000_000
        ok(served_api.get("/v1/boards"))


@pytest.mark.stack("sqlite")
def test_a_client_that_stops_taking_its_answer_is_dropped(hasty_server):
    def is_dropped(client):
        try:
            client.send(b"\r\n")
        except ConnectionError:
            return True
        return False

    with ExitStack() as stalled:
        clients = []

        def one_is_dropped():
            # The server sets this limit just after it starts to listen.
            clients.append(stalled.enter_context(ask_and_take_nothing(hasty_server, LARGE_FILE)))
            return any(map(is_dropped, clients))

        wait_until(one_is_dropped, "a client is dropped")


@pytest.mark.stack("sqlite")
def test_a_head_has_room_for_all_friends_and_no_more_than_its_limit(served_api):
    friends = [f"{number:/>64}" for number in range(200)]
    board = served_api.new_board()
    board.fill(dict.fromkeys(friends, 1))

    assert len(board.page(user_id=friends)["data"]) == 200
    assert served_api.get("/healthz", {"Padding": "x" * 2 * LARGEST_HEAD}).status_code == 431


def test_what_cannot_be_a_key_costs_no_statement(django_api):
    with statements_run() as texts:
        response = django_api.post("/v1/scores", {}, bearer("x" * 4000))

    assert (refusal(response), texts) == ((401, "unauthorized"), [])


def test_the_schema_keeps_nothing_for_a_client_s_query(django_api):
    schema = ok(django_api.get("/v1/openapi.json"))
    languages = set(trans_real._translations)

    assert ok(django_api.get("/v1/openapi.json", lang="made-up")) == schema
    assert set(trans_real._translations) == languages


@pytest.mark.stack("sqlite")
def test_a_download_arrives_whole_and_one_that_is_abandoned_frees_its_place(
    served_api, shared_server
):
    board = served_api.new_board()
    board.fill({f"p{n}": n for n in range(8000)}, avatar_url="https://example.com/" + "a" * 900)
    path = f"/v1/boards/{board.slug}/seasons/all/export?format=json"
    head = (
        f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {served_api.key}\r\n\r\n"
    )

    for _ in range(MOST_DOWNLOADS):
        with socket.create_connection((HOST, shared_server.port), timeout=30) as client:
            client.sendall(head.encode())
            assert client.recv(12) == b"HTTP/1.1 200"

    def download():
        response = served_api.get(path, bearer(served_api.key))
        return response.is_success and response

    assert wait_until(download, "a place is free").text.count('"user_id"') == 8000
