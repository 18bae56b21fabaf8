"""Kills and freezes each part of a whole deployment in turn, under writes and reads.

The long run: FAULT_MINUTES=4 pytest --stack=mysql -s tests/site/test_faults.py
FAULT_SEED gives another order of faults, and other scores.
"""

import os
import random
import sqlite3
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import httpx
import MySQLdb
import pytest

from tests import servers
from tests.client import columns, refusal
from tests.servers import rabbitmq, spider, topologies, wait_until
from tests.servers.commands import rostrum
from tests.site.traffic import BOARD, CANARY, CROWD, Traffic

MINUTES = float(os.environ.get("FAULT_MINUTES", 0))
SEED = int(os.environ.get("FAULT_SEED", 1))
OUTAGE_SECONDS = 3 if MINUTES else 0.5
PAUSE_SECONDS = 0.01 if MINUTES else 0.05
# A Server's methods: one that breaks it, and one that mends it.
HARMS = [("kill", "start"), ("freeze", "thaw")]


class Deployment:
    """Parts that can be killed and frozen, and the traffic on them."""

    queue = None

    def __init__(self, folder, running):
        self.parts, self.folder, self._running = {}, folder, running
        self.env = {"ROSTRUM_DATA_DIR": str(folder / "data")}

    def start_mariadb(self):
        database = servers.mariadb(self.folder / "mariadb", "--innodb-log-file-size=32M")
        self.parts["database"] = self._running.enter_context(database)
        self.env["DATABASE_URL"] = self.parts["database"].url

    def start(self, programs):
        with ThreadPoolExecutor() as pool:
            scopes = "--scope=write", "--scope=manage"
            key = pool.submit(rostrum, self.env, "create_key", "game", *scopes)
            started = pool.map(self._running.enter_context, programs.values())
            self.parts |= dict(zip(programs, started, strict=True))
        self._running.callback(self.print_logs, programs)
        ports = [part.port for name, part in self.parts.items() if "server" in name]
        self.traffic = Traffic(ports, key.result().output, self.queue, SEED, PAUSE_SECONDS)

    def print_logs(self, names):
        for name in names:
            print(f"--- {name}\n{self.parts[name].output()}")

    def faults(self):
        return {
            f"{harm} the {name}": partial(self.broken, part, harm, mend)
            for name, part in self.parts.items()
            for harm, mend in HARMS
        }

    @contextmanager
    def broken(self, part, harm, mend):
        getattr(part, harm)()
        try:
            if part is self.parts.get("database"):
                self.expect_writes_to_be_refused()
            yield
        finally:
            getattr(part, mend)()

    def expect_writes_to_be_refused(self):
        scores = self.traffic.scores(CROWD[:1])
        with self.traffic.board() as board:
            answer = board.api.post("/v1/batches", {"scores": scores})
        assert refusal(answer) == (503, "unavailable")
        self.traffic.owed.append(scores)

    def wait_until_healed(self):
        """Until a write is ranked by an index that is ready."""

        def ranks():
            (receipt,) = self.traffic.send(board, self.traffic.scores([CANARY]))
            return receipt["rank"] and board.api.get("/readyz").json().get("index") == "ready"

        with self.traffic.board() as board:
            wait_until(ranks, "the index is ready", despite=(httpx.TransportError,))
            while self.traffic.owed:
                self.traffic.send(board, self.traffic.owed.pop())

    def connect(self):
        if database := self.parts.get("database"):
            return MySQLdb.connect(servers.HOST, "root", database="rostrum", port=database.port)
        return sqlite3.connect(self.folder / "data" / "rostrum.sqlite3")

    def query(self, text):
        with closing(self.connect()) as link:
            cursor = link.cursor()
            cursor.execute(text)
            return cursor.fetchall()


class WithRanksInMemory(Deployment):
    """Three processes that each hold the ranks, and have only the journal in common."""

    def __init__(self, folder, running, *, sqlite):
        super().__init__(folder, running)
        if not sqlite:
            self.start_mariadb()
        rostrum(self.env, "migrate")
        self.start(
            {
                "first server": servers.serve(self.env, "--workers=2"),
                "second server": servers.serve(self.env, "--workers=1"),
            }
        )


class OnShards(Deployment):
    """Two shards, and two Spider nodes with a server each."""

    def __init__(self, folder, running):
        super().__init__(folder, running)
        cluster = running.enter_context(spider.cluster(folder, nodes=2))
        self.parts |= dict(zip(["primary shard", "other shard"], cluster.shards, strict=True))
        self.parts["first node"], self._node = cluster.nodes
        rostrum(self.env | {"DATABASE_URL": cluster.shard_urls()[0]}, "migrate")
        first, self.env = (self.env | {"DATABASE_URL": cluster.node_url(n)} for n in range(2))
        for env in (first, self.env):
            rostrum(env, "shard", *cluster.shard_urls())
        self.start(
            {
                "first server": servers.serve(first, "--workers=1"),
                "second server": servers.serve(self.env, "--workers=1"),
            }
        )

    def faults(self):
        return {name: fault for name, fault in super().faults().items() if "server" not in name}

    def connect(self):
        return MySQLdb.connect(servers.HOST, "root", database="rostrum", port=self._node.port)


