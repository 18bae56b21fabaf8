"""The Lambda handlers under AWS's runtime client: python -m benchmark.aws_lambda"""

import argparse
import os
import signal
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack

from redis import Redis

from benchmark import players, report
from benchmark.setups import Setup
from benchmark.stack import create_key, data_folder, start_stores
from tests.servers import gateway
from tests.servers.commands import rostrum
from tests.servers.lambda_runtime import instance_of

COLD_START_GOAL_SECONDS = 2
COLD_STARTS, WARM_CALLS = 7, 200
RANK = f"/v1/scores/{players.user_id(0)}"


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def time_cold_starts(settings: dict[str, str]) -> None:
    """From starting the process to its first answer."""
    for path in (RANK, "/leaderboards/main", "/admin/login/"):
        times = []
        for _ in range(COLD_STARTS):
            started = time.perf_counter()
            with instance_of("web", settings) as web:
                gateway.client(web).get(path).raise_for_status()
                times.append(time.perf_counter() - started)
        is_met = max(times) < COLD_START_GOAL_SECONDS
        report.say(
            f"Cold start to {path}: {statistics.median(times):.2f} s, at worst {max(times):.2f} s"
            f"  {report.verdict(f'under {COLD_START_GOAL_SECONDS} s', is_met)}"
        )


def time_warm_calls(settings: dict[str, str]) -> None:
    with instance_of("web", settings) as web:
        client = gateway.client(web)
        client.headers["Authorization"] = f"Bearer {create_key(settings)}"
        score = {"user_id": players.user_id(0), "points": 1}
        calls = {
            "/healthz": lambda: client.get("/healthz").raise_for_status(),
            "rank": lambda: client.get(RANK).raise_for_status(),
            "write": lambda: client.post("/v1/scores", json=score).raise_for_status(),
        }
        for name, call in calls.items():
            median = statistics.median(_seconds(call) for _ in range(WARM_CALLS))
            report.say(f"Warm {name}: {median * 1000:.1f} ms")


def time_refill(settings: dict[str, str], limit: float) -> None:
    with instance_of("scheduled", settings) as scheduled, instance_of("web", settings) as web:
        scheduled.invoke({})
        Redis.from_url(settings["REDIS_URL"]).flushall()
        times = []
        while gateway.client(web).get("/readyz").json()["index"] != "ready":
            times.append(_seconds(lambda: scheduled.invoke({}, limit)))
    report.say(
        f"Refilled Redis in {len(times)} calls limited to {limit:g} s:"
        f" {sum(times):.1f} s in all, and {max(times):.2f} s for the longest"
    )
    report.say(rostrum(settings, "check_index").output)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.aws_lambda", description=__doc__)
    parser.add_argument("--players", type=int, default=1_000_000)
    parser.add_argument("--limit", type=float, default=3, help="seconds for each scheduled call")
    options = parser.parse_args()
    with data_folder() as folder, ExitStack() as running:
        settings = start_stores(running, folder, Setup.REDIS)
        settings |= {"ALLOWED_HOSTS": gateway.HOST, "SECRET_KEY": "benchmark"}
        players.write_csv(folder / "players.csv", options.players)
        rostrum(settings, "import_scores", str(folder / "players.csv"))
        time_cold_starts(settings)
        time_warm_calls(settings)
        time_refill(settings, options.limit)
        report.say(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
