"""Runs the manual's examples as they are printed, against a server of their own."""

import httpx
import pytest

from tests import servers
from tests.client import ok
from tests.manual.examples import run_examples
from tests.manual.markdown import ROOT, section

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


def test_the_recipes_for_groups_teams_and_leagues(follow):
    follow((ROOT / "docs/groups.md").read_text())
