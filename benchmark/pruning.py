"""Measures the disk that a steady load adds under pruning: python -m benchmark.pruning

The clock is moved on a day after each day's scores, so this runs Rostrum in its own process.
"""

import argparse
import os
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from uuid import UUID

import django
import time_machine

from benchmark import report
from benchmark.errors import BenchmarkFailed
from benchmark.setups import Setup
from benchmark.stack import data_folder, start_stores
from tests.servers import processes

SCORES_IN_A_BATCH = 500
# By then the ledger and the journal have their full size.
WARM_UP_DAYS = 6
BATCHES_COMPARED = 10


def file_bytes() -> Counter[str]:
    """The size of each of the database's files, so that space which is not used again counts."""
    from rankings.core import sql

    select = (
        "SELECT name, file_size FROM information_schema.innodb_sys_tablespaces"
        " WHERE INSTR(name, DATABASE()) = 1"
        if sql.MYSQL
        else "SELECT 'all', page_count * page_size FROM pragma_page_count, pragma_page_size"
    )
    return Counter(dict(sql.fetch(select)))


def send_batch(board: str, players: int, chance: random.Random) -> float:
    """Each score has a UUID as its event id. Returns the seconds taken."""
    from rankings.scoring.scores import Score, Submission
    from rankings.scoring.submit import submit_scores

    scores = [
        Score(
            user_id=f"player-{chance.randrange(players)}",
            points=chance.randrange(100),
            board=board,
            event_id=str(UUID(int=chance.getrandbits(128))),
        )
        for _ in range(SCORES_IN_A_BATCH)
    ]
    started = time.perf_counter()
    (outcome,) = submit_scores([Submission(scores, key_id=1)], ranked=False)
    if isinstance(outcome, Exception) or any(receipt.duplicate for receipt in outcome):
        raise BenchmarkFailed(f"A new score did not count: {outcome}")
    return time.perf_counter() - started


def measure(players: int, days: int, scores_a_day: int, keep_events: int | None) -> None:
    from rankings.boards.board_actions import save_board
    from rankings.consistency.check import Check
    from rankings.index import reconciler, retention
    from rankings.pruning import sweep
    from seasons.options import BoardOptions

    # A new season would add standings, which are no part of the ledger.
    save_board("main", BoardOptions(period="none", keep_events=keep_events), "benchmark")
    save_board("plain", BoardOptions(period="none"), "benchmark")
    chance, batches = random.Random(0), scores_a_day // SCORES_IN_A_BATCH
    sizes, pruned, seconds, cpu_seconds = [], 0, 0.0, 0.0
    with time_machine.travel(datetime.now(UTC)) as clock:
        for _ in range(WARM_UP_DAYS + days):
            for _ in range(batches):
                send_batch("main", players, chance)
            reconciler.catch_up_if_possible()
            clock.shift(timedelta(days=1))
            list(retention.prune())
            started, cpu_before = time.perf_counter(), processes.cpu_seconds(os.getpid())
            pruned += sweep.prune()
            seconds += time.perf_counter() - started
            cpu_seconds += processes.cpu_seconds(os.getpid()) - cpu_before
            sizes.append(file_bytes())
        writes = [
            (send_batch("main", players, chance), send_batch("plain", players, chance))
            for _ in range(BATCHES_COMPARED)
        ]
        if examples := Check().run().examples:
            raise BenchmarkFailed(str(examples[0]))
    events = days * batches * SCORES_IN_A_BATCH
    growth = sizes[-1] - sizes[WARM_UP_DAYS - 1]
    main, plain = map(sum, zip(*writes, strict=True))
    report.say(f"{events:,} events added {growth.total() / events:.1f} bytes each:")
    for name, size in growth.most_common():
        report.say(f"  {name}: {size / events:.1f}")
    if pruned:
        report.say(
            f"Pruned {pruned / seconds:,.0f} a second, with {1e6 * cpu_seconds / pruned:.0f} µs"
            f" of CPU for each, the stores' included. A write then takes {main / plain:.2f} times"
            " as long as on a new board that keeps all."
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.pruning", description=__doc__)
    parser.add_argument("--players", type=int, default=2000)
    parser.add_argument("--days", type=int, default=60)
    parser.add_argument("--scores-a-day", type=int, default=10_000)
    parser.add_argument("--keep-events", type=int, default=1, help="0 keeps all, to compare with")
    parser.add_argument("--setup", type=Setup, choices=list(Setup), default=Setup.REDIS)
    options = parser.parse_args()
    with data_folder() as folder, ExitStack() as running:
        os.environ.update(start_stores(running, folder, options.setup))
        os.environ["DJANGO_SETTINGS_MODULE"] = "leaderboard_site.settings"
        django.setup()
        measure(options.players, options.days, options.scores_a_day, options.keep_events or None)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
