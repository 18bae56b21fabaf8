"""What boards that nobody uses cost a server: python -m benchmark.idle"""

import argparse
import os
import signal
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

from redis import Redis

from benchmark import boards, report
from benchmark.setups import Setup
from benchmark.stack import create_key, data_folder, is_seeded, start_stores
from benchmark.wrk import Target
from tests import servers
from tests.servers import processes
from tests.servers.commands import rostrum

GOAL_SHARE = 0.02
WARM_UP_SECONDS = 5
ROW = "{:<20}{:>9}{:>9}{:>10}{:>7}{:>12}{:>8}{:>12}  {}"

_SEED = """
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from seasons.models import Board

for first in range(0, {count}, 500):
    slugs = [f"idle-{{number}}" for number in range(first, min(first + 500, {count}))]
    Board.objects.bulk_create([Board(slug=slug) for slug in slugs], ignore_conflicts=True)
    submit_scores([Submission([Score(slug, 1, slug) for slug in slugs])])
"""
# Once a day a job keeps every board's ranks, for the charts. It is timed apart from the idling.
_DAILY_JOBS = "from rankings.jobs.schedule import run_what_is_due; run_what_is_due()"


def measure(folder: Path, setup: Setup, board_count: int, seconds: int) -> None:
    with ExitStack() as running:
        settings = start_stores(running, folder, setup)
        description = f"{board_count} boards of one player in {time.strftime('%Y-%m')}"
        if not is_seeded(folder, description):
            rostrum(settings, "shell", "--command", _SEED.format(count=board_count))
            (folder / "seeded").write_text(description)
        jobs = rostrum(settings, "shell", "--command", _DAILY_JOBS)
        if setup is Setup.REDIS:
            running.callback(Redis.from_url(settings["REDIS_URL"]).save)
        key, started = create_key(settings), time.perf_counter()
        server = running.enter_context(servers.serve(settings))
        serving, target = time.perf_counter(), Target(server.url, key)
        ready = boards.wait_until_ready(target)
        time.sleep(WARM_UP_SECONDS)
        # This process's children are the server, and its MariaDB and Redis.
        stores = [pid for pid in processes.children(os.getpid()) if pid != server.pid]
        own, in_stores = _shares_of_a_core(seconds, [server.pid], stores)
        with boards.client_for(target) as client:
            readyz = statistics.median(
                client.get("/readyz").elapsed.total_seconds() for _ in range(9)
            )
        cells = [
            f"{serving - started:.1f} s",
            f"{ready - started:.1f} s",
            f"{readyz * 1000:.1f} ms",
            f"{processes.resident_bytes_with_children(server.pid) / 1e6:.0f}",
            f"{own:.2%}",
            f"{in_stores:.2%}",
            f"{jobs.seconds:.0f} s",
            report.verdict(f"under {GOAL_SHARE:.0%} in all", own + in_stores < GOAL_SHARE),
        ]
        report.say(ROW.format(setup.label, *cells))


def _shares_of_a_core(seconds: int, *groups: list[int]) -> list[float]:
    """What each group of processes uses over the next seconds."""
    before = [sum(map(processes.cpu_seconds, group)) for group in groups]
    time.sleep(seconds)
    after = [sum(map(processes.cpu_seconds, group)) for group in groups]
    return [(end - start) / seconds for start, end in zip(before, after, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.idle", description=__doc__)
    parser.add_argument("--boards", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=20, help="how long to watch each set-up")
    parser.add_argument("--setup", type=Setup, choices=Setup, help="default: each in turn")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the data here, or reuse it")
    options = parser.parse_args()
    report.say(f"{options.boards:,} idle boards; CPU is a share of one core\n")
    headings = "serving", "ready", "/readyz", "MB", "CPU: serve", "stores", "daily jobs", "goal"
    report.say(ROW.format("", *headings))
    for setup in [options.setup] if options.setup else Setup:
        with data_folder(options.keep and options.keep / setup) as folder:
            measure(folder, setup, options.boards, options.seconds)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
