"""A board is deleted and made again, over and over, while a real server is asked all about it."""

import threading
from concurrent.futures import ThreadPoolExecutor

from rankings.consistency.check import Check
from rankings.deletion import purging
from rankings.models import Event, Standing
from tests.client import bearer, ok
from tests.jobs.waiting import eventually

ROUNDS = 5


def test_nothing_fails_and_another_board_loses_no_score(served_api):
    api, key, over = served_api, bearer(served_api.key), threading.Event()
    kept, doomed = api.new_board(), api.new_board()
    path = f"/v1/boards/{doomed.slug}"
    kept.fill({"ann": 0, "bo": 0})

    def ask_about_it():
        for user_id in ("ann", "bo"):
            yield doomed.post(user_id, 1)
        yield doomed.get()
        for route in ("players/ann", "events", "boards", "players/bo/export"):
            yield api.get(f"/v1/{route}", key)
        yield api.get(f"/leaderboards/{kept.slug}/players/ann")

    def moderate():
        yield doomed.post("bo", 1)
        yield api.post("/v1/voids", {"user_id": "bo"})
        for method in ("PUT", "DELETE"):
            yield api.write(method, "/v1/players/bo/ban")

    def until_over(requests):
        while not over.is_set():
            for response in requests():
                assert response.status_code in (200, 204, 404, 503), response.url

    def score_elsewhere():
        sent = 0
        while not over.is_set():
            sent += 1
            assert kept.send("ann", 1)["score"] == sent

    with ThreadPoolExecutor() as pool:
        work = [pool.submit(until_over, each) for each in (ask_about_it, moderate)]
        work.append(pool.submit(score_elsewhere))
        try:
            for _ in range(ROUNDS):
                doomed.send("cy", 1)
                assert api.write("DELETE", f"{path}?confirm={doomed.slug}").status_code == 204
                ok(api.put(path, {"period": "none"}))
                assert doomed.get("/cy").status_code == 404
        finally:
            over.set()
    for each in work:
        each.result()

    assert api.write("DELETE", f"{path}?confirm={doomed.slug}").status_code == 204
    eventually(lambda: not purging.deleted_boards().exists())
    assert Standing.objects.count() == 2
    assert not Event.objects.exclude(board__slug=kept.slug).exists()
    assert Check().run().differences == 0
