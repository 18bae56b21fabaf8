"""The SAM template, as far as it can be checked without AWS."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.manual.markdown import ROOT
from tests.requirements import missing

pytestmark = pytest.mark.stack("mysql")
TEMPLATE = ROOT / "deploy/template.yaml"


def test_cfn_lint_finds_nothing(monkeypatch):
    if not find_spec("cfnlint"):
        missing("cfn-lint")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    linter = subprocess.run(
        [Path(sys.executable).with_name("cfn-lint"), TEMPLATE], capture_output=True, text=True
    )
    assert (linter.returncode, linter.stdout) == (0, "")


def test_it_has_a_function_for_each_handler():
    modules = (ROOT / "leaderboard_site/aws_lambda").glob("*.py")
    handlers = {each.stem for each in modules if "\ndef handler(" in each.read_text()}
    named = re.findall(r"leaderboard_site\.aws_lambda\.(\w+)\.handler", TEMPLATE.read_text())
    assert sorted(named) == sorted(handlers) == ["migrate", "scheduled", "web"]
