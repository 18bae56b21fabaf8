"""One large board from its import to its archive: python -m benchmark.capacity"""

import argparse
import signal
from pathlib import Path

from benchmark import report
from benchmark.history import time_admin, time_archive
from benchmark.measure import Plan, measure
from benchmark.scenarios import SCENARIOS
from benchmark.setups import Setup
from benchmark.stack import MANUAL_SEASON, Stack, data_folder, private_stack

READS = ("top", "page", "rank", "around", "friends")
PAGES = ("site-board", "site-player", "site-distribution", "site-search", "site-search-common")
WRITES = ("write", "batch")


def report_sizes(stack: Stack, players: int) -> None:
    """From the files, since InnoDB's statistics are estimates. Small tables are left out."""
    for name, size in stack.run_sql(
        "SELECT name, file_size FROM information_schema.innodb_sys_tablespaces"
        f" WHERE name LIKE 'rostrum/%' AND file_size > {players * 20} ORDER BY name"
    ):
        report.say(f"{name:<40}{size / 1e9:>7.2f} GB{size / players:>6.0f} bytes a player")


def time_calls(stack: Stack, names: tuple[str, ...], plan: Plan) -> None:
    for scenario in SCENARIOS:
        if scenario.name in names:
            report.outcome(measure(scenario, plan, stack.target, None))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.capacity", description=__doc__)
    parser.add_argument("--players", type=int, default=25_000_000)
    parser.add_argument("--pool", default="13G", help="MariaDB's buffer pool")
    parser.add_argument("--held", type=int, default=60, help="seconds of steady writes and reads")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the data here")
    options = parser.parse_args()
    players, pool = options.players, f"--innodb-buffer-pool-size={options.pool}"
    with (
        data_folder(options.keep) as folder,
        private_stack(
            folder, players, first_commands=MANUAL_SEASON, mariadb_options=[pool]
        ) as stack,
    ):
        report_sizes(stack, players)
        stack.check("--processes=2")
        report.heading()
        time_calls(stack, READS + PAGES + WRITES, Plan(players, 2, 3, Setup.REDIS))
        time_calls(stack, ("mixed",), Plan(players, options.held, 1, Setup.REDIS))
        time_admin(stack)
        time_archive(stack, players)
        report_sizes(stack, players)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
