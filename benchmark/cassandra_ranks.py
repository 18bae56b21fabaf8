"""Ranks in Cassandra, before and after hot players: python -m benchmark.cassandra_ranks"""

import argparse
import os
import random
import signal
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from benchmark import boards, players, report
from benchmark.scenarios import BATCH
from benchmark.setups import Setup
from benchmark.stack import create_key, data_folder, start_stores
from benchmark.wrk import Figures, Load, Request, Target, drive
from tests import servers
from tests.servers import Server, processes
from tests.servers.cassandra import cassandra, create_keyspace, run_cql
from tests.servers.commands import rostrum

JAVA_OPTIONS = "-Xms3g", "-Xmx3g", "-XX:+UseParallelGC"
KEYSPACE = "benchmark"
GOAL_SCORES_A_SECOND = 2500
SCORES_IN_A_BATCH = HOT_PLAYERS = 100
WRITING_CONNECTIONS = 16
# The JVM compiles a path only after it has run it for a while.
WARM_UP_SECONDS = 3


def reads(player_count: int) -> dict[str, tuple[Request, int]]:
    """Each with its goal in milliseconds."""
    return {
        "top ten": (Request("/v1/scores?limit=10"), 20),
        "any rank": (Request("/v1/scores/<player>"), 100),
        "any page of 50": (Request("/v1/scores?limit=50&page=<any_page>"), 100),
        "last page of 50": (Request(f"/v1/scores?limit=50&page={player_count // 50}"), 100),
    }


def time_calls(
    target: Target, parts: Mapping[str, Server], player_count: int, seconds: int
) -> None:
    """Reads go one at a time. Every write must come back with its ranks."""

    def run(load: Load, seconds: int) -> tuple[Figures, dict[str, float]]:
        """With each part's CPU seconds for a request."""
        drive(target, load, WARM_UP_SECONDS)
        before = {name: processes.cpu_seconds(part.pid) for name, part in parts.items()}
        figures = drive(target, load, seconds)
        used = {name: processes.cpu_seconds(parts[name].pid) - before[name] for name in parts}
        return figures, {name: used[name] / (figures.per_second * seconds) for name in parts}

    def say(name: str, result: str, cpu: Mapping[str, float], verdict: str) -> None:
        costs = ", ".join(f"{part} {each * 1000:.1f}" for part, each in cpu.items())
        load = os.getloadavg()[0]
        report.say(f"  {name:<16}{result:<24}CPU ms: {costs}; load {load:.1f}  {verdict}")

    for name, (request, goal) in reads(player_count).items():
        figures, cpu = run(Load(request, player_count, 1), seconds)
        result = f"{figures.p50_ms:.1f} ms, p99 {figures.p99_ms:.1f} ms"
        say(name, result, cpu, report.verdict(f"under {goal} ms", figures.p99_ms < goal))
    assert BATCH.ours
    writes = Load(BATCH.ours, player_count, WRITING_CONNECTIONS, inspect=True)
    figures, cpu = run(writes, 3 * seconds)
    rate = figures.per_second * SCORES_IN_A_BATCH
    verdict = report.verdict(f"{GOAL_SCORES_A_SECOND:,} scores/s", rate >= GOAL_SCORES_A_SECOND)
    say("batches of 100", f"{rate:,.0f} scores/s", cpu, verdict)
    (row,) = run_cql(
        parts["Cassandra"],
        "SELECT max FROM system_views.tombstones_per_read"
        f" WHERE keyspace_name = '{KEYSPACE}' AND table_name = 'ranks'",
    )
    report.say(f"  Most tombstones in a read: {row.max:.0f}")


def write_to_the_top(target: Target, writes: int) -> None:
    """A hundred players take the lead, and go on overtaking each other."""
    chance, started = random.Random(0), time.perf_counter()
    with boards.client_for(target) as client:
        for number in range(writes // HOT_PLAYERS):
            lead = 0 if number else 10**6
            scores = [
                {"user_id": players.user_id(each), "points": lead + chance.randint(1, 1000)}
                for each in range(HOT_PLAYERS)
            ]
            client.post("/v1/batches", json={"scores": scores})
    report.say(f"After {writes:,} writes to the top 100, in {time.perf_counter() - started:.0f} s:")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmark.cassandra_ranks", description=__doc__
    )
    parser.add_argument("--players", type=int, default=1_000_000)
    parser.add_argument("--partitions", type=int, default=4)
    parser.add_argument("--hot-writes", type=int, default=200_000)
    parser.add_argument("--seconds", type=int, default=5, help="for each kind of read")
    parser.add_argument("--data", type=Path, help="a folder to keep the data in between runs")
    options = parser.parse_args()
    with data_folder(options.data) as folder, ExitStack() as running:
        settings = start_stores(running, folder, Setup.MARIADB)
        if not (seeded := folder / f"seeded-{options.players}").exists():
            players.write_csv(folder / "players.csv", options.players)
            rostrum(settings, "import_scores", str(folder / "players.csv"))
            seeded.touch()
        node = running.enter_context(cassandra(folder / "cassandra", JAVA_OPTIONS))
        settings["CASSANDRA_URL"] = f"{create_keyspace(node, KEYSPACE)}?timeout=10"
        if not (built := folder / f"built-{options.partitions}").exists():
            rostrum(settings, "change_board", "main", f"--partitions={options.partitions}")
            report.say(f"rebuild_index: {rostrum(settings, 'rebuild_index').seconds:.0f} s")
            built.touch()
        server = running.enter_context(servers.serve(settings))
        target = Target(server.url, create_key(settings))
        parts = {"Rostrum": server, "Cassandra": node}
        boards.wait_until_ready(target)
        time_calls(target, parts, options.players, options.seconds)
        write_to_the_top(target, options.hot_writes)
        time_calls(target, parts, options.players, options.seconds)
        checked = rostrum(settings, "check_index")
        report.say(f"check_index: {checked.seconds:.0f} s. {checked.output.strip()}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
