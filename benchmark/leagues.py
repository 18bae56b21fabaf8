"""A league of five million, and clans with their teams: python -m benchmark.leagues"""

import argparse
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from benchmark import boards, report
from benchmark.measure import Plan, measure
from benchmark.scenarios import RANK, Call, Scenario, page, write
from benchmark.setups import Setup
from benchmark.stack import Stack, create_key, data_folder, is_seeded, start_stores
from benchmark.wrk import Figures, Load, Request, Target, drive
from tests import servers
from tests.servers import processes, wait_until
from tests.servers.commands import rostrum

SIZE = 30
# The boards that the league is compared with have at most so many.
OTHER_PLAYERS = 1_000_000
FIRST_SCORES_A_SECOND = 2500
SAMPLE_SECONDS = 5
# For the jobs that run at a start, and for the database to read its buffers back in.
WARM_UP_SECONDS = 20
# A write may cost one and a half times a plain one.
WRITE_GOAL = 0.67

_BOARDS = (
    f"create_board league --period=manual --league=bronze,silver,gold:{SIZE}:7:5"
    " --reward=champion:1 --reward=elite:10%",
    "season schedule league first --starts=2020-01-01 --ends=2100-01-01",
    "create_board plain --period=none",
    "create_board fresh --period=none",
    "create_board members --period=none --grouped",
    "create_board clans --teams-of=members",
)
_SEED = """
from itertools import islice
from benchmark.players import generate
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores

for board, count in {counts}.items():
    players = enumerate(generate(count))
    while scores := [
        Score(each.user_id, each.points, board, user_name=each.user_name,
              group=f"clan-{{number // {size} + 1}}" if board == "members" else None)
        for number, each in islice(players, 2000)
    ]:
        (receipts,) = submit_scores([Submission(scores)], ranked=False)
        assert len(receipts) == len(scores)
"""


def _write_to(board: str, group: str = "") -> Call:
    return write(owner=None, fields=f',"board":"{board}"' + (group and f',"group":"{group}"'))


def _against(
    name: str, call: Call, plain: Request, goal: float | None, *, league: bool
) -> Scenario:
    most = None if league else OTHER_PLAYERS
    return Scenario(name, call, baseline=plain, goal_ratio=goal, max_players=most)


_PAGE = Request(page("<top_page>", "").ours.path + "&board=plain")
_ANY_PAGE = Request(page("<any_page>", "").ours.path + "&board=plain")
_PLAIN_RANK = Request(RANK.ours.path + "?board=plain")
_PLAIN_WRITE = _write_to("plain").ours
_GROUP = Call(Request("/v1/scores?board=league&limit=50&group=bronze-<any_group>"))
SCENARIOS = [
    _against("group", _GROUP, _ANY_PAGE, 1, league=False),
    _against(
        "league-rank",
        Call(Request(RANK.ours.path + "?board=league")),
        _PLAIN_RANK,
        None,
        league=False,
    ),
    _against(
        "teams-page", Call(Request(_PAGE.path.replace("plain", "clans"))), _PAGE, None, league=False
    ),
    _against("league-write", _write_to("league"), _PLAIN_WRITE, WRITE_GOAL, league=False),
    _against(
        "team-write",
        _write_to("members", "clan-<own_group>"),
        _PLAIN_WRITE,
        WRITE_GOAL,
        league=False,
    ),
    _against(
        "one-team",
        _write_to("members", "clan-1"),
        _write_to("fresh").ours,
        WRITE_GOAL,
        league=False,
    ),
]
# In the season after the archive, so that nearly every score needs a tier and a seat.
SEATING = _against(
    "seat-write", _write_to("league"), _write_to("fresh").ours, WRITE_GOAL, league=True
)


