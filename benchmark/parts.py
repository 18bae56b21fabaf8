"""Each worker's CPU for a rebuild, a check and an archive: python -m benchmark.parts"""

import argparse
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from benchmark import players, report
from benchmark.errors import BenchmarkFailed
from benchmark.setups import Setup
from benchmark.stack import BULK_GOAL, MANUAL_SEASON, data_folder, run_sql, start_stores
from tests.servers import processes, wait_until
from tests.servers.commands import rostrum
from tests.servers.rabbitmq import background

ROW = "{:<10}{:>8}{:>9}{:>9}{:>9}{:>11}  {}"


@dataclass(frozen=True)
class Site:
    settings: dict[str, str]
    # MariaDB's and Redis's.
    store_pids: Sequence[int]

    def wait_for(self, select: str) -> None:
        wait_until(lambda: run_sql(self.settings, select)[0][0], select, seconds=3600)

    def run_job(self, name: str) -> None:
        ask = f"from rankings.consistency.tasks import {name}; {name}.ask()"
        rostrum(self.settings, "shell", "-c", ask)
        self.wait_until_idle()

    def rank_again(self) -> None:
        """Returns once the new table is published, before the old one is deleted."""
        run_sql(self.settings, "UPDATE seasons_season SET edits = edits + 1 WHERE slug = 'first'")
        self.wait_for("SELECT edits = ranked_edits FROM seasons_season WHERE slug = 'first'")

    def wait_until_idle(self) -> None:
        self.wait_for("SELECT COUNT(*) = 0 FROM jobs_run WHERE finished_at IS NULL")
        if failed := run_sql(self.settings, "SELECT outcome FROM jobs_run WHERE failed"):
            raise BenchmarkFailed(failed[0][0])

    def workers(self, counts: Sequence[int]) -> Iterator[list[int]]:
        """The process ids of ever more Celery workers."""
        broker = self.settings["REDIS_URL"].removesuffix("/0") + "/1"
        env = self.settings | {"CELERY_BROKER_URL": broker, "ROSTRUM_NIGHTLY_CHECK": "off"}
        with ExitStack() as running:
            pids: list[int] = []
            for count in sorted(counts):
                while len(pids) < count:
                    worker = background(env, "worker", until_it_says="takes jobs")
                    pids.append(running.enter_context(worker).pid)
                yield pids

    def measure(self, name: str, workers: Sequence[int], work: Callable[[], None]) -> None:
        pids = [*workers, *self.store_pids]
        before = [processes.cpu_seconds(pid) for pid in pids]
        work()
        used = [processes.cpu_seconds(pid) - start for pid, start in zip(pids, before, strict=True)]
        own, stores = sorted(used[: len(workers)], reverse=True), sum(used[len(workers) :])
        seconds = (f"{each:.1f}" for each in (own[0], sum(own), stores, os.getloadavg()[0]))
        report.say(ROW.format(name, len(own), *seconds, " ".join(f"{each:.1f}" for each in own)))
        self.wait_until_idle()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.parts", description=__doc__)
    parser.add_argument("--players", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    options = parser.parse_args()
    with data_folder() as folder, ExitStack() as running:
        settings = start_stores(running, folder, Setup.REDIS)
        site = Site(settings, processes.children(os.getpid()))
        for command in MANUAL_SEASON:
            rostrum(settings, *command.split())
        players.write_csv(folder / "players.csv", options.players)
        rostrum(settings, "import_scores", str(folder / "players.csv"))

        report.say("Seconds of CPU:")
        report.say(ROW.format("", "workers", "busiest", "all", "stores", "load avg.", "each"))
        for workers in site.workers(options.workers):
            site.measure("rebuild", workers, partial(site.run_job, "rebuild_index"))
            site.measure("check", workers, partial(site.run_job, "check_index"))

        rostrum(settings, "season", "close", "main", "first")
        rostrum(settings, "change_board", "main", "--grace=0")
        first = rostrum(settings, "archive_seasons", f"--processes={max(options.workers)}")
        for workers in site.workers(options.workers):
            site.measure("archive", workers, site.rank_again)
        report.command("archive_seasons", first, options.players, BULK_GOAL)
        report.say(rostrum(settings, "check_index", f"--processes={max(options.workers)}").output)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
