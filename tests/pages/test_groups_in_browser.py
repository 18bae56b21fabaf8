import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser import browser, go_back, open_page  # noqa: F401
from tests.client import ok
from tests.pages.reading import poll_now, row
from tests.pages.worlds import new_clans, new_league

# ruff: noqa: F811
pytestmark = pytest.mark.stack("sqlite")


@pytest.fixture
def url_of(shared_server):
    return lambda board, suffix="": f"{shared_server.url}/leaderboards/{board.slug}{suffix}"


def test_find_my_group_and_climb_into_its_promotion_zone(served_api, url_of, open_page):
    league = new_league(served_api, 12)
    page = open_page(url_of(league))
    other_tab = page.context.new_page()
    other_tab.goto(url_of(league, "?group=bronze-1"))
    page.get_by_role("searchbox").fill("p12")
    page.locator(".matches a").click()
    page.get_by_role("button", name="This is me").click()
    expect(other_tab.locator("#pin")).to_contain_text("Bronze, group 2")
    league.send("p12", 100)
    expect(row(page, "p12")).to_have_attribute("data-zone", "promotion")
    order = page.locator(".card tbody tr").evaluate_all("rows => rows.map(row => row.id)")
    assert order[:5] == ["zone:promotion", "row:p12", "row:p7", "zone:neither", "row:p8"]
    expect(row(page, "p12")).to_contain_text("Champion")
    go_back(page)
    expect(page.locator("#pin")).to_contain_text("101")


def test_open_pages_lose_the_ranks_of_a_board_made_private(served_api, url_of, open_page):
    members, teams = new_clans(served_api)
    team = open_page(url_of(teams, "/teams/wolves"))
    pages = [team, *(open_page(url_of(members, each)) for each in ("/embed?group=wolves", ""))]
    members.send("dan", 7000, group="wolves")
    for page in pages:
        poll_now(page)
        expect(page.locator("body")).to_contain_text("dan")
    ok(served_api.put(f"/v1/boards/{members.slug}", {"visibility": "private"}))
    for page in pages:
        poll_now(page)
        expect(page.locator("body")).to_contain_text("There is no such board")
        expect(page.locator("tr")).to_have_count(0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_pages_fit_a_small_phone_and_pass_axe(served_api, url_of, open_page, scheme):
    league, (_, teams) = new_league(served_api), new_clans(served_api)
    league.send("p1", 10**9, user_name="W" * 100)
    suffixes = ("", "?group=bronze-1", "/players/p1")
    page = open_page("about:blank", viewport={"width": 320, "height": 640}, color_scheme=scheme)
    for url in (*(url_of(league, each) for each in suffixes), url_of(teams, "/teams/wolves")):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()
