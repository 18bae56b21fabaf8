"""The programs that each client needs, in versions that are new enough."""

import importlib.util
import re
import subprocess

from tests.manual.markdown import ROOT
from tests.requirements import missing, require_program

CLIENTS = ROOT / "clients"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def require_pip():
    if importlib.util.find_spec("ensurepip") is None:
        missing("Python's ensurepip")


def require_node():
    require_program("npm")
    _require_version("node", "--version", oldest=(20, 0))


def require_go():
    _require_version("go", "version", oldest=(1, 23))


def require_mono():
    require_program("mcs")
    require_program("mono")


def _require_version(name, argument, oldest):
    found = re.search(r"(\d+)\.(\d+)", run(require_program(name), argument))
    if tuple(map(int, found.groups())) < oldest:
        missing(f"{name} {oldest[0]}.{oldest[1]} or newer")
