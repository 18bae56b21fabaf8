"""Printing an export."""

import os
import sys
from collections.abc import Iterable
from io import TextIOWrapper

from django.core.management import CommandError
from django.core.management.base import OutputWrapper


def print_export(pieces: Iterable[str], stdout: OutputWrapper) -> None:
    """In UTF-8. A full disk or a closed pipe is a failure, so no part passes for the whole."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        for piece in pieces:
            stdout.write(piece, ending="")
        stdout.flush()
    except OSError as error:
        # Python would try the unwritten rest again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise SystemExit(1) from None
        raise CommandError(f"The export is incomplete: {error.strerror}.") from None
