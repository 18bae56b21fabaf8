"""Runs a manual's examples as they are printed."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests import servers
from tests.manual.markdown import ROOT, blocks

_END_OF_BLOCK = "-- end of block --"
# An example that is refused must fail, even where a reader would just see the refusal.
_PRELUDE = """set -e
curl() { command curl --silent --show-error --write-out '\\n%{stderr}HTTP %{http_code}\\n' "$@"; }
"""


def run_examples(text, server, settings, folder):
    """Runs a text's blocks in one shell. A block of text or JSON is what the last one ends with."""
    script, expected = _PRELUDE, []
    for block in blocks(text.replace("http://localhost:8000", server.url)):
        if block.language == "csv":
            (folder / "results.csv").write_text(block.text)
        elif block.language in ("sh", "python"):
            run = block.text if block.language == "sh" else f"python <<'PY'\n{block.text}PY\n"
            script += f"{run}echo '{_END_OF_BLOCK}'\n"
            expected.append(None)
        else:
            expected[-1] = block
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    installed = {"PATH": programs, "PYTHONPATH": str(ROOT / "clients/python")}
    env = servers.environment({**settings, **installed, "no_proxy": servers.HOST})
    done = subprocess.run(
        ["bash", "-c", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    statuses = {line for line in done.stderr.splitlines() if line.startswith("HTTP ")}
    assert statuses == {"HTTP 200"}, done.stdout
    for shown, printed in zip(expected, done.stdout.split(_END_OF_BLOCK)[:-1], strict=True):
        if shown and shown.language == "json":
            assert json.loads(printed.strip().splitlines()[-1]) == json.loads(shown.text)
        elif shown:
            assert printed.rstrip().endswith(shown.text.rstrip())
