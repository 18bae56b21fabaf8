import time

import pytest

from tests.client import bearer, ok
from tests.pages.reading import rows
from tests.pages.worlds import new_clans
from tests.site.test_nginx import behind_nginx  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.stack("mysql")


def test_nginx_keeps_neither_a_board_made_private_nor_what_a_key_read(behind_nginx):
    _, visit = behind_nginx()
    site = visit()
    members, teams = new_clans(site)
    table = f"/leaderboards/{members.slug}"
    pages = [
        f"{table}?group=wolves",
        f"{table}?part=rows&group=wolves",
        f"{table}/embed?group=wolves",
        f"{table}/players/ann?group=wolves",
        f"/leaderboards/{teams.slug}/teams/wolves",
    ]
    assert all(rows(site.get(page).text) for page in pages)
    ok(site.put(f"/v1/boards/{members.slug}", {"visibility": "private"}))
    # No copy outlives its second.
    time.sleep(1.1)
    for page in pages:
        assert rows(site.get(page, bearer(site.key)).text)
        assert site.get(page).status_code == 404
        assert rows(site.get(page, bearer(site.key)).text)
