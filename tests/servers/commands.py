"""Runs `rostrum` commands, and records what they cost."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass

from tests.servers import ServerError, environment, rostrum_command

BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    # Only the start: an export is large, and this process's memory counts in its children's peak.
    output: str


def rostrum(settings: Mapping[str, str], *args: str) -> Finished:
    """Runs a command to its end, and raises ServerError if it fails."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            rostrum_command(*args), env=environment(settings), stdout=output, stderr=errors
        )
        # Unlike `Popen.wait`, this gives the peak memory of this child alone.
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        printed = output.read(2000).strip()
        if process.returncode:
            raise ServerError(f"rostrum {args[0]} failed: {printed}\n{errors.read()[-2000:]}")
    return Finished(seconds, usage.ru_maxrss * BYTES_PER_RSS_UNIT, printed)
