"""Times writes to one board while a large one is deleted: python -m benchmark.deletion"""

import argparse
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from benchmark import boards, report
from benchmark.scenarios import write
from benchmark.setups import Setup
from benchmark.stack import Stack, data_folder, private_stack
from benchmark.wrk import Figures, Load, drive

WRITES_A_SECOND = 200
SAMPLE_SECONDS = 3


def is_purged(stack: Stack) -> bool:
    select = "SELECT id FROM seasons_board WHERE deleted"
    if "DATABASE_URL" in stack.settings:
        return not stack.run_sql(select)
    file = Path(stack.settings["ROSTRUM_DATA_DIR"], "rostrum.sqlite3")
    with closing(sqlite3.connect(file)) as database:
        return not database.execute(select).fetchall()


def time_deletion(stack: Stack, players: int) -> None:
    load = Load(write(fields=',"board":"other"').ours, players, 8, WRITES_A_SECOND, inspect=True)
    with boards.client_for(stack.target) as client:
        client.put("/v1/boards/other", json={})
        alone = Figures.median([drive(stack.target, load, SAMPLE_SECONDS) for _ in range(5)])
        started = time.perf_counter()
        client.delete("/v1/boards/main?confirm=main")
    answered = time.perf_counter() - started
    samples = [drive(stack.target, load, SAMPLE_SECONDS)]
    while not is_purged(stack):
        samples.append(drive(stack.target, load, SAMPLE_SECONDS))
    beside = Figures.median(samples)
    report.say(
        f"Gone in {answered:.2f} s, and its data in {time.perf_counter() - started:.0f} s."
        f" Writes a second to another board: {alone.per_second:.0f} before and"
        f" {beside.per_second:.0f} meanwhile. Their p99: {alone.p99_ms:.1f} ms before and"
        f" {beside.p99_ms:.1f} meanwhile;"
        f" {max(each.p99_ms for each in samples):.1f} in the worst {SAMPLE_SECONDS} seconds"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.deletion", description=__doc__)
    parser.add_argument("--players", type=int, default=1_000_000)
    parser.add_argument("--setup", type=Setup, choices=list(Setup), default=Setup.REDIS)
    options = parser.parse_args()
    with data_folder() as folder, private_stack(folder, options.players, options.setup) as stack:
        time_deletion(stack, options.players)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
