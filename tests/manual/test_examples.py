"""Runs the manual's examples as they are printed, against a server of their own."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from tests import servers
from tests.client import ok
from tests.manual.examples import run_examples
from tests.manual.markdown import ROOT, blocks, section

pytestmark = pytest.mark.stack("sqlite")


@pytest.fixture(scope="module")
def settings_of_reader(tmp_path_factory):
    return {"ROSTRUM_DATA_DIR": str(tmp_path_factory.mktemp("data"))}


@pytest.fixture(scope="module")
def server(settings_of_reader):
    with servers.serve(settings_of_reader, "--workers", "1") as running:
        yield running


@pytest.fixture
def follow(server, settings_of_reader, tmp_path):
    return lambda text: run_examples(text, server, settings_of_reader, tmp_path)


def get(server, path):
    return httpx.get(server.url + path, trust_env=False, verify=False, timeout=60)


def test_the_readmes_first_board(follow, server):
    follow(section("README.md", "A first board"))
    assert "Club ladder" in get(server, "/leaderboards/ladder").text


def test_integrating_a_game(follow):
    follow((ROOT / "docs/integrating.md").read_text())


def test_the_recipes_for_boards(follow, server):
    follow(section("docs/boards.md", "Recipes"))
    assert ok(get(server, "/v1/boards/track-3-week"))["period"] == "weekly"


def test_the_python_client_repeats_itself_until_it_has_an_answer(monkeypatch):
    statuses, bodies = [None, 503, 429, 200, 409], []

    class Unreliable(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            if status := statuses.pop(0):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(b'{"data": []}' if status == 200 else b"the problem")

    page = blocks((ROOT / "docs/integrating.md").read_text())
    (client,) = [block.text for block in page if block.language == "python"]
    with HTTPServer((servers.HOST, 0), Unreliable) as unreliable:
        threading.Thread(target=unreliable.serve_forever, daemon=True).start()
        monkeypatch.setenv("URL", f"http://{servers.HOST}:{unreliable.server_port}")
        monkeypatch.setenv("KEY", "any")
        monkeypatch.setenv("no_proxy", servers.HOST)
        monkeypatch.setattr("random.uniform", lambda *_: 0)
        names = {}
        try:
            exec(client, names)
            assert bodies == [bodies[0]] * 4
            with pytest.raises(ValueError, match="the problem"):
                names["post"]("/v1/scores", {})
        finally:
            unreliable.shutdown()
