"""Bodies as they arrive on the socket of a real server."""

import json
import socket
from contextlib import ExitStack, suppress

import pytest

from rankings.api.wire import LARGEST_BODY, LARGEST_UPLOAD
from tests.client import bearer, ok
from tests.concurrency import wait_until
from tests.servers import HOST

pytestmark = pytest.mark.stack("sqlite")

UPLOAD = "/admin/imports/upload/"


def begin(server, path, length=None, headers=None, method="POST"):
    """Sends the head alone. With no length, the body is to come in chunks."""
    framing = {"Content-Length": length} if length else {"Transfer-Encoding": "chunked"}
    lines = [f"{name}: {value}\r\n" for name, value in (framing | (headers or {})).items()]
    connection = socket.create_connection((HOST, server.port), timeout=30)
    connection.sendall(
        f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{''.join(lines)}\r\n".encode()
    )
    return connection


def status_and_end(connection):
    """Waits until the server has closed the connection."""
    with connection, connection.makefile("rb") as answer:
        return int(answer.read().split()[1])


def status(connection):
    return int(connection.recv(65536).split()[1])


def test_malformed_chunks_are_refused(key, shared_server):
    with begin(shared_server, "/v1/scores", headers=bearer(key)) as connection:
        connection.sendall(b"not a size\r\n")
        assert status(connection) == 400


def test_a_body_may_come_in_parts_and_the_connection_is_kept(served_api, shared_server):
    board = served_api.new_board()
    body = json.dumps(board.event("ann", 1)).encode()
    head = f"POST /v1/scores HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {served_api.key}"

    with begin(shared_server, "/v1/scores", headers=bearer(served_api.key)) as connection:
        for part in (body[:9], body[9:], b""):
            connection.sendall(b"%x\r\n%s\r\n" % (len(part), part))
        assert status(connection) == 200
        for _ in range(2):
            connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode())
            connection.sendall(body)
            assert status(connection) == 200

    assert board.table() == [(1, "ann", 3)]


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("POST", "/v1/batches", 401),
        ("PUT", "/v1/players/ann", 401),
        ("POST", "/v1/nothing", 404),
        ("POST", "/leaderboards/main", 405),
        ("GET", "/healthz", 200),
        ("POST", "/admin/login/", 403),
        ("POST", UPLOAD, 403),
    ],
)
def test_a_stranger_is_answered_before_any_of_the_body_is_sent(
    site, shared_server, method, path, expected
):
    made_up = bearer("rk_" + "x" * 43) | {"Cookie": f"rostrum_session={'x' * 32}"}
    for headers in ({}, made_up):
        connection = begin(shared_server, path, LARGEST_BODY, headers, method)
        assert status_and_end(connection) == expected


def test_stalled_bodies_share_a_budget_that_no_other_kind_of_sender_needs(
    served_api, shared_server, session
):
    board = served_api.new_board()
    long_score = json.dumps(board.event("ann", 1)).encode().ljust(LARGEST_BODY)

    def send_long():
        return served_api.post("/v1/scores", long_score).status_code

    def stall_more_and_send():
        for _ in range(16):
            connection = begin(shared_server, "/v1/scores", LARGEST_BODY, bearer(served_api.key))
            with suppress(ConnectionError):
                stalled.enter_context(connection).sendall(long_score[:-1])
        return send_long()

    with ExitStack() as stalled:
        wait_until(lambda: stall_more_and_send() == 503, "the budget is used up")

        upload = served_api.post(UPLOAD, bytes(2 * LARGEST_BODY), session)
        assert "CSRF" in upload.text
        ok(served_api.get("/v1/boards"))
    wait_until(lambda: send_long() == 200, "the budget is free")


def test_a_body_that_misses_its_deadline_is_refused_and_its_connection_closed(key, hasty_server):
    server = hasty_server

    keyed = begin(server, "/v1/scores", 100, bearer(key))
    keyed.sendall(b"{")
    login = begin(server, "/admin/login/", 100)
    silent = socket.create_connection((HOST, server.port), timeout=30)

    assert status_and_end(keyed) == status_and_end(login) == 408
    with silent:
        assert silent.recv(1) == b""


def test_a_file_that_is_too_large_leads_back_to_the_form(served_api, session):
    response = served_api.post(f"{UPLOAD}?board=cup", bytes(LARGEST_UPLOAD + LARGEST_BODY), session)

    assert response.status_code == 303
    assert response.headers["Location"] == f"{UPLOAD}?board=cup&too_large=1"
