"""One flag for each of a board's options."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any, TypeVar

import msgspec

from rankings.core.refusals import Refusal
from seasons.columns import TEXT_FORM, Column
from seasons.leagues import League
from seasons.models import Board
from seasons.options import OPTION_SCHEMAS, BoardOptions
from seasons.rewards import Reward

_LEAGUE_FORM = "TIERS:SIZE:PROMOTE:RELEGATE"
_REWARD_FORM = "NAME:TOP"
_T = TypeVar("_T")


def _number_or_none(text: str) -> Decimal | None:
    try:
        return Decimal(text) if text else None
    except InvalidOperation:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def _parse_league(text: str) -> League:
    parts = [part.strip() for part in text.split(":")]
    if not 2 <= len(parts) <= 4:
        raise ValueError(f"{text[:80]!r} is not {_LEAGUE_FORM}, such as bronze,silver,gold:30:7:5")
    given = dict(zip(League.__struct_fields__, parts, strict=False))
    tiers = [tier.strip() for tier in parts[0].split(",")]
    return _convert(given | {"tiers": tiers}, League)


def _parse_reward(text: str) -> Reward:
    name, colon, top = text.rpartition(":")
    if not colon:
        raise ValueError(f"{text[:80]!r} is not {_REWARD_FORM}, such as champion:1 or elite:10%")
    if top.endswith("%"):
        return Reward(name, top_percent=_number_or_none(top.removesuffix("%")))
    return _convert({"name": name, "top": top}, Reward)


def _convert(given: dict[str, Any], type_: type[_T]) -> _T:
    try:
        return msgspec.convert(given, type_, strict=False)
    except msgspec.ValidationError as error:
        reason, at, part = str(error).partition(" - at `$.")
        raise ValueError(f"{part.rstrip('`')}: {reason}" if at else reason) from None


def _or_none(parse: Callable[[str], object]) -> Callable[[str], object]:
    """As argparse's `type`, which would otherwise hide what is wrong."""

    def parsed(text: str) -> object:
        try:
            return parse(text) if text else None
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return parsed


# The options that are lists. Their flags are in the singular, and repeated.
_REPEATED = {"columns": (Column.parse, TEXT_FORM), "rewards": (_parse_reward, _REWARD_FORM)}


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("slug", help="Its name in requests: a-z, 0-9, _ and -")
    for name, schema in OPTION_SCHEMAS.items():
        flag: dict[str, Any] = {"dest": name, "help": schema["description"]}
        if name in _REPEATED:
            parse, form = _REPEATED[name]
            flag |= {"action": "append", "type": _or_none(parse), "metavar": form}
            parser.add_argument(f"--{name.removesuffix('s')}", **flag)
            continue
        if name == "league":
            flag |= {"type": _or_none(_parse_league), "metavar": _LEAGUE_FORM}
        elif name == "teams_of":
            flag["metavar"] = "SLUG"
        elif name.endswith("_points"):
            flag["type"] = _number_or_none
        elif schema.get("type") == "boolean":
            flag |= {"nargs": "?", "const": "true", "choices": ["true", "false"]}
        elif "anyOf" in schema:
            flag["type"] = lambda text: text or None
        else:
            flag["choices"] = schema.get("enum")
        parser.add_argument(f"--{name.replace('_', '-')}", default=msgspec.UNSET, **flag)


def options_from(flags: dict[str, Any]) -> BoardOptions:
    """An empty value clears its option."""
    given = {name: flags[name] for name in OPTION_SCHEMAS if flags[name] is not msgspec.UNSET}
    for name in _REPEATED:
        if items := given.pop(name):
            given[name] = [item for item in items if item]
    try:
        return msgspec.convert(given, BoardOptions, strict=False)
    except msgspec.ValidationError as error:
        reason, at, option = str(error).partition("`$.")
        raise Refusal("invalid", reason + (at and f"`--{option.replace('_', '-')}")) from None


def summary(board: Board) -> str:
    parts = [
        f"rule {board.rule}, order {board.order}, ties {board.ties}, period {board.period}",
        board.grouped and "grouped",
        board.teams_of and f"teams of {board.teams_of}",
        board.league and f"league {board.league}",
        board.rewards and f"rewards {' '.join(map(str, board.rewards))}",
        board.visibility != "public" and board.visibility,
        board.keep_events and f"keep_events {board.keep_events}",
        board.writers == "players" and "players may write",
    ]
    return ", ".join(str(part) for part in parts if part)
