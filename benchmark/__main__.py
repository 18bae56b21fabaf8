"""Runs the benchmark. A missed goal is reported; a failed request or check is exit status 1."""

import shlex
import shutil
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence

import httpx

from benchmark import report
from benchmark.errors import BenchmarkFailed
from benchmark.measure import Plan, measure
from benchmark.options import parse
from benchmark.scenarios import SCENARIOS
from benchmark.splits import each_split, report_miscount
from benchmark.stack import Stack, data_folder, private_stack
from benchmark.wrk import Target
from tests.servers import ServerError


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    if not shutil.which("wrk"):
        sys.exit("wrk is not installed.")
    runs = f"the median of {options.runs} × {options.seconds} s"
    report.say(f"{options.setup.label}; {options.players:,} players; {runs}\n")
    try:
        if options.url:
            failed = run_scenarios(options, Target(options.url, options.key))
        else:
            failed = run_on_private_stack(options)
    except (BenchmarkFailed, ServerError, httpx.HTTPError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    if failed:
        sys.exit(f"Requests failed in: {', '.join(failed)}.")


def run_on_private_stack(options: Namespace) -> list[str]:
    with (
        data_folder(options.keep) as folder,
        private_stack(folder, options.players, options.setup) as stack,
    ):
        if options.hold:
            hold(stack, options.players)
        if "export" in options.only:
            stack.time_export()
        failed = []
        for title in each_split(stack.settings) if options.splits else [""]:
            report.say(title and f"\n{title}")
            failed += run_scenarios(options, stack.target)
            if options.splits:
                report_miscount(stack.target, options.players, options.seconds)
        report.say()
        report.server_memory("afterwards", stack.resident_bytes())
        stack.check()
        return failed


def run_scenarios(options: Namespace, ours: Target) -> list[str]:
    """The names of those that failed. The rest still run, as seeding again would take minutes."""
    plan = Plan(options.players, options.seconds, options.runs, options.setup)
    peer = Target(options.peer) if options.peer else None
    failed = []
    report.heading()
    for scenario in SCENARIOS:
        if scenario.name in options.only:
            try:
                report.outcome(measure(scenario, plan, ours, peer))
            except (BenchmarkFailed, httpx.HTTPError) as error:
                report.failure(scenario.name, error)
                failed.append(scenario.name)
    return failed


def hold(stack: Stack, players: int) -> None:
    settings = shlex.join(f"{name}={value}" for name, value in stack.settings.items())
    flags = f"--players={players} --url={stack.target.url} --key={stack.target.key}"
    report.say(f"\nServing as process {stack.pid}, with {settings}\npython -m benchmark {flags}")
    while True:
        signal.pause()


if __name__ == "__main__":
    # The servers run in process groups of their own, and would outlive an abrupt end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
