"""How far the feed on Kafka is behind a steady load of writes: python -m benchmark.feed"""

import argparse
import json
import os
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime

from benchmark import report, scenarios, wrk
from benchmark.setups import Setup
from benchmark.stack import create_key, data_folder, start_stores
from tests import servers
from tests.servers import kafka

GOAL_SECONDS = 1
_WARM_UP_SECONDS = 5
_QUIET_SECONDS = 3


def delays_under(load: wrk.Load, seconds: int, target: wrk.Target, topic: kafka.Topic) -> None:
    """Reports the time from each write's arrival to a reader's having its change."""
    delays = []
    with topic.reader() as reader, ThreadPoolExecutor() as pool:
        driving = pool.submit(wrk.drive, target, load, _WARM_UP_SECONDS + seconds)
        counted_from = time.time() + _WARM_UP_SECONDS
        while (record := reader.poll(_QUIET_SECONDS)) is not None or not driving.done():
            if record is not None and not record.error():
                at = datetime.fromisoformat(json.loads(record.value() or b"")["at"]).timestamp()
                if at >= counted_from:
                    delays.append(time.time() - at)
    written = driving.result().per_second
    centiles = statistics.quantiles(delays, n=100)
    is_met = max(delays) < GOAL_SECONDS and written >= 0.98 * load.per_second
    report.say(
        f"{written:,.0f} writes/s; {len(delays):,} changes; behind by {centiles[49]:.2f} s (p50),"
        f" {centiles[98]:.2f} s (p99), {max(delays):.2f} s (most);"
        f" load average {os.getloadavg()[0]:.1f}  "
        + report.verdict(f"under {GOAL_SECONDS} s at {load.per_second:,}/s", is_met)
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.feed", description=__doc__)
    parser.add_argument("--per-second", type=int, default=2500)
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--players", type=int, default=100_000)
    options = parser.parse_args()
    with ExitStack() as running:
        folder = running.enter_context(data_folder())
        settings = start_stores(running, folder, Setup.REDIS)
        broker = running.enter_context(kafka.kafka(folder / "kafka"))
        topic = kafka.Topic(broker, "rostrum.changes")
        topic.create(partitions=8)
        key, feed_url = create_key(settings), f"{broker.url}/{topic.name}"
        server = running.enter_context(servers.serve(settings | {"FEED_URL": feed_url}))
        load = wrk.Load(scenarios.write().ours, options.players, 32, options.per_second)
        delays_under(load, options.seconds, wrk.Target(server.url, key), topic)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