class WithRedisAndQueue(Deployment):
    def __init__(self, folder, running, broker, queue):
        super().__init__(folder, running)
        self.queue, self.parts["broker"] = queue, broker
        self.start_mariadb()
        with ThreadPoolExecutor() as pool:
            migrating = pool.submit(rostrum, self.env, "migrate")
            self.redis = running.enter_context(topologies.sentinels(folder))
            migrating.result()
        self.env |= queue.env | {"REDIS_URL": self.redis.url, "CELERY_BROKER_URL": broker.url}
        self.start(
            {
                "web server": servers.serve(self.env, "--workers=1"),
                "consumer": rabbitmq.consume(self.env),
                "worker": rabbitmq.background(self.env, "worker", until_it_says="takes jobs"),
            }
        )

    def faults(self):
        failovers = {f"{h} the Redis primary": partial(self.failed_over, h, m) for h, m in HARMS}
        return (
            super().faults() | failovers | {"empty Redis": self.emptied, "fill Redis": self.filled}
        )

    @contextmanager
    def failed_over(self, harm, mend):
        self.redis.wait_until_able_to_fail_over()
        primary = self.redis.primary()
        with self.broken(primary, harm, mend):
            wait_until(lambda: self.redis.primary() is not primary, "the replica is promoted")
            yield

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
        """And until the queue is being drained."""
        (score,) = self.traffic.scores([CANARY])
        self.traffic.publish([[score]])
        counted = f"SELECT 1 FROM rankings_event WHERE event_id = '{score['event_id']}'"
        wait_until(lambda: self.query(counted), "the queue is drained")
        super().wait_until_healed()


@pytest.fixture
def running():
    with ExitStack() as stack:
        yield stack


def in_turn(faults):
    """Each fault once, or round after round for the long run."""
    chance, until = random.Random(SEED), time.monotonic() + 60 * MINUTES
    yield from chance.sample(faults, len(faults))
    while time.monotonic() < until:
        for fault in chance.sample(faults, len(faults)):
            if time.monotonic() < until:
                yield fault


def assert_survives_every_fault(deployment):
    """No score is lost or doubled, no rank or seat is wrong, and no board is shown in part."""
    traffic, recoveries = deployment.traffic, defaultdict(list)
    with traffic.board() as board:
        board.api.put(f"/v1/boards/{BOARD}", {"period": "none"}).raise_for_status()
        traffic.seed(board)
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

    print(
        f"{len(traffic.acknowledged):,} scores; reads: {dict(traffic.reads)}; {dict(traffic.ranks)}"
    )
    for name, seconds in sorted(recoveries.items()):
        print(f"{name:<28}{len(seconds)} times; recovered within {max(seconds):.1f} s")
    assert traffic.wrong == []
    assert traffic.reads[200]
    assert traffic.ranks["exact"]
    arena = f"SELECT id FROM seasons_board WHERE CAST(slug AS CHAR) = '{BOARD}'"
    events = f"SELECT event_id, user_id, points FROM rankings_event WHERE board_id = ({arena})"
    ledger = deployment.query(events)
    stored = Counter((event.decode(), user.decode(), points) for event, user, points in ledger)
    assert stored == Counter(traffic.acknowledged)

    sums = Counter()
    for _, user_id, points in traffic.acknowledged:
        sums[user_id] += points
    with traffic.board() as board:
        pages = [board.page(limit=1000, page=number) for number in (1, 2)]
        traffic.league.assert_exact(board.api, deployment.query)
    assert dict(row for page in pages for row in columns(page, "user_id", "score")) == sums


@pytest.mark.timeout(400 + 60 * MINUTES)
def test_ranks_in_memory_survive_every_fault(stack, tmp_path, running):
    deployment = WithRanksInMemory(tmp_path, running, sqlite=stack.name == "sqlite")
    assert_survives_every_fault(deployment)
    assert "no differences" in rostrum(deployment.env, "check_index").output


@pytest.mark.stack("spider")
@pytest.mark.timeout(400 + 60 * MINUTES)
def test_spider_survives_every_fault(tmp_path, running):
    deployment = OnShards(tmp_path, running)
    assert_survives_every_fault(deployment)
    assert "no differences" in rostrum(deployment.env, "check_index").output


@pytest.mark.stack("mysql")
@pytest.mark.timeout(400 + 60 * MINUTES)
def test_redis_and_the_queue_survive_every_fault(tmp_path, broker, queue, running):
    deployment = WithRedisAndQueue(tmp_path, running, broker, queue)
    assert_survives_every_fault(deployment)
    assert (queue.waiting(), queue.waiting(".dead")) == (0, 0)

    # As a job, which shows that the worker has come through too.
    asking = "from rankings.consistency.tasks import check_index; check_index.ask()"
    rostrum(deployment.env, "shell", "--command", asking)
    finished = "SELECT outcome FROM jobs_run WHERE job = 'check_index' AND finished_at IS NOT NULL"
    ((outcome,),) = wait_until(lambda: deployment.query(finished), "the worker has checked")
    assert "no differences" in outcome
