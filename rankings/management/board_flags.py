"""One flag for each of a board's options."""

from argparse import ArgumentParser, ArgumentTypeError
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

from rankings.core.refusals import Refusal
from seasons.models import Board
from seasons.options import BoardOptions


def _number_or_none(text: str) -> Decimal | None:
    try:
        return Decimal(text) if text else None
    except InvalidOperation:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("slug", help="Its name in requests: a-z, 0-9, _ and -")
    schemas = msgspec.json.schema_components([BoardOptions])[1]["BoardOptions"]["properties"]
    for name, schema in schemas.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=_number_or_none if name.endswith("_points") else str,
            choices=schema.get("enum"),
            default=msgspec.UNSET,
            help=schema["description"],
        )


def options_from(flags: dict[str, Any]) -> BoardOptions:
    names = BoardOptions.__struct_fields__
    given = {name: flags[name] for name in names if flags[name] is not msgspec.UNSET}
    try:
        return msgspec.convert(given, BoardOptions, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal("invalid", str(error).replace("`$.", "`--")) from None


def summary(board: Board) -> str:
    return f"rule {board.rule}, order {board.order}, ties {board.ties}, period {board.period}"
