"""Pages that stay open, or come back from the history, while things change around them."""

from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from rankings.core import sql
from tests.browser import browser, go_back, open_page  # noqa: F401
from tests.client import ok
from tests.pages.reading import ladder, poll_now, row
from tests.pages.worlds import LEAGUE, new_board

# ruff: noqa: F811
on_mysql = pytest.mark.stack("mysql")


def season(board, action, *words):
    call_command("season", action, board.slug, *words, stdout=StringIO())


def open_a_season(board, name, starts=timedelta(hours=-1)):
    now = datetime.now(UTC)
    times = [(now + each).isoformat() for each in (starts, timedelta(hours=2))]
    season(board, "schedule", name, "--starts", times[0], "--ends", times[1])


@pytest.fixture
def cup(served_api):
    return served_api.new_board(period="manual")


@pytest.fixture
def cup_url(cup, shared_server):
    return f"{shared_server.url}/leaderboards/{cup.slug}"


@pytest.mark.stack("sqlite")
def test_an_embed_loaded_during_an_outage_fills_afterwards(start_server, connect, open_page):
    server = start_server()
    board = connect(server).new_board()
    board.send("ann", 1)
    tables = "seasons_board", "rankings_journalentry"
    for table in tables:
        sql.fetch(f"ALTER TABLE {table} RENAME TO {table}_away")
    try:
        page = open_page(f"{server.url}/leaderboards/{board.slug}/embed?theme=dark")
        expect(page.locator("body")).to_have_text("Back in a moment")
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        with page.expect_response(lambda response: response.status == 503):
            poll_now(page)
    finally:
        for table in tables:
            sql.fetch(f"ALTER TABLE {table}_away RENAME TO {table}")
    expect(row(page, "ann")).to_be_visible()
    expect(page.get_by_role("heading")).to_have_text(board.slug)


@on_mysql
def test_this_is_me_shows_after_back_and_in_another_tab(url, open_page):
    page = open_page(url)
    other_tab = page.context.new_page()
    other_tab.goto(url)
    row(page, "p7").locator(".name").click()
    page.get_by_role("button", name="This is me").click()
    assert go_back(page), "The page did not come from the back/forward cache."
    for tab in (page, other_tab):
        expect(tab.locator("#pin")).to_contain_text("p7")
        expect(row(tab, "p7")).to_have_class("me")
    other_tab.get_by_role("button", name="Forget me").click()
    expect(page.locator("#pin")).to_be_hidden()


@on_mysql
def test_after_back_the_pickers_agree_with_the_table(served_api, shared_server, open_page):
    board = served_api.new_board(period="monthly")
    board.send("old", 1, at="2020-02-02T00:00:00Z", correction="A season to pick")
    board.send("ann", 1, country="SE")
    page = open_page(f"{shared_server.url}/leaderboards/{board.slug}")
    for label, value in [("Country", "NO"), ("Season", "2020-02")]:
        page.get_by_label(label).select_option(value)
        expect(row(page, "ann")).to_have_count(0)
        assert go_back(page)
        expect(row(page, "ann")).to_be_visible()
        expect(page.get_by_label(label)).to_have_value("")
    board.send("bo", 1)
    expect(row(page, "bo")).to_be_visible()


@on_mysql
def test_a_players_whole_page_follows_their_rank(live_board, url, open_page):
    live_board.send("p9", 0)
    page = open_page(f"{url}/players/p9")
    page.get_by_role("button", name="This is me").click()
    page.evaluate("""() => {
        window.pairs = new Set();
        const text = (selector) => document.querySelector(selector).textContent;
        const note = () => pairs.add(`${text(".stats b")} ${text(".results .place")}`);
        new MutationObserver(note).observe(document.body, {subtree: true, characterData: true});
    }""")
    live_board.send("rival", 500)
    expect(page.locator(".results tbody")).to_contain_text("10 of 172")
    live_board.send("p9", 1000)
    expect(page.get_by_role("img", name="from 162 to 1162")).to_be_visible()
    assert page.evaluate("[...pairs]") == ["10 10", "1 1"]
    expect(page.get_by_role("button", name="This is me", pressed=True)).to_be_focused()


@on_mysql
def test_a_page_that_names_its_season_sees_it_end(cup, cup_url, open_page):
    open_a_season(cup, "spring")
    cup.send("ann", 1)
    page, own = (open_page(f"{cup_url}{each}?season=spring") for each in ("", "/players/ann"))
    expect(page.locator(".facts")).to_contain_text("Live spring 1 hour")
    page.get_by_role("searchbox").fill("half typed")
    later = datetime.now(UTC) + timedelta(days=3, minutes=30)
    season(cup, "extend", "spring", "--ends", later.isoformat())
    expect(page.locator(".facts")).to_have_text("Live spring 3 days left")
    season(cup, "close", "spring")
    expect(page.locator(".facts")).to_have_text("spring Ended")
    expect(page.get_by_role("searchbox")).to_have_value("half typed")
    expect(own.locator("main")).not_to_contain_text("so far")


@on_mysql
def test_an_embed_waits_for_the_first_season_and_goes_on_to_the_next(cup, cup_url, open_page):
    page = open_page(f"{cup_url}/embed?limit=2")
    expect(page.locator("body")).to_have_text("The season is yet to be announced")
    open_a_season(cup, "spring")
    cup.fill(ladder(3))
    poll_now(page)
    expect(page.locator("tbody .name")).to_have_text(["p1", "p2"])
    season(cup, "close", "spring", "--skip-grace")
    page.reload()
    expect(page.locator("header")).to_contain_text("spring · Final")
    open_a_season(cup, "summer", starts=timedelta())
    poll_now(page)
    expect(page.locator("header")).to_contain_text("summer")
    assert page.locator("[data-live]").get_attribute("hx-trigger").startswith("every 2s")
    cup.send("ann", 1)
    expect(page.locator("tbody .name")).to_have_text(["ann"])


@on_mysql
def test_a_leagues_list_of_groups_follows_scores_and_seasons(served_api, shared_server, open_page):
    league = new_board(served_api, league=LEAGUE, period="manual")
    open_a_season(league, "spring")
    page = open_page(f"{shared_server.url}/leaderboards/{league.slug}")
    league.send("ann", 1)
    poll_now(page)
    expect(page.locator(".tiers")).to_contain_text("Bronze1 player")
    expect(page.locator(".cards .name")).to_have_text(["ann"])
    season(league, "close", "spring")
    open_a_season(league, "summer", starts=timedelta())
    league.send("ann", 1)
    poll_now(page)
    expect(page.locator(".facts")).to_contain_text("Live summer")
    expect(page.locator(".cards h2")).to_have_text(["Silver, group 1"])


@on_mysql
def test_a_banned_players_open_page_stops_naming_them(live_board, url, open_page):
    page = open_page(f"{url}/players/zoe")
    assert live_board.api.write("PUT", "/v1/players/zoe/ban").is_success
    expect(page.locator("h1")).to_have_text("There is no such player")


@on_mysql
def test_an_id_with_a_slash_can_be_found_pinned_and_followed(live_board, url, open_page):
    ok(live_board.post("a/row", 100, user_name="Slash"))
    page = open_page(f"{url}/search?q=a/row")
    page.get_by_role("button", name="This is me").click()
    expect(page.locator("#pin")).to_contain_text("Slash")
    page.locator("#pin .name").click()
    expect(page.get_by_role("button", name="This is me", pressed=True)).to_be_visible()
    live_board.send("a/row", 1000)
    expect(page.locator(".stats")).to_contain_text("1100")
