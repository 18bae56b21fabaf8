import shutil
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management import CommandError

from rankings.files.parsers.columns import FIELD_LABELS
from rankings.files.parsers.options import READING_OPTIONS, FileOptions
from rankings.files.scorefiles import ScoreFile
from rankings.files.versions import default_board
from rankings.management.import_base import ImportCommand

_STDIN = Path("-")


def column(text: str) -> tuple[str, str]:
    field, equals, heading = text.partition("=")
    if not (field and equals):
        fields = f"one of {', '.join(FIELD_LABELS)}, or a column of the board"
        raise ArgumentTypeError(f"must be FIELD=HEADING, with {fields}")
    return field, heading


@contextmanager
def _rereadable(file: Path) -> Iterator[Path]:
    if file != _STDIN and file.is_file():
        yield file
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "scores")
        pipe = nullcontext(sys.stdin.buffer) if file == _STDIN else file.open("rb")
        with pipe as reading, copy.open("wb") as writing:
            shutil.copyfileobj(reading, writing)
        yield copy


class Command(ImportCommand):
    help = "Import scores from a CSV, TSV, xlsx, JSON or JSON Lines file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="Or - for standard input")
        super().add_arguments(parser)
        unclear = parser.add_argument_group("where the file leaves it open")
        unclear.add_argument(
            "--column",
            type=column,
            action="append",
            default=[],
            metavar="FIELD=HEADING",
            help="Take that column for the field or the board's column; with no heading, take none",
        )
        for option in READING_OPTIONS:
            if option.is_switch:
                unclear.add_argument(option.flag, action="store_true", help=option.help)
            else:
                choices = list(option.choices) or None
                unclear.add_argument(option.flag, choices=choices, help=option.help)

    def handle(self, file: Path, board: str | None, **options: Any) -> None:
        given = {each.name: options[each.name] for each in READING_OPTIONS if options[each.name]}
        board = board or default_board(options["replace"])
        reading = FileOptions(board, options["group"], columns=dict(options["column"]), **given)
        try:
            with _rereadable(file) as path:
                name = "standard input" if file == _STDIN else file.name
                self.run_import(ScoreFile(path, reading, name, options["replace"]), **options)
        except OSError as error:
            raise CommandError(f"{error.filename or file}: {error.strerror}.") from None
