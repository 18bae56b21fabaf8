"""Whether memory and Redis's backlog stay flat under steady writes: python -m benchmark.soak"""

import argparse
import signal
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor, wait

from redis import Redis

from benchmark import report
from benchmark.scenarios import EVENT_ID, repeated, write
from benchmark.stack import Stack, data_folder, private_stack
from benchmark.wrk import Load, Request, drive

SAMPLES = 24
MOST_GROWTH = 1.05
# A few seconds' worth of commits.
MOST_ACKS = 5000


def sample(stack: Stack) -> tuple[int, int]:
    """The server's memory over all its processes, and the writes that Redis has yet to pass."""
    memory = stack.resident_bytes()
    with Redis.from_url(stack.settings["REDIS_URL"]) as redis:
        return memory, sum(redis.zcard(key) for key in redis.scan_iter("*:acks", 10_000))


def soak(stack: Stack, load: Load, seconds: int, scores_each: int) -> bool:
    samples = []
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(drive, stack.target, load, seconds)
        while not wait([writing], seconds / SAMPLES).done:
            samples.append(sample(stack))
            report.say(f"{samples[-1][0] / 2**20:8.1f} MiB{samples[-1][1]:8,} writes to pass")
    rate = writing.result().per_second * scores_each
    # The first quarter is for caches and pools to fill.
    quarter = len(samples) // 4
    early = statistics.median(memory for memory, _ in samples[quarter : 2 * quarter])
    late = statistics.median(memory for memory, _ in samples[-quarter:])
    most_rows = max(rows for _, rows in samples)
    report.say(
        f"{rate * seconds:,.0f} scores at {rate:,.0f} a second;"
        f" memory {early / 2**20:.1f} MiB, then {late / 2**20:.1f}; at most {most_rows:,} writes"
    )
    return late <= early * MOST_GROWTH and most_rows <= MOST_ACKS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.soak", description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--per-second", type=int, default=2500, help="0: as fast as it can")
    parser.add_argument("--players", type=int, default=100_000)
    parser.add_argument("--scores-each", type=int, default=1, help="over 1: in batches of so many")
    options = parser.parse_args()
    request = write(owner=None, fields=EVENT_ID).ours
    if options.scores_each > 1:
        scores = repeated(request.body, options.scores_each)
        request = Request("/v1/batches", f'{{"scores":[{scores}]}}')
    load = Load(request, options.players, 128, options.per_second)
    with (
        data_folder() as folder,
        private_stack(folder, options.players) as stack,
    ):
        flat = soak(stack, load, 60 * options.minutes, options.scores_each)
        stack.check()
    if not flat:
        sys.exit("Memory or the backlog grew.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
