"""How soon ranks are back after Redis fails, under steady writes: python -m benchmark.failover"""

import argparse
import random
import signal
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from redis import Redis

from benchmark import boards, report
from benchmark.canary import Canary
from benchmark.players import user_id
from benchmark.scenarios import BATCH, write
from benchmark.setups import Setup
from benchmark.stack import (
    MANUAL_SEASON,
    Stack,
    create_key,
    data_folder,
    is_seeded,
    run_sql,
    start_stores,
)
from benchmark.wrk import Figures, Load, Target, drive
from tests import servers
from tests.servers import Server, topologies
from tests.servers.commands import rostrum

GOAL_SECONDS = 3
SCORES_IN_A_BATCH = 100
SAMPLED_PLAYERS = 200
ROW = "{:<34}{:>13}{:>9}{:>8}{:>9}{:>9}{:>10}{:>8}  {}"

wait_until = partial(topologies.wait_for_redis, seconds=1800)

# As `players.user_id`, with scores that are as skewed as `players.generate`'s.
_GENERATED = """(
    SELECT LOWER(CONCAT(LPAD(HEX(seq * 2654435 % 2147483648), 8, '0'),
        LPAD(HEX(seq * 1664525 % 2147483648), 8, '0'), LPAD(HEX(seq), 8, '0'))) AS id,
        CAST(1 + EXP(3 + 0.66 * LN((CRC32(seq) + 1) / (4294967296e0 - CRC32(seq)))) AS SIGNED)
            AS total,
        1700000000000000 + seq AS at, LEFT(MD5(seq), 17) AS name
    FROM seq_0_to_{last}) generated"""
_PLAYERS = """players_player (user_id, user_name, search_key, country, avatar_url, banned)
    SELECT id, CONCAT('Player ', name), CONCAT('player', name), '', '', 0"""
_STANDINGS = """rankings_standing
    (season_id, user_id, sort_key, country, revision, score, points, at, is_correction, event_id)
    SELECT {season}, id,
        CONCAT(UNHEX(HEX(0x7fffffffffffffff - total)), UNHEX(HEX(1 << 63 | at)), id),
        '', at, total, total, at, 0, 'seed'"""


def seed(settings: dict[str, str], players: int) -> None:
    """Players and standings by bulk SQL. The ledger is left empty, since no replay reads it."""
    for command in MANUAL_SEASON:
        rostrum(settings, *command.split())
    ((season,),) = run_sql(settings, "SELECT id FROM seasons_season")
    # Without these checks, MariaDB fills an empty table by sorting.
    insert = "SET STATEMENT unique_checks = 0, foreign_key_checks = 0 FOR INSERT INTO"
    source = _GENERATED.format(last=players - 1)
    statements = [
        f"{insert} {t} FROM {source}" for t in (_PLAYERS, _STANDINGS.format(season=season))
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(partial(run_sql, settings), statements))
    run_sql(settings, "ANALYZE TABLE players_player, rankings_standing")


