"""What a write by token costs, against one by key: python -m benchmark.tokens"""

import argparse
import os
import signal
import statistics
from contextlib import ExitStack
from pathlib import Path

from benchmark import boards, report
from benchmark.players import user_id
from benchmark.setups import Setup
from benchmark.stack import create_key, data_folder, start_stores
from benchmark.wrk import Load, Request, Target, drive
from tests import servers
from tests.servers import processes

GOAL_RATIO = 1.2
# They take turns, and are more than a server remembers, so every write has its signature checked.
PLAYERS = 10_000
ROW = "{:<20}{:>12}{:>10}{:>10}{:>8}{:>12}{:>12}{:>8}  {}"

_BOARD = {"period": "none", "writers": "players", "min_points": 0, "max_points": 100}
_BY_KEY = Request("/v1/scores", '{"board":"arcade","user_id":"<player>","points":<points>}')
_BY_TOKEN = Request("/v1/scores", '{"board":"arcade","points":<points>}')


def measure(folder: Path, setup: Setup, seconds: int, runs: int) -> None:
    with ExitStack() as running:
        settings = start_stores(running, folder, setup)
        key = create_key(settings)
        by_key = Target(running.enter_context(servers.serve(settings)).url, key)
        boards.wait_until_ready(by_key)
        (folder / "tokens").write_text("\n".join(_add_players(by_key)))
        by_token = Target(by_key.url, f"@{folder / 'tokens'}")
        for connections in (32, 1):
            sides = [
                (target, Load(request, PLAYERS, connections, inspect=True))
                for target, request in ((by_key, _BY_KEY), (by_token, _BY_TOKEN))
            ]
            # In turn, so that a busy spell falls on both sides. The first round is a warm-up.
            rounds = [[_cost(*side, seconds) for side in sides] for _ in range(runs + 1)][1:]
            _report(setup, connections, rounds)


def _add_players(target: Target) -> list[str]:
    """Gives each a score, and returns their tokens."""
    ids = [user_id(number) for number in range(PLAYERS)]
    with boards.client_for(target) as client:
        client.put("/v1/boards/arcade", json=_BOARD)
        for first in range(0, PLAYERS, boards.LARGEST_BATCH):
            batch = ids[first : first + boards.LARGEST_BATCH]
            scores = [{"board": "arcade", "user_id": each, "points": 1} for each in batch]
            client.post("/v1/batches", json={"scores": scores})
        return [client.post(f"/v1/players/{each}/tokens").json()["token"] for each in ids]


def _cost(target: Target, load: Load, seconds: int) -> tuple[float, float]:
    """Writes a second, and the microseconds of CPU that each takes in the server and its stores."""
    running = processes.children(os.getpid())
    before = sum(map(processes.cpu_seconds, running))
    per_second = drive(target, load, seconds).per_second
    used = sum(map(processes.cpu_seconds, running)) - before
    return per_second, used / (per_second * seconds) * 1e6


def _report(setup: Setup, connections: int, rounds: list[list[tuple[float, float]]]) -> None:
    (key_rate, key_cpu), (token_rate, token_cpu) = (
        map(statistics.median, zip(*side, strict=True)) for side in zip(*rounds, strict=True)
    )
    time_ratio = statistics.median(key[0] / token[0] for key, token in rounds)
    cpu_ratio = statistics.median(token[1] / key[1] for key, token in rounds)
    cells = [
        *(f"{key_rate:,.0f}", f"{token_rate:,.0f}", f"{time_ratio:.2f}×"),
        *(f"{key_cpu:.0f}", f"{token_cpu:.0f}", f"{cpu_ratio:.2f}×"),
        report.verdict(f"at most {GOAL_RATIO}×", max(time_ratio, cpu_ratio) <= GOAL_RATIO),
    ]
    report.say(ROW.format(setup.label, connections, *cells))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.tokens", description=__doc__)
    parser.add_argument("--seconds", type=int, default=2, help="the length of each run")
    parser.add_argument("--runs", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--setup", type=Setup, choices=Setup, help="default: each in turn")
    options = parser.parse_args()
    headings = "connections", "key/s", "token/s", "time", "key µs", "token µs", "CPU", "goal"
    report.say(ROW.format("", *headings))
    for setup in [options.setup] if options.setup else Setup:
        with data_folder() as folder:
            measure(folder, setup, options.seconds, options.runs)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
