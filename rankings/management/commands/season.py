from argparse import ArgumentParser, ArgumentTypeError
from datetime import datetime
from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.history import manual_seasons
from rankings.management.base import RostrumCommand
from seasons import clock

_NEEDS = {
    "schedule": ("starts", "ends"),
    "extend": ("ends",),
    "move": (),
    "close": (),
    "cancel": (),
}


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a time such as 2027-03-01T18:00") from None


class Command(RostrumCommand):
    help = "Schedule, extend, move, close or cancel a season of a manual board."

    def add_arguments(self, parser: ArgumentParser) -> None:
        zone = "without an offset, in the board's time zone"
        parser.add_argument("action", choices=_NEEDS)
        parser.add_argument("board")
        parser.add_argument("season", help="Its name in requests: a-z, 0-9, _ and -")
        parser.add_argument("--starts", type=_time, help=f"To schedule or move; {zone}")
        parser.add_argument("--ends", type=_time, help=f"To schedule, extend or move; {zone}")
        parser.add_argument("--skip-grace", action="store_true", help="Close to late results too")
        parser.add_argument("--reason", default="", help="Kept in the audit trail")

    def handle(self, action: str, board: str, season: str, **flags: Any) -> None:
        found = catalog.current(board).board
        _check_flags(action, flags)
        times = flags["starts"], flags["ends"]
        starts, ends = (each and manual_seasons.in_zone_of(found, each) for each in times)
        why = COMMAND_LINE, flags["reason"]
        if action == "cancel":
            manual_seasons.cancel_season(board, season, *why)
            self.stdout.write(f"Cancelled {board} {season}.")
            return
        if action == "schedule":
            changed = manual_seasons.schedule_season(board, season, starts, ends, *why)
        elif action == "extend":
            changed = manual_seasons.extend_season(board, season, ends, *why)
        elif action == "move":
            changed = manual_seasons.move_season(board, season, starts, ends, *why)
        else:
            changed = manual_seasons.close_season(
                board, season, *why, skip_grace=flags["skip_grace"]
            )
        self.stdout.write(
            f"{changed} is {changed.state(clock.now())}: {manual_seasons.dates_of(changed)}."
        )
        if ends and not changed.frozen and (warning := manual_seasons.past_warning(ends)):
            self.stderr.write(warning)


def _check_flags(action: str, flags: dict[str, Any]) -> None:
    if action == "move":
        if not (flags["starts"] or flags["ends"]):
            raise Refusal("invalid", "Give --starts, --ends or both to move a season.")
        return
    for name in ("starts", "ends"):
        if (flags[name] is not None) != (name in _NEEDS[action]):
            fault = "is needed" if flags[name] is None else "cannot be given"
            raise Refusal("invalid", f"{fault} to {action} a season", f"--{name}")
