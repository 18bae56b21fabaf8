"""One flag for each of a board's options."""

from argparse import ArgumentParser, ArgumentTypeError
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

from rankings.core.refusals import Refusal
from seasons.columns import TEXT_FORM, Column
from seasons.models import Board
from seasons.options import OPTION_SCHEMAS, BoardOptions


def _number_or_none(text: str) -> Decimal | None:
    try:
        return Decimal(text) if text else None
    except InvalidOperation:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def _column_or_none(text: str) -> Column | None:
    try:
        return Column.parse(text) if text else None
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("slug", help="Its name in requests: a-z, 0-9, _ and -")
    for name, schema in OPTION_SCHEMAS.items():
        flag: dict[str, Any] = {"dest": name, "help": schema["description"]}
        if name == "columns":
            flag |= {"action": "append", "type": _column_or_none, "metavar": TEXT_FORM}
            parser.add_argument("--column", **flag)
            continue
        if name.endswith("_points"):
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
    if columns := given.pop("columns"):
        given["columns"] = [column for column in columns if column]
    try:
        return msgspec.convert(given, BoardOptions, strict=False)
    except msgspec.ValidationError as error:
        reason, at, option = str(error).partition("`$.")
        raise Refusal("invalid", reason + (at and f"`--{option.replace('_', '-')}")) from None


def summary(board: Board) -> str:
    return f"rule {board.rule}, order {board.order}, ties {board.ties}, period {board.period}"
