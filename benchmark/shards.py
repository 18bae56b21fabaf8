"""What a score costs each database shard, at 1, 2 and 4 shards: python -m benchmark.shards"""

import argparse
import signal
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from benchmark import boards, players, report
from benchmark.measure import WARM_UP_SECONDS, run_together
from benchmark.scenarios import EVENT_ID, repeated, write
from benchmark.stack import create_key, data_folder, run_sql
from benchmark.wrk import Load, Request, Target
from tests import servers
from tests.servers import Server, processes, spider
from tests.servers.commands import rostrum

SCORES_IN_A_BATCH = 100
ROW = "  {:<14}{:>9}{:>11}{:>13}"
_OPTIONS = ("--innodb-buffer-pool-size=1G", "--innodb-log-file-size=512M")


class Use(NamedTuple):
    """What a server has used so far."""

    cpu_microseconds: float
    # Written to its redo log.
    log_bytes: int


def ask(server: Server, statement: str) -> tuple[tuple[Any, ...], ...]:
    """No rows from a server that is not a shard."""
    is_shard = server.url.startswith("mysql")
    return run_sql({"DATABASE_URL": server.url}, statement) if is_shard else ()


def use_of(server: Server) -> Use:
    logged = ask(server, "SHOW GLOBAL STATUS LIKE 'Innodb_lsn_current'")
    return Use(processes.cpu_seconds(server.pid) * 1e6, sum(int(row[1]) for row in logged))


def events_on(server: Server) -> int:
    ledgers = ask(
        server,
        "SELECT table_schema FROM information_schema.tables"
        " WHERE table_name = 'rankings_event' AND engine = 'InnoDB'",
    )
    return sum(ask(server, f"SELECT COUNT(*) FROM {n}.rankings_event")[0][0] for (n,) in ledgers)


def time_load(target: Target, load: Load, seconds: int, parts: Mapping[str, Server]) -> None:
    """Divides by the events stored, which include those that were in flight when wrk stopped."""
    run_together(target, [load], WARM_UP_SECONDS)
    earlier = {name: events_on(part) for name, part in parts.items()}
    before = {name: use_of(part) for name, part in parts.items()}
    run_together(target, [load], seconds)
    after = {name: use_of(part) for name, part in parts.items()}
    added = {name: events_on(part) - earlier[name] for name, part in parts.items()}
    scores = sum(added.values())
    report.say(f"  {scores / seconds:,.0f} scores a second")
    for name in parts:
        used = [(b - a) / scores for a, b in zip(before[name], after[name], strict=True)]
        amounts = (*used, 100 * added[name] / scores)
        report.say(ROW.format(name, *(f"{each:.0f}" if each else "" for each in amounts)))


def measure(
    settings: dict[str, str], stores: Mapping[str, Server], options: argparse.Namespace
) -> None:
    one = write(owner=None, fields=EVENT_ID).ours
    batch = Request("/v1/batches", f'{{"scores":[{repeated(one.body, SCORES_IN_A_BATCH)}]}}')
    loads = {
        "Single writes": Load(one, options.players, 128, inspect=True),
        f"Batches of {SCORES_IN_A_BATCH}": Load(batch, options.players, 16),
    }
    key = create_key(settings)
    with servers.serve(settings) as server:
        target = Target(server.url, key)
        boards.wait_until_ready(target)
        for title, load in loads.items():
            report.say(f" {title}")
            time_load(target, load, options.seconds, {**stores, "web server": server})


def run(folder: Path, options: argparse.Namespace) -> None:
    with ExitStack() as running:
        cluster = running.enter_context(spider.cluster(folder, max(options.shards), 1, _OPTIONS))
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

        report.say(ROW.format("For a score", "CPU µs", "log bytes", "% of events"))
        report.say("Not sharded")
        measure(settings, {"MariaDB": cluster.shards[0], "Redis": redis}, options)
        settings["DATABASE_URL"] = cluster.node_url()
        for count in sorted(options.shards):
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
    parser.add_argument("--shards", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--seconds", type=int, default=10, help="the length of each run")
    options = parser.parse_args()
    with data_folder() as folder:
        run(folder, options)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
