"""Game servers and players that carry on through faults, and remember what they were told."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx

from rankings.intake.broker import OUTAGES
from tests.client import Api, ok

PLAYERS = [f"p{number}" for number in range(1200)]
BOARD = "arena"
PAGE = 20


class Traffic:
    def __init__(self, url, key, queue, seed, pause):
        self._url, self._key, self._queue, self._seed, self._pause = url, key, queue, seed, pause
        self._stopping = threading.Event()
        self._abandoned = False
        self._numbers = itertools.count()
        # (event_id, user_id, points) of every score that was answered 200, or that the broker took.
        self.acknowledged = []
        # Scores that got a 503, which may have been committed all the same, and must be sent again.
        self.owed = []
        self.reads = Counter()
        self.wrong = []

    @contextmanager
    def board(self, timeout=30):
        with httpx.Client(
            base_url=self._url, timeout=timeout, trust_env=False, verify=False
        ) as http:
            yield Api(http, self._key).board(BOARD)

    @contextmanager
    def running(self):
        roles = [self._post, self._post, self._publish, self._read, self._read_own_writes]
        with ThreadPoolExecutor(len(roles)) as pool:
            playing = [pool.submit(self._repeat, role, n) for n, role in enumerate(roles)]
            try:
                yield
            except BaseException:
                self._abandoned = True
                raise
            finally:
                self._stopping.set()
        for each in playing:
            each.result()

    def _repeat(self, role, number):
        chance = random.Random(f"{self._seed} {number}")
        # Short, so that a frozen server is sent the same write again while it still has the first.
        with self.board(timeout=2) as board:
            while not self._stopping.wait(self._pause):
                role(board, chance)

    def scores(self, user_ids, chance=random):
        event_id = f"e{next(self._numbers)}"
        return [
            {"board": BOARD, "user_id": each, "points": chance.randint(1, 9), "event_id": event_id}
            for each in user_ids
        ]

    def _remember(self, scores):
        self.acknowledged += [(s["event_id"], s["user_id"], s["points"]) for s in scores]

    def _until_it_works(self, attempt):
        while not self._abandoned:
            with suppress(httpx.TransportError, *OUTAGES):
                if result := attempt():
                    return result
            time.sleep(0.1)
        raise InterruptedError

    def send(self, board, scores):
        def attempt():
            response = board.api.post("/v1/batches", {"scores": scores})
            return response.status_code != 503 and ok(response)

        receipts = self._until_it_works(attempt)["data"]
        self._remember(scores)
        return receipts

    def publish(self, batches):
        bodies = [{"scores": scores} for scores in batches]
        self._until_it_works(lambda: self._queue.publish(bodies) or True)
        self._remember(itertools.chain(*batches))

    def _post(self, board, chance):
        self.send(board, self.scores(chance.sample(PLAYERS[2:], chance.randint(1, 8)), chance))

    def _publish(self, board, chance):
        self.publish([self.scores(chance.sample(PLAYERS[2:], 2), chance) for _ in range(20)])
        time.sleep(4 * self._pause)

    def _ask(self, request):
        try:
            response = request()
        except httpx.TransportError:
            self.reads["unanswered"] += 1
            return None
        self.reads[response.status_code] += 1
        if response.status_code not in (200, 503):
            self.wrong.append(response.text)
        return response.json() if response.status_code == 200 else None

    def _read(self, board, chance):
        page = chance.randint(1, len(PLAYERS) // PAGE)
        if listing := self._ask(lambda: board.get(limit=PAGE, page=page)):
            scores = [row["score"] for row in listing["data"]]
            whole = (listing["total"], len(scores)) == (len(PLAYERS), PAGE)
            if not whole or scores != sorted(scores, reverse=True):
                self.wrong.append(f"A partial board: {listing}")

    def _read_own_writes(self, board, chance):
        (receipt,) = self.send(board, self.scores(PLAYERS[:1], chance))
        seen = receipt["rank"] and self._ask(lambda: board.get(f"/{PLAYERS[0]}"))
        if seen and seen["score"] != receipt["score"]:
            self.wrong.append(f"Read {seen} after {receipt}")
