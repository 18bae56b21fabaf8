"""Prints each figure as soon as it is known."""

from benchmark.measure import Outcome
from benchmark.wrk import Figures
from tests.servers.commands import Finished

MEMORY_GOAL_BYTES = 220
ROW = "{:<16}{:>9}{:>9}{:>9}{:>11}{:>9}{:>9}{:>8}  {}"


def say(line: str = "") -> None:
    print(line.rstrip(), flush=True)


def command(name: str, finished: Finished, rows: int, goal_per_second: int) -> None:
    per_second = rows / finished.seconds
    say(
        f"{name:<16}{finished.seconds:>7.1f} s{per_second:>11,.0f} rows/s"
        f"{finished.peak_bytes / 2**20:>7,.0f} MiB at peak  "
        + verdict(f"{goal_per_second:,} rows/s", per_second >= goal_per_second)
    )


def start_up(serving_seconds: float, ready_seconds: float) -> None:
    say(f"{'start-up':<16}{serving_seconds:>7.1f} s; ranks ready after {ready_seconds:.1f} s")


def server_memory(when: str, resident_bytes: int) -> None:
    say(f"{'server memory':<16}{resident_bytes / 1e6:>7,.0f} MB {when}, over all its processes")


def memory(bytes_per_player: float) -> None:
    goal = verdict(f"at most {MEMORY_GOAL_BYTES}", bytes_per_player <= MEMORY_GOAL_BYTES)
    say(f"{'memory':<16}{bytes_per_player:>7.0f} bytes a player in Redis  {goal}")


def heading() -> None:
    columns = ["per s", "p50 ms", "p99 ms", "peer per s", "p50 ms", "p99 ms", "ratio", "goal"]
    say("\n" + ROW.format("scenario", *columns))


def outcome(result: Outcome) -> None:
    ratio = f"{result.ratio:.2f}×" if result.ratio else ""
    say(ROW.format(result.scenario.name, *_cells(result, 0), ratio, _goal(result)))
    if result.scenario.alongside:
        say(ROW.format("  alongside", *_cells(result, 1), "", ""))


def failure(name: str, reason: Exception) -> None:
    say(f"{name:<16}FAILED: {reason}")


def _cells(result: Outcome, call: int) -> list[str]:
    peer = _figures(result.peer[call]) if call < len(result.peer) else ["", "", ""]
    return _figures(result.ours[call]) + peer


def _figures(figures: Figures) -> list[str]:
    return [f"{figures.per_second:,.0f}", f"{figures.p50_ms:.2f}", f"{figures.p99_ms:.2f}"]


def _goal(result: Outcome) -> str:
    scenario = result.scenario
    if scenario.goal_p99_ms:
        rate = f"{scenario.per_second:,}/s with " if scenario.per_second else ""
        return verdict(f"{rate}p99 under {scenario.goal_p99_ms:g} ms", result.goal_met)
    return verdict(f"{result.goal_ratio:g}×", result.goal_met) if result.goal_ratio else ""


def verdict(goal: str, met: bool | None) -> str:
    return f"{goal}: " + {True: "met", False: "MISSED", None: "needs --peer"}[met]