def seed(settings: dict[str, str], players: int) -> None:
    for command in _BOARDS:
        rostrum(settings, *command.split())
    others = min(players, OTHER_PLAYERS)
    counts = {"league": players, "plain": others, "members": others}
    project = {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = rostrum(settings | project, "shell", "--command", _SEED.format(counts=counts, size=SIZE))
    report.say(f"Seeded {sum(counts.values()):,} scores in {done.seconds:.0f} s")


def time_idling(seconds: int) -> None:
    """This process's children are the server, and its MariaDB and Redis."""
    time.sleep(WARM_UP_SECONDS)
    pids = processes.children(os.getpid())
    before = sum(map(processes.cpu_seconds, pids))
    time.sleep(seconds)
    share = (sum(map(processes.cpu_seconds, pids)) - before) / seconds
    report.say(f"Idle, the server and its stores use {share:.1%} of a core")


def time_roll_over(stack: Stack, players: int) -> None:
    """First scores of the next season come in while the last one is archived."""
    load = Load(_write_to("league").ours, players, 128, FIRST_SCORES_A_SECOND, inspect=True)
    memory: list[int] = []
    rostrum(stack.settings, "season", "close", "league", "first")
    started, starts = time.perf_counter(), f"--starts={datetime.now(UTC).isoformat()}"
    rostrum(stack.settings, "season", "schedule", "league", "second", starts, "--ends=2100-01-01")

    def seconds_to_archive() -> float:
        with boards.client_for(stack.target) as client:

            def is_archived() -> bool:
                memory.append(stack.resident_bytes())
                time.sleep(1)
                return bool(client.get("/v1/boards/league/seasons").json()["data"][-1]["revision"])

            wait_until(is_archived, "it is archived, with its grants", seconds=3600)
        return time.perf_counter() - started

    with ThreadPoolExecutor(1) as pool:
        archiving = pool.submit(seconds_to_archive)
        runs = [drive(stack.target, load, SAMPLE_SECONDS) for _ in range(6)]
    usual = Figures.median(runs)
    is_met = usual.per_second >= 0.98 * FIRST_SCORES_A_SECOND and usual.p99_ms < 50
    report.say(
        f"\nRoll-over: {usual.per_second:,.0f} first scores a second, with a p99 of"
        f" {usual.p99_ms:.0f} ms; {runs[0].p99_ms:.0f} in the first {SAMPLE_SECONDS} s. "
        + report.verdict("under 50 ms", is_met)
    )
    seconds, peak = archiving.result(), max(memory) >> 20
    verdict = report.verdict("under 300 s", seconds < 300)
    report.say(f"Archived, with its grants, in {seconds:.0f} s and {peak} MiB at most. {verdict}")


def run(folder: Path, options: argparse.Namespace) -> None:
    players, setup = options.players, options.setup
    with ExitStack() as running:
        settings = start_stores(running, folder, setup)
        description = f"a league of {players} on {setup.database}"
        if not is_seeded(folder, description):
            seed({name: each for name, each in settings.items() if name != "REDIS_URL"}, players)
            (folder / "seeded").write_text(description)
        if options.stop_after == "seed":
            return
        if setup is Setup.REDIS:
            rostrum(settings, "rebuild_index")
        key = create_key(settings)
        server = running.enter_context(servers.serve(settings))
        stack = Stack(Target(server.url, key), settings, server.pid)
        boards.wait_until_ready(stack.target, "league", "plain", "members", "clans")
        plan = Plan(players, options.seconds, options.runs, setup)
        time_idling(4 * options.seconds)
        report.heading()
        for scenario in SCENARIOS:
            report.outcome(measure(scenario, plan, stack.target, None))
        if options.stop_after != "calls":
            time_roll_over(stack, players)
            report.outcome(measure(SEATING, plan, stack.target, None))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmark.leagues", description=__doc__)
    parser.add_argument("--players", type=int, default=5_000_000)
    parser.add_argument("--seconds", type=int, default=3, help="the length of one run")
    parser.add_argument("--runs", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--setup", type=Setup, choices=Setup, default=Setup.REDIS)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the data here, or reuse it")
    parser.add_argument(
        "--stop-after", choices=("seed", "calls"), help="the roll-over uses kept data up"
    )
    options = parser.parse_args()
    report.say(f"{options.setup.label}; the peer is the same call to a plain board")
    with data_folder(options.keep) as folder:
        run(folder, options)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
