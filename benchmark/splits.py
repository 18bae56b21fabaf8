"""Times each call with the board split in several ways."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

from benchmark import boards, report
from benchmark.measure import DRAIN_SECONDS
from benchmark.scenarios import write
from benchmark.wrk import Load, Target, drive
from tests.servers.commands import rostrum

SIZES = (4, 16)
SCENARIO_NAMES = ["top", "page", "rank", "around", "friends", "write", "batch"]
_WHOLE = ("--partitions=1", "--score-ranges=")


def each_split(settings: dict[str, str]) -> Iterator[str]:
    """Changes the live board to each split in turn, and leaves it whole again."""
    for size in SIZES:
        yield _change(settings, f"{size} partitions by hash", f"--partitions={size}", _WHOLE[1])
    for size in SIZES:
        boundaries = rostrum(settings, "suggest_ranges", f"--ranges={size}").output
        title = f"{boundaries.count(',') + 2} score ranges"
        yield _change(settings, title, _WHOLE[0], f"--score-ranges={boundaries}")
    yield _change(settings, "1 partition", *_WHOLE)


def _change(settings: dict[str, str], title: str, *flags: str) -> str:
    rostrum(settings, "change_board", "main", *flags)
    # The server would build it too, but the command's end says when that is done.
    rostrum(settings, "rebuild_index", "--board=main")
    return title


def report_miscount(target: Target, players: int, seconds: int) -> None:
    """No player joins, so `total` is off by those between two ranges, and no rank by more."""
    totals = boards.totals_of(target, "main")
    true_total = next(totals)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(drive, target, Load(write().ours, players, 32), seconds)
        errors = sorted(
            abs(total - true_total) for total in takewhile(lambda _: not writing.done(), totals)
        )
    rate = writing.result().per_second
    time.sleep(DRAIN_SECONDS)
    exact = errors.count(0) / len(errors)
    report.say(
        f"{len(errors):,} reads beside {rate:,.0f} writes a second: {exact:.0%} counted exactly,"
        f" the worst was off by {errors[-1]}; afterwards by {next(totals) - true_total}"
    )
