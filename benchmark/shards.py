"""What a score costs each database shard, at 1, 2 and 4 shards: python -m benchmark.shards"""

import argparse
import signal
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmark import boards, players, report
from benchmark.scenarios import EVENT_ID, repeated, write
from benchmark.stack import create_key, data_folder, run_sql
from benchmark.wrk import Load, Request, Target, drive
from tests import servers
from tests.servers import Server, processes, spider
from tests.servers.commands import rostrum

SHARD_COUNTS = (1, 2, 4)
SCORES_IN_A_BATCH = 100
ROW = "  {:<14}{:>9}{:>11}{:>13}"
_OPTIONS = ("--innodb-buffer-pool-size=1G", "--innodb-log-file-size=512M")


class Use(NamedTuple):
    """What a server has used so far, or for each score."""

    cpu_microseconds: float
    # Written to its redo log.
    log_bytes: float
    # Taken by its part of the ledger, with the indexes.
    ledger_bytes: float


def use_of(server: Server) -> Use:
    cpu = processes.cpu_seconds(server.pid) * 1e6
    if not server.url.startswith("mysql"):
        return Use(cpu, 0, 0)
    own = {"DATABASE_URL": server.url}
    ((_, logged),) = run_sql(own, "SHOW GLOBAL STATUS LIKE 'Innodb_lsn_current'")
    ledgers = (
        "FROM information_schema.tables WHERE table_name = 'rankings_event' AND engine = 'InnoDB'"
    )
    for (database,) in run_sql(own, f"SELECT table_schema {ledgers}"):
        run_sql(own, f"ANALYZE TABLE {database}.rankings_event")
    ((size,),) = run_sql(own, f"SELECT COALESCE(SUM(data_length + index_length), 0) {ledgers}")
    return Use(cpu, int(logged), int(size))


def measure(
    settings: dict[str, str], stores: Mapping[str, Server], options: argparse.Namespace
) -> None:
    one = write(owner=None, fields=EVENT_ID).ours
    batch = Request("/v1/batches", f'{{"scores":[{repeated(one.body, SCORES_IN_A_BATCH)}]}}')
    loads = {
        "single writes": (Load(one, options.players, 128, inspect=True), 1),
        f"batches of {SCORES_IN_A_BATCH}": (Load(batch, options.players, 16), SCORES_IN_A_BATCH),
    }
    key = create_key(settings)
    with servers.serve(settings) as server:
        target, parts = Target(server.url, key), {**stores, "web server": server}
        boards.wait_until_ready(target)
        for title, (load, scores_each) in loads.items():
            drive(target, load, 1)
            before = [use_of(part) for part in parts.values()]
            rate = drive(target, load, options.seconds).per_second * scores_each
            after = [use_of(part) for part in parts.values()]
            report.say(f" {title}: {rate:,.0f} scores a second")
            for name, *pair in zip(parts, before, after, strict=True):
                each = [(b - a) / (rate * options.seconds) for a, b in zip(*pair, strict=True)]
                report.say(
                    ROW.format(name, *(f"{amount:.0f}" if amount else "" for amount in each))
                )


def run(folder: Path, options: argparse.Namespace) -> None:
    with ExitStack() as running:
        cluster = running.enter_context(spider.cluster(folder, max(SHARD_COUNTS), 1, _OPTIONS))
        redis = running.enter_context(servers.redis(folder / "redis"))
        urls = cluster.shard_urls()
        settings = {
            "ROSTRUM_DATA_DIR": str(folder),
            "DATABASE_URL": urls[0],
            "REDIS_URL": redis.url,
        }
        rostrum(settings, "migrate")
        players.write_csv(folder / "players.csv", options.players)
        rostrum(settings, "import_scores", str(folder / "players.csv"))

        report.say(ROW.format("For a score", "CPU µs", "log bytes", "ledger bytes"))
        report.say("Not sharded")
        measure(settings, {"MariaDB": cluster.shards[0], "Redis": redis}, options)
        settings["DATABASE_URL"] = cluster.node_url()
        for count in SHARD_COUNTS:
            moved = rostrum(settings, "shard", *urls[:count])
            report.say(f"\n{moved.output} That took {moved.seconds:.0f} s.")
            shards = {f"shard {n}": shard for n, shard in enumerate(cluster.shards[:count], 1)}
            measure(settings, shards | {"Spider node": cluster.nodes[0], "Redis": redis}, options)
        for command in ("rebuild_index", "check_index"):
            finished = rostrum(settings, command)
            report.say(f"{command}: {options.players / finished.seconds:,.0f} players a second")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.shards", description=__doc__)
    parser.add_argument("--players", type=int, default=200_000)
    parser.add_argument("--seconds", type=int, default=10, help="the length of each run")
    options = parser.parse_args()
    with data_folder() as folder:
        run(folder, options)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
