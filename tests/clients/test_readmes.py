"""Follows each client's README from an empty folder."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests import servers
from tests.client import ok
from tests.clients import toolchains
from tests.clients.toolchains import CLIENTS, run
from tests.manual.markdown import ROOT, blocks, section

pytestmark = pytest.mark.stack("sqlite")

REQUIREMENTS = {
    "python": toolchains.require_pip,
    "typescript": toolchains.require_node,
    "go": toolchains.require_go,
    "csharp": toolchains.require_mono,
}


@pytest.mark.parametrize("language", REQUIREMENTS)
def test_the_readme(language, own_server, own_settings, tmp_path):
    REQUIREMENTS[language]()
    text = (CLIENTS / language / "README.md").read_text()
    text = text.replace("http://localhost:8000", own_server.url)
    set_up, program, start, shown, *_ = blocks(text.replace("/path/to/rostrum", str(ROOT)))
    (tmp_path / re.search("Save this as `(.+)`", text)[1]).write_text(program.text)
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = servers.environment({**own_settings, "PATH": programs})
    printed = run("bash", "-ec", set_up.text + start.text, cwd=tmp_path, env=env)
    assert printed.endswith(shown.text)


def test_the_example_for_a_browser(own_server, operator, open_page):
    options = {"writers": "players", "min_points": 0, "max_points": 9999, "period": "none"}
    ok(operator.put("/v1/boards/guests", options))
    *_, example = blocks(section("clients/typescript/README.md", "In a browser"))
    code = example.text.split("\n", 1)[1].replace("http://localhost:8000", own_server.url)
    library = (CLIENTS / "typescript/lib/rostrum.js").read_text().replace("export ", "")
    code = library + code.replace('"arcade"', '"guests"')
    page = open_page(f"http://localhost:{own_server.port}/v1/boards")
    # The second visit is the same player's.
    for score in ("1200", "2400"):
        (entry,) = page.evaluate(f"async () => {{ {code} return neighbours }}")
        assert (entry["user_name"], entry["score"]) == ("Ann", score)
