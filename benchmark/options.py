"""The command line."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmark import splits
from benchmark.scenarios import SCENARIOS
from benchmark.setups import Setup

NAMES = [*(scenario.name for scenario in SCENARIOS), "export"]


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmark",
        description="Seed a private Rostrum, load it with wrk and compare it with Nakama.",
        epilog=f"Names for --only: {', '.join(NAMES)}.",
    )
    add = parser.add_argument
    add("--players", type=_positive, default=1_000_000, help="default: 1,000,000")
    add("--seconds", type=_positive, default=10, help="the length of one run (default: 10)")
    add("--runs", type=_positive, default=3, help="runs to take the median of (default: 3)")
    add("--only", type=_names, default=NAMES, metavar="NAME,NAME", help="measure only these")
    add("--peer", metavar="URL", help="a Nakama set up as in benchmark/nakama/README.md")
    add(
        "--setup",
        type=Setup,
        choices=Setup,
        help="a database alone, or MariaDB with Redis (default)",
    )
    add("--sqlite", dest="setup", action="store_const", const=Setup.SQLITE, help="--setup=sqlite")
    add("--splits", action="store_true", help="time the calls at 1, 4 and 16 partitions instead")
    add("--keep", type=Path, metavar="DIR", help="keep the seeded data here, or reuse it")
    add("--hold", action="store_true", help="seed and serve until Ctrl-C, for use with --url")
    add("--url", help="load, and write to, this running Rostrum, which holds the seeded players")
    add("--key", help="an API key for --url, with the scopes write and manage")
    parser.set_defaults(setup=Setup.REDIS)
    options = parser.parse_args(arguments)
    if bool(options.url) != bool(options.key):
        parser.error("--url and --key go together")
    if options.url and (options.keep or options.hold):
        parser.error("--url starts no servers, so it takes no --keep or --hold")
    if options.splits and (options.url or options.setup is not Setup.REDIS):
        parser.error("--splits needs a Redis of its own, so it takes no --url or other --setup")
    if options.splits and options.only == NAMES:
        options.only = splits.SCENARIO_NAMES
    return options


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _names(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in NAMES]:
        raise argparse.ArgumentTypeError(f"no {', '.join(unknown)} among {', '.join(NAMES)}")
    return names
