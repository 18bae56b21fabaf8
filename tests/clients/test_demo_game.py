"""The demo's game, played in Chromium under the pages' Content-Security-Policy."""

import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from tests import servers
from tests.client import ok

pytestmark = pytest.mark.stack("sqlite")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    port = servers.free_port()
    server = servers.Server(
        servers.rostrum_command("demo", "--port", str(port)),
        url=f"http://{servers.HOST}:{port}",
        port=port,
        log=tmp_path_factory.mktemp("demo") / "demo.log",
        answers=servers.is_healthy,
        env=servers.environment({}),
    )
    with servers.running(server):
        yield server


def get(url):
    return httpx.get(url, trust_env=False, verify=False, timeout=60)


def play(page):
    """Plays a round. Gives the guest's id, and the best time and the rank that the page shows."""
    page.get_by_role("button", name="Start").click()
    page.get_by_role("button", name="Now!").click()
    expect(page.locator("#outcome")).to_contain_text("ranks")
    best, rank = re.search(r"best, (\S+) s, ranks (\d+)", page.inner_text("#outcome")).groups()
    return json.loads(page.evaluate("localStorage.guest"))["user_id"], float(best), int(rank)


def test_a_guest_plays_is_ranked_and_stays_the_same_player(demo, open_page):
    page = open_page(demo.url)
    page.get_by_role("link", name="Play a game").click()
    assert "script-src 'self'" in get(page.url).headers["Content-Security-Policy"]
    expect(page.locator("#entries tr")).to_have_count(9)
    page.get_by_label("Your name").fill("<b>Ann</b>")
    user_id, best, rank = play(page)
    standing = ok(get(f"{demo.url}/v1/scores/{user_id}?board=reflex"))
    assert (float(standing["score"]), standing["rank"]) == (best, rank)
    expect(page.locator("#entries .me bdi")).to_have_text("<b>Ann</b>")
    page.reload()
    assert play(page)[0] == user_id


def test_a_guest_from_an_earlier_demo_is_signed_in_again(demo, open_page):
    page = open_page(f"{demo.url}/play")
    page.evaluate("""localStorage.guest = '{"user_id": "old", "token": "rt_old"}'""")
    assert play(page)[0] != "old"


def test_no_other_server_has_the_game(own_server):
    for path in ("/play", "/static/demo/game.js"):
        assert get(own_server.url + path).status_code == 404
