"""Sets up and reads boards through the API, so that it works on any running Rostrum."""

import random
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import httpx

from benchmark.errors import BenchmarkFailed
from benchmark.players import generate, user_id
from benchmark.wrk import Target
from tests.servers import wait_until

LARGEST_BATCH = 1000
# `<board>` in load.lua draws from as many.
MANY_BOARDS = 400
COLUMN_ORDERS = {"gd": "high", "goals": "high", "fouls": "low", "played": "none"}
# The players of the board `counted`, with the number of results that each has.
RESULTS = {"veteran": 100_000, "novice": 100}


def create_tied_board(target: Target, players: int) -> None:
    with client_for(target) as client:
        client.put("/v1/boards/tied", json={"rule": "best", "period": "none"})
        for first in range(_total(client, "tied"), players, LARGEST_BATCH):
            numbers = range(first, min(first + LARGEST_BATCH, players))
            scores = [{"board": "tied", "user_id": user_id(n), "points": 1} for n in numbers]
            client.post("/v1/batches", json={"scores": scores})


def create_many_boards(target: Target, players: int) -> None:
    slugs = [f"track-{number}" for number in range(1, MANY_BOARDS + 1)]
    with client_for(target) as client:
        for slug in slugs:
            client.put(f"/v1/boards/{slug}", json={})
        scores = [{"board": slug, "user_id": user_id(0), "points": 1} for slug in slugs]
        client.post("/v1/batches", json={"scores": scores})


def create_board_with_columns(target: Target, players: int) -> None:
    """The players and points of `main`, with four columns."""
    columns = [{"name": name, "order": order} for name, order in COLUMN_ORDERS.items()]
    chance = random.Random(0)
    with client_for(target) as client:
        client.put("/v1/boards/columns", json={"columns": columns, "period": "none"})
        missing = islice(generate(players), _total(client, "columns"), None)
        while scores := [
            {"board": "columns", "user_id": player.user_id, "points": player.points}
            | {"columns": {name: chance.randrange(100) for name in COLUMN_ORDERS}}
            for player in islice(missing, LARGEST_BATCH)
        ]:
            client.post("/v1/batches", json={"scores": scores})


def create_counted_board(target: Target, players: int) -> None:
    with client_for(target) as client:
        client.put("/v1/boards/counted", json={"counted": 100, "period": "none"})
        for name, results in RESULTS.items() if not _total(client, "counted") else ():
            scores = [{"board": "counted", "user_id": name, "points": n % 20} for n in range(100)]
            for _ in range(min(results, max(players, 100)) // 100):
                client.post("/v1/batches", json={"scores": scores})


def create_rated_board(target: Target, players: int) -> None:
    with client_for(target) as client:
        client.put("/v1/boards/blitz", json={"rule": "latest"})


def wait_until_ready(target: Target, *others: str) -> float:
    """The `perf_counter` at which /readyz said that `main` and these other boards are ready."""
    with client_for(target) as client:

        def is_ready() -> bool:
            return bool(client.get("/readyz").json()["index"] == "ready")

        wait_until(is_ready, "the ranks are ready", seconds=1800)
        ready_at = time.perf_counter()
        # A season with no recent scores is loaded into memory only when it is asked for.
        for slug in ("main", *others):
            _ask_for(client, slug)
        return ready_at if is_ready() else wait_until_ready(target, *others)


def _ask_for(client: httpx.Client, slug: str) -> None:
    board = client.get(f"/v1/boards/{slug}").json()
    group = {"group": "any"} if board["grouped"] or board["league"] else {}
    client.get("/v1/scores", params={"board": slug, "limit": "1"} | group)


def count_standings(target: Target) -> dict[str, int]:
    with client_for(target) as client:
        boards: list[dict[str, Any]] = client.get("/v1/boards").json()["data"]
        return {board["slug"]: _total(client, board["slug"]) for board in boards}


def totals_of(target: Target, slug: str) -> Iterator[int]:
    with client_for(target) as client:
        while True:
            yield _total(client, slug)


def _total(client: httpx.Client, slug: str) -> int:
    return int(client.get("/v1/scores", params={"board": slug, "limit": 1}).json()["total"])


def client_for(target: Target) -> httpx.Client:
    return httpx.Client(
        base_url=target.url,
        headers={"Authorization": f"Bearer {target.key}"},
        event_hooks={"response": [_require_success]},
        timeout=60,
        trust_env=False,
    )


def _require_success(response: httpx.Response) -> None:
    if not response.is_success:
        call = f"{response.request.method} {response.url}"
        raise BenchmarkFailed(f"{call} answered {response.status_code}: {response.read()[:300]!r}")
