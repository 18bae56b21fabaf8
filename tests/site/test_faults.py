"""Kills and freezes each part of a whole deployment in turn, under writes and reads.

The long run: FAULT_MINUTES=4 pytest --stack=mysql -s tests/operations/test_faults.py
FAULT_SEED gives another order of faults, and other scores.
"""

import os
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import httpx
import MySQLdb
import pytest

from tests import servers
from tests.client import columns, refusal
from tests.servers import rabbitmq, topologies, wait_until
from tests.servers.commands import rostrum
from tests.site.traffic import BOARD, PLAYERS, Traffic

pytestmark = pytest.mark.stack("mysql")

MINUTES = float(os.environ.get("FAULT_MINUTES", 0))
SEED = int(os.environ.get("FAULT_SEED", 1))
OUTAGE_SECONDS = 3 if MINUTES else 0.5
PAUSE_SECONDS = 0.01 if MINUTES else 0.05


class Deployment:
    def __init__(self, folder, broker, queue, running):
        database = servers.mariadb(folder / "mariadb", "--innodb-log-file-size=32M")
        database = running.enter_context(database)
        env = {"ROSTRUM_DATA_DIR": str(folder / "data"), "DATABASE_URL": database.url}
        with ThreadPoolExecutor() as pool:
            migrating = pool.submit(rostrum, env, "migrate")
            self.redis = running.enter_context(topologies.sentinels(folder))
            migrating.result()
            self.env = env | queue.env | {"REDIS_URL": self.redis.url}
            self.env["CELERY_BROKER_URL"] = broker.url
            key = pool.submit(rostrum, env, "create_key", "game", "--scope=write", "--scope=manage")
            programs = {
                "web server": servers.serve(self.env, "--workers=1"),
                "consumer": rabbitmq.consume(self.env),
                "worker": rabbitmq.background(self.env, "worker", until_it_says="takes jobs"),
            }
            started = pool.map(running.enter_context, programs.values())
            self.parts = dict(zip(programs, started, strict=True))
        self.parts |= {"database": database, "broker": broker}
        url = self.parts["web server"].url
        self.traffic = Traffic(url, key.result().output, queue, SEED, PAUSE_SECONDS)

    def faults(self):
        faults = {"empty Redis": self.emptied, "fill Redis": self.filled}
        for name in [*self.parts, "Redis primary"]:
            faults[f"kill the {name}"] = partial(self.broken, name, "kill", "start")
            faults[f"freeze the {name}"] = partial(self.broken, name, "freeze", "thaw")
        return faults

    @contextmanager
    def broken(self, name, harm, mend):
        if name == "Redis primary":
            self.redis.wait_until_able_to_fail_over()
        part = self.parts.get(name) or self.redis.primary()
        getattr(part, harm)()
        try:
            if name == "Redis primary":
                wait_until(lambda: self.redis.primary() is not part, "the replica is promoted")
            if name == "database":
                self.expect_writes_to_be_refused()
            yield
        finally:
            getattr(part, mend)()

    def expect_writes_to_be_refused(self):
        scores = self.traffic.scores(PLAYERS[2:3])
        with self.traffic.board() as board:
            assert refusal(board.api.post("/v1/batches", {"scores": scores})) == (
                503,
                "unavailable",
            )
        self.traffic.owed.append(scores)

    @contextmanager
    def emptied(self):
        topologies.client(self.redis.primary()).flushall()
        yield

    @contextmanager
    def filled(self):
        primary = topologies.client(self.redis.primary())
        primary.config_set("maxmemory", primary.info("memory")["used_memory"] // 2)
        yield
        primary.config_set("maxmemory", 0)

    def wait_until_healed(self):
        """Until the queue is being drained, and a write is ranked by an index that is ready."""
        (score,) = self.traffic.scores(PLAYERS[1:2])
        self.traffic.publish([[score]])
        counted = "SELECT 1 FROM rankings_event WHERE event_id = %s"
        wait_until(lambda: self.query(counted, score["event_id"]), "the queue is drained")

        def ranks():
            (receipt,) = self.traffic.send(board, self.traffic.scores(PLAYERS[1:2]))
            with suppress(httpx.TransportError):
                return receipt["rank"] and board.api.get("/readyz").json().get("index") == "ready"

        with self.traffic.board() as board:
            wait_until(ranks, "the index is ready")
            while self.traffic.owed:
                self.traffic.send(board, self.traffic.owed.pop())

    def query(self, text, *values):
        port = self.parts["database"].port
        with MySQLdb.connect(servers.HOST, "root", database="rostrum", port=port) as link:
            cursor = link.cursor()
            cursor.execute(text, values)
            return cursor.fetchall()


@pytest.fixture
def deployment(tmp_path, broker, queue):
    with ExitStack() as running:
        deployment = Deployment(tmp_path, broker, queue, running)
        yield deployment
        for name in ("web server", "consumer", "worker"):
            print(f"--- {name}\n{deployment.parts[name].output()}")


def in_turn(faults):
    """Each fault once, or round after round for the long run."""
    chance, until = random.Random(SEED), time.monotonic() + 60 * MINUTES
    yield from chance.sample(faults, len(faults))
    while time.monotonic() < until:
        for fault in chance.sample(faults, len(faults)):
            if time.monotonic() < until:
                yield fault


@pytest.mark.timeout(400 + 60 * MINUTES)
def test_no_fault_loses_or_doubles_a_score_or_shows_a_partial_board(deployment, queue):
    traffic, recoveries = deployment.traffic, defaultdict(list)
    with traffic.board() as board:
        board.api.put(f"/v1/boards/{BOARD}", {"period": "none"}).raise_for_status()
        for half in (PLAYERS[::2], PLAYERS[1::2]):
            traffic.send(board, traffic.scores(half))
    deployment.wait_until_healed()

    with traffic.running():
        for name, fault in in_turn(list(deployment.faults().items())):
            print(f"{time.strftime('%X')} {name}")
            with fault():
                time.sleep(OUTAGE_SECONDS)
                mended_at = time.monotonic()
            deployment.wait_until_healed()
            recoveries[name].append(time.monotonic() - mended_at)
    deployment.wait_until_healed()

    print(f"{len(traffic.acknowledged):,} scores; reads: {dict(traffic.reads)}")
    for name, seconds in sorted(recoveries.items()):
        print(f"{name:<28}{len(seconds)} times; recovered within {max(seconds):.1f} s")
    assert traffic.wrong == []
    assert traffic.reads[200]
    ledger = deployment.query("SELECT event_id, user_id, points FROM rankings_event")
    stored = Counter((event.decode(), user.decode(), points) for event, user, points in ledger)
    assert stored == Counter(traffic.acknowledged)
    assert (queue.waiting(), queue.waiting(".dead")) == (0, 0)

    sums = Counter()
    for _, user_id, points in traffic.acknowledged:
        sums[user_id] += points
    with traffic.board() as board:
        pages = [board.page(limit=1000, page=number) for number in (1, 2)]
    assert dict(row for page in pages for row in columns(page, "user_id", "score")) == sums

    # As a job, which shows that the worker has come through too.
    asking = "from rankings.consistency.tasks import check_index; check_index.ask()"
    rostrum(deployment.env, "shell", "--command", asking)
    finished = "SELECT outcome FROM jobs_run WHERE job = 'check_index' AND finished_at IS NOT NULL"
    ((outcome,),) = wait_until(lambda: deployment.query(finished), "the worker has checked")
    assert "no differences" in outcome
