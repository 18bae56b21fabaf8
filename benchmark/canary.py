"""A player whose rank is known exactly under any load, and a watch on what is said of it."""

import time
from typing import NamedTuple

import httpx

from benchmark import boards
from benchmark.wrk import Target

# Both are far above any score that the load gives.
_CANARY_POINTS, _LEADER_POINTS = 10**9, 10**12
_PAUSE_SECONDS = 0.02


class Answer(NamedTuple):
    at: float
    is_ranked: bool


class Canary:
    """Only leaders are above the canary, and each write adds one, so a stale rank is too small."""

    def __init__(self, target: Target, leaders: int) -> None:
        self.receipts: list[Answer] = []
        self.checked = 0
        self.wrong: list[str] = []
        self._writer, self._reader = boards.client_for(target), boards.client_for(target)
        self._reader.event_hooks = {}
        self._sent = self._acknowledged = leaders
        score = {"user_id": "canary", "points": _CANARY_POINTS, "event_id": "first"}
        self._writer.post("/v1/scores", json=score)

    def write(self) -> None:
        self._sent += 1
        leader = {"user_id": f"leader-{self._sent}", "points": _LEADER_POINTS}
        scores = [leader, {"user_id": "canary", "points": 1}]
        rank = self._writer.post("/v1/batches", json={"scores": scores}).json()["data"][1]["rank"]
        self._acknowledged = self._sent
        self.receipts.append(Answer(time.perf_counter(), rank is not None))
        if rank is not None:
            self._check("A receipt", rank, self._sent)
        time.sleep(_PAUSE_SECONDS)

    def read(self) -> None:
        fewest = self._acknowledged
        response = self._reader.get("/v1/scores/canary")
        if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
            self._check("A read", response.raise_for_status().json()["rank"], fewest)
        # Longer, as each read that SQL has to answer slows the replay.
        time.sleep(10 * _PAUSE_SECONDS)

    def _check(self, what: str, rank: int, fewest_leaders: int) -> None:
        self.checked += 1
        if not fewest_leaders < rank <= self._sent + 1:
            self.wrong.append(f"{what} gave rank {rank} below {fewest_leaders} leaders")

    def ranked_again(self, since: float) -> float | None:
        """The time of the first ranked receipt after the last null one, once a second has held."""
        later = [each for each in self.receipts if each.at > since]
        last_null = max((each.at for each in later if not each.is_ranked), default=since)
        ranked = [each.at for each in later if each.at > last_null]
        return ranked[0] if ranked and ranked[-1] - ranked[0] > 1 else None
