"""The manual's game with no server, in a browser and from another origin."""

import pytest

from tests.api.holders import FOR_PLAYERS
from tests.browser import browser, open_page  # noqa: F401
from tests.client import columns
from tests.manual.markdown import blocks, section

pytestmark = pytest.mark.stack("sqlite")


def test_a_page_signs_in_as_a_guest_scores_and_renames(open_page, served_api, shared_server):  # noqa: F811
    board = served_api.new_board(**FOR_PLAYERS | {"max_points": 1000})
    (example,) = (
        each.text
        for each in blocks(section("docs/access.md", "Games with no server"))
        if each.language == "js"
    )
    example = example.replace("http://127.0.0.1:8000", shared_server.url)
    example = example.replace('"arcade"', f'"{board.slug}"')
    page = open_page(f"http://localhost:{shared_server.port}/v1/boards")

    # The second visit is the same player's.
    assert [page.evaluate(f"async () => {{ {example} return rank }}") for _ in range(2)] == [1, 1]

    ((user_id, name, score),) = columns(board.page(), "user_id", "user_name", "score")
    assert (name, score) == ("Ann", 240)
    rename = """url => fetch(url, {
        method: "PUT",
        headers: {Authorization: `Bearer ${localStorage.token}`},
        body: '{"user_name": "Annie"}',
    }).then(response => response.status)"""
    assert page.evaluate(rename, f"{shared_server.url}/v1/players/{user_id}") == 200