class Trial:
    """Breaks Redis in each way under the same load, and prints a row for each."""

    def __init__(
        self, stack: Stack, redis: topologies.Sentinels, options: argparse.Namespace
    ) -> None:
        self.failed = False
        self._stack, self._redis, self._options = stack, redis, options
        self._primary, self._replica = redis.nodes
        leaders = "SELECT COUNT(*) FROM players_player WHERE user_id LIKE 'leader-%'"
        self._canary = Canary(stack.target, stack.run_sql(leaders)[0][0])
        self._built = _sorted_sets(self._primary)

    def load_an_old_snapshot(self) -> None:
        with Redis.from_url(self._primary.url, socket_timeout=600) as client:
            client.save()
        missed = self._send_in_batches(self._options.minutes * 60 * self._options.per_second)

        def restart() -> None:
            self._primary.kill()
            self._primary.start()

        self._measure(f"A snapshot, {missed:,.0f} scores old", restart)

    def attach_a_replica(self) -> None:
        def attach() -> None:
            self._replica.start()
            self._redis.wait_until_able_to_fail_over(seconds=1800)

        self._measure("Attaching a replica", attach, is_outage=False)

    def promote_the_replica(self) -> None:
        def promote() -> None:
            self._primary.kill()
            wait_until(lambda: topologies.client(self._replica).role()[0] == "master", "promotion")

        self._measure("A Sentinel promotion", promote)

    def _send_in_batches(self, scores: float) -> float:
        load, sent = Load(BATCH.ours, self._options.players, 32), 0.0
        self._canary.write()
        while sent < scores:
            sent += drive(self._stack.target, load, 2).per_second * 2 * SCORES_IN_A_BATCH
        return sent

    def _measure(self, name: str, event: Callable[[], None], *, is_outage: bool = True) -> None:
        """Ranks are timed from the end of the `event`: when Redis has loaded, or is promoted."""
        canary, rates = self._canary, list[Figures]()
        load = Load(write().ours, self._options.players, 128, self._options.per_second)
        with _repeating(
            canary.write, canary.read, lambda: rates.append(drive(self._stack.target, load, 3))
        ):
            wait_until(partial(canary.ranked_again, time.perf_counter()), "ranks are steady")
            started = time.perf_counter()
            event()
            ended = time.perf_counter()
            seconds = (
                wait_until(lambda: canary.ranked_again(ended), "ranks are back") or 0
            ) - ended
        nulls = sum(not each.is_ranked for each in canary.receipts if each.at > started)
        rebuilt = _sorted_sets(self._redis.primary()) != self._built
        wrong = [*canary.wrong, *self._differences_from_sql()]
        self.failed |= rebuilt or bool(wrong)
        goal = f"{GOAL_SECONDS} s" if is_outage else "no null rank"
        cells = [
            f"{seconds:.2f} s" if is_outage else "",
            f"{ended - started:.1f} s",
            nulls,
            "YES" if rebuilt else "no",
            f"{len(wrong)}/{canary.checked + SAMPLED_PLAYERS}",
            f"{statistics.mean(each.per_second for each in rates):,.0f}",
            f"{max(each.p99_ms for each in rates):.0f}",
            report.verdict(goal, seconds <= GOAL_SECONDS if is_outage else not nulls),
        ]
        report.say("\n".join([ROW.format(name, *cells), *wrong[:3]]))
        canary.wrong, canary.checked = [], 0

    def _differences_from_sql(self) -> Iterator[str]:
        """Once the load has stopped, the ranks of random players against a count of all scores."""
        time.sleep(1)
        ranks, above = {}, 0
        by_score = (
            "SELECT score, COUNT(*) FROM rankings_standing GROUP BY score ORDER BY score DESC"
        )
        for score, count in self._stack.run_sql(by_score):
            ranks[score], above = above + 1, above + count
        with boards.client_for(self._stack.target) as client:
            for number in random.sample(range(self._options.players), SAMPLED_PLAYERS):
                shown = client.get(f"/v1/scores/{user_id(number)}").json()
                if shown["rank"] != ranks.get(shown["score"]):
                    yield f"SQL has rank {ranks.get(shown['score'])} for {shown}"


def _sorted_sets(node: Server) -> set[str]:
    """Their names change with every rebuild."""
    return set(topologies.client(node).scan_iter("rostrum:*:all", 10_000))


@contextmanager
def _repeating(*steps: Callable[[], None]) -> Iterator[None]:
    """Calls each step again and again during the block. A step that fails interrupts it."""
    stopping = threading.Event()

    def repeat(step: Callable[[], None]) -> None:
        try:
            while not stopping.is_set():
                step()
        except Exception:
            signal.raise_signal(signal.SIGINT)
            raise

    with ThreadPoolExecutor(len(steps)) as pool:
        running = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            stopping.set()
            for each in running:
                each.result()


def run(folder: Path, options: argparse.Namespace, running: ExitStack) -> bool:
    """Says whether every rank was right, with no rebuild."""
    started, description = time.perf_counter(), f"{options.players} players with no ledger"
    pool = f"--innodb-buffer-pool-size={max(options.players // 1000, 1000)}M"
    settings = start_stores(running, folder, Setup.MARIADB, pool, "--innodb-sort-buffer-size=64M")
    if not is_seeded(folder, description):
        seed(settings, options.players)
        (folder / "seeded").write_text(description)
    seeded = time.perf_counter()
    redis = running.enter_context(topologies.sentinels(folder))
    redis.replica().kill()
    settings["REDIS_URL"] = redis.url
    server = running.enter_context(servers.serve(settings))
    stack = Stack(Target(server.url, create_key(settings)), settings, server.pid)
    report.say(
        f"{options.players:,} players: seeded in {seeded - started:.0f} s,"
        f" and ready {boards.wait_until_ready(stack.target) - seeded:.0f} s later\n"
    )
    headings = "ranks after", "it took", "nulls", "rebuilt", "wrong", "writes/s", "p99 ms", "goal"
    report.say(ROW.format("", *headings))
    trial = Trial(stack, redis, options)
    # In this order, so that no Sentinel answers the restart with a promotion.
    trial.load_an_old_snapshot()
    trial.attach_a_replica()
    trial.promote_the_replica()
    return not trial.failed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.failover", description=__doc__)
    parser.add_argument("--players", type=int, default=5_000_000)
    parser.add_argument("--per-second", type=int, default=2500)
    parser.add_argument("--minutes", type=float, default=10, help="the snapshot's age, in scores")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the data here, or reuse it")
    options = parser.parse_args()
    with data_folder(options.keep) as folder, ExitStack() as running:
        if not run(folder, options, running):
            sys.exit("A rank was wrong, or the ranks were rebuilt.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
