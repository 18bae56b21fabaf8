"""What a test needs from the machine, beyond the servers that every run has.

Without it the test is skipped, by name. Under `.ci/run`, which sets TEST_REQUIRE_ALL, it fails.
"""

import os
import shutil
from typing import NoReturn

import pytest


def missing(what: str) -> NoReturn:
    """Ends the test or fixture that cannot go on without `what`."""
    reason = f"{what} is not installed; scripts/test installs it where it can."
    if os.environ.get("TEST_REQUIRE_ALL"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def require_program(name: str) -> str:
    """The path of a program on PATH."""
    return shutil.which(name) or missing(name)
