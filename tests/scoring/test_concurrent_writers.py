import json
import random
import socket
from collections import Counter

from tests.client import bearer, columns, ok
from tests.concurrency import at_once, wait_until


def test_writers_in_several_processes_lose_and_double_nothing(start_server, connect, rostrum):
    doors = [connect(start_server()) for _ in range(3)]
    board = doors[0].new_board()
    chance = random.Random(2)
    events = [
        board.event(f"p{chance.randrange(25)}", chance.randint(-5, 20), event_id=f"e{number}")
        for number in range(1200)
    ]
    # Every event goes twice, in batches that name the same players in different orders.
    waiting = chance.sample(events * 2, k=2 * len(events))
    batches = [waiting[start : start + 8] for start in range(0, len(waiting), 8)]

    def send(number):
        door = doors[number % len(doors)]
        return ok(door.post("/v1/batches", {"scores": batches[number]}))["data"]

    answers = at_once(send, range(len(batches)), threads=12)

    expected = Counter()
    for event in events:
        expected[event["user_id"]] += event["points"]
    assert sum(not item["duplicate"] for answer in answers for item in answer) == len(events)
    for door in doors:
        listing = door.board(board.slug).page(limit=100)
        assert dict(columns(listing, "user_id", "score")) == dict(expected)
    assert rostrum("check_index").returncode == 0


def test_one_bad_request_never_fails_those_gathered_with_it(served_api):
    board = served_api.new_board()
    board.send("full", 2**63 - 1, event_id="match")
    half_bad_batch = {"scores": [board.event("ghost", 1), board.event("full", 1)]}
    requests = [
        (200, lambda: board.post("ann", 1)),
        (409, lambda: board.post("full", 5, event_id="match")),
        (400, lambda: board.post("full", 1)),
        (400, lambda: board.post("ann", 0.5)),
        (400, lambda: served_api.post("/v1/batches", half_bad_batch)),
        (404, lambda: served_api.board("nowhere").post("ann", 1)),
        (401, lambda: served_api.post("/v1/scores", board.event("ann", 1), bearer("wrong"))),
        (200, lambda: board.get("/full")),
        (404, lambda: board.get("/ghost/around")),
        (404, lambda: board.get(season="spring")),
    ] * 30

    statuses = at_once(lambda request: request[1]().status_code, requests)

    assert statuses == [status for status, _ in requests]
    assert board.table() == [(1, "full", 2**63 - 1), (2, "ann", 30)]


def test_gathered_requests_each_get_their_own_answer(served_api):
    boards = [served_api.new_board(), served_api.new_board(order="low")]

    def write_then_read(number):
        board, user_id = boards[number % 2], f"p{number}"
        answers = [board.send(user_id, number), board.standing(user_id)]
        return {(answer["board"], answer["user_id"], answer["score"]) for answer in answers}

    assert at_once(write_then_read, range(200)) == [
        {(boards[number % 2].slug, f"p{number}", number)} for number in range(200)
    ]


def send_and_hang_up(server, key, body, *, withheld=0):
    head = (
        f"POST /v1/batches HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body) + withheld}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(head.encode() + body)


def test_a_client_that_hangs_up_leaves_nothing_half_done(served_api, shared_server, rostrum):
    board = served_api.new_board()
    matches = [
        {"scores": [board.event(user_id, 1, event_id=f"match-{number}") for user_id in "ab"]}
        for number in range(60)
    ]
    cut_short = json.dumps({"scores": [board.event("unsent", 1)]}).encode()

    def hang_up_beside_a_patient_client(match):
        send_and_hang_up(shared_server, served_api.key, cut_short, withheld=1)
        send_and_hang_up(shared_server, served_api.key, json.dumps(match).encode())
        board.send("patient", 1)

    at_once(hang_up_beside_a_patient_client, matches, threads=8)
    retries = [ok(served_api.post("/v1/batches", match)) for match in matches]

    assert all(len(set(columns(retry, "duplicate"))) == 1 for retry in retries)
    assert sorted(board.table()) == [(1, "a", 60), (1, "b", 60), (1, "patient", 60)]
    wait_until(lambda: rostrum("check_index").returncode == 0, "check_index is content")
