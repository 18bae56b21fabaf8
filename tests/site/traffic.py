"""Game servers and players that carry on through faults, and remember what they were told."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx

from tests.client import Api, ok
from tests.servers import HOST
from tests.servers.rabbitmq import OUTAGES
from tests.site.league_traffic import LeagueTraffic

PLAYERS = [f"p{number}" for number in range(1200)]
# Each of the first four has one writer, and the rest have many.
OWN_READER, CANARY, *RIVALS = PLAYERS[:4]
CROWD = PLAYERS[4:]
BOARD = "arena"
PAGE = 20


class ScoreBounds:
    """Each player's score is at least what a receipt showed, and at most all that was sent."""

    def __init__(self):
        self._lock = threading.Lock()
        self._least, self._most = Counter(), Counter()

    def note_sent(self, user_id, points):
        with self._lock:
            self._most[user_id] += points

    def note_shown(self, user_id, score):
        with self._lock:
            self._least[user_id] = max(self._least[user_id], score)

    def least(self):
        with self._lock:
            return self._least.copy()

    def ranks(self, user_id, score, least_before):
        """The ranks that can be right, in an answer to a request sent after `least_before`."""
        with self._lock:
            most = self._most.copy()
        own_most = most.pop(user_id)
        surely_above = sum(least_before[other] > own_most for other in most)
        return range(surely_above + 1, sum(each > score for each in most.values()) + 2)


class Traffic:
    """Each request goes to any one of the servers, as through a load balancer."""

    def __init__(self, ports, key, queue, seed, pause):
        self._ports, self._key, self._queue = ports, key, queue
        self._seed, self._pause = seed, pause
        self._bounds = ScoreBounds()
        self._rivals = list(RIVALS)
        self._stopping = threading.Event()
        self._abandoned = False
        self._numbers = itertools.count()
        # (event_id, user_id, points) of every score that was answered 200, or that the broker took.
        self.acknowledged = []
        # Scores that got a 503, which may have been committed all the same, and must be sent again.
        self.owed = []
        self.league = LeagueTraffic()
        self.reads = Counter()
        self.wrong = []
        # The ranks that were checked, by whether only one could be right.
        self.ranks = Counter()

    @contextmanager
    def board(self, timeout=30):
        def balance(request):
            request.url = request.url.copy_with(port=random.choice(self._ports))

        plain = {"base_url": f"http://{HOST}:{self._ports[0]}", "trust_env": False, "verify": False}
        with httpx.Client(timeout=timeout, event_hooks={"request": [balance]}, **plain) as http:
            yield Api(http, self._key).board(BOARD)

    @contextmanager
    def running(self):
        roles = [self._post, self._post, self._read, self._read_own_writes, self._overtake]
        roles += [self._join_league, self._join_league]
        roles += [self._publish] if self._queue else []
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

    def scores(self, user_ids, chance=random, points=None):
        common = {"board": BOARD, "event_id": f"e{next(self._numbers)}"}
        scores = [
            common | {"user_id": u, "points": points or chance.randint(1, 9)} for u in user_ids
        ]
        for score in scores:
            self._bounds.note_sent(score["user_id"], score["points"])
        return scores

    def seed(self, board):
        self.league.create_boards(board.api)
        for half in (PLAYERS[::2], PLAYERS[1::2]):
            self.send(board, self.scores(half))
        for number, rival in enumerate(RIVALS):
            self.send(board, self.scores([rival], points=10**6 + 500 * number))

    def _remember(self, scores):
        self.acknowledged += [(s["event_id"], s["user_id"], s["points"]) for s in scores]

    def _until_it_works(self, attempt):
        while not self._abandoned:
            with suppress(httpx.TransportError, *OUTAGES):
                if result := attempt():
                    return result
            time.sleep(0.1)
        raise InterruptedError

    def _post_until_taken(self, board, scores):
        def attempt():
            least = self._bounds.least()
            response = board.api.post("/v1/batches", {"scores": scores})
            return response.status_code != 503 and (least, ok(response)["data"])

        return self._until_it_works(attempt)

    def send(self, board, scores):
        least, receipts = self._post_until_taken(board, scores)
        self._remember(scores)
        for score, receipt in zip(scores, receipts, strict=True):
            self._check_rank(score["user_id"], receipt, least)
        return receipts

    def _check_rank(self, user_id, shown, least_before):
        self._bounds.note_shown(user_id, shown["score"])
        if shown["rank"] is not None:
            possible = self._bounds.ranks(user_id, shown["score"], least_before)
            self.ranks["exact" if len(possible) == 1 else "bounded"] += 1
            if shown["rank"] not in possible:
                self.wrong.append(f"{time.strftime('%X')} The rank is not in {possible}: {shown}")

    def publish(self, batches):
        bodies = [{"scores": scores} for scores in batches]
        self._until_it_works(lambda: self._queue.publish(bodies) or True)
        self._remember(itertools.chain(*batches))

    def _post(self, board, chance):
        self.send(board, self.scores(chance.sample(CROWD, chance.randint(1, 8)), chance))

    def _join_league(self, board, chance):
        user_id = f"newcomer{next(self._numbers)}"
        self.league.join(lambda scores: self._post_until_taken(board, scores)[1], user_id, chance)
        time.sleep(2 * self._pause)

    def _publish(self, board, chance):
        self.publish([self.scores(chance.sample(CROWD, 2), chance) for _ in range(20)])
        time.sleep(4 * self._pause)

    def _overtake(self, board, chance):
        """The two leaders swap places. A store that lacks the swap has the loser first."""
        winner, loser = self._rivals
        self.send(board, self.scores([winner], points=1000))
        self.send(board, self.scores([loser], points=1))
        least = self._bounds.least()
        if seen := self._ask(lambda: board.get(f"/{loser}")):
            self._check_rank(loser, seen, least)
        self._rivals.reverse()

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
        (receipt,) = self.send(board, self.scores([OWN_READER], chance))
        seen = receipt["rank"] and self._ask(lambda: board.get(f"/{OWN_READER}"))
        if seen and seen["score"] != receipt["score"]:
            self.wrong.append(f"Read {seen} after {receipt}")
