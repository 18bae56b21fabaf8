import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from seasons.columns import Column
from tests.browser import browser, open_page  # noqa: F401
from tests.pages.reading import row

# ruff: noqa: F811
pytestmark = pytest.mark.stack("mysql")

PHONE = {"width": 360, "height": 740}


def test_a_score_shows_on_an_open_page_and_disturbs_nothing(live_board, url, open_page):
    page = open_page(url)
    # The next refresh is what is awaited, so that a busy machine cannot fail the test.
    assert page.locator("[data-live]").first.get_attribute("hx-trigger").startswith("every 2s")
    page.get_by_role("searchbox").fill("half typed")
    link = row(page, "p20").locator(".name")
    link.focus()
    scrolled = page.evaluate("scrollY")
    assert scrolled > 0
    live_board.send("p20", 1000)
    with page.expect_response(lambda response: "part=rows&page=1" in response.url):
        pass
    expect(row(page, "p20").locator(".who")).to_have_attribute("data-up", "19")
    expect(page.locator("tbody tr").first).to_contain_text("p20")
    expect(page.locator(".podium li").first).to_contain_text("1151")
    expect(link).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("half typed")
    assert page.evaluate("scrollY") == scrolled

    page.context.set_offline(True)
    expect(page.get_by_text("Offline")).to_be_visible()
    live_board.send("new", 5000)
    page.context.set_offline(False)
    expect(page.locator("tbody tr").first).to_contain_text("new")
    expect(page.get_by_text("Offline")).to_be_hidden()
    shown = page.locator("tbody tr").evaluate_all("rows => rows.map(row => row.dataset.player)")
    assert shown == [user_id for _, user_id, _ in live_board.table()[:50]]


def test_a_hidden_tab_does_not_poll(url, open_page):
    page = open_page(url)
    asks_while_hidden = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        const event = new Event("htmx:beforeRequest", {bubbles: true, cancelable: true});
        return document.querySelector("[data-live]").dispatchEvent(event);
    }"""
    assert [page.evaluate(asks_while_hidden, each) for each in (True, False)] == [False, True]


def test_find_me_by_keyboard_and_be_remembered(live_board, url, open_page):
    page = open_page(url)
    page.get_by_role("searchbox").fill("ZOE q")
    expect(page.locator(".matches")).to_contain_text("Zoë Quartz")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(row(page, "zoe")).to_have_class("found")
    expect(row(page, "zoe")).to_be_in_viewport()
    page.get_by_role("button", name="This is me").click()
    page.get_by_role("link", name="First").click()
    expect(page).to_have_url(url)
    pin = page.locator("#pin")
    expect(pin).to_contain_text("=116")
    expect(pin).to_be_in_viewport()
    live_board.send("zoe", 1000)
    expect(pin).to_contain_text("1055")
    assert page.context.cookies() == []
    page.get_by_role("button", name="Forget me").click()
    expect(pin).to_be_hidden()
    page.get_by_label("Country").select_option("NO")
    expect(page.locator("tbody tr")).to_have_count(1)


def test_this_is_me_and_the_pinned_row_are_a_few_keys_away(live_board, url, open_page):
    page = open_page(f"{url}/players/p2/row")
    for _name_flag_and_button in range(3):
        page.keyboard.press("Tab")
    button = page.get_by_role("button", name="This is me")
    expect(button).to_be_focused()
    live_board.send("p2", -20)
    expect(row(page, "p2")).to_have_attribute("data-rank", "21")
    expect(page.locator("tr.found + tr button")).to_be_focused()
    page.keyboard.press("Enter")
    expect(row(page, "p2").locator(".name")).to_be_focused()
    expect(page.locator("#pin")).to_contain_text("p2")
    page.get_by_label("Country").focus()
    for _pickers_button_and_name in range(2):
        page.keyboard.press("Tab")
    expect(page.locator("#pin .name")).to_be_focused()


def test_names_keep_their_start_and_scores_their_end(served_api, shared_server, open_page):
    board = served_api.new_board(name="The grand winter championship of the northern league")
    names = [
        "عبد الرحمن بن محمد بن عبد الله " * 2,
        "אברהם בן יצחק הכהן " * 3,
        *["Alexandra " * 6] * 3,
    ]
    for number, name in enumerate(names):
        board.send(f"p{number}", 987_654_321 - number, user_name=name, country="SE")
    faults = """names => names.flatMap(name => {
        const text = document.createTreeWalker(name, NodeFilter.SHOW_TEXT).nextNode();
        const start = new Range();
        start.setStart(text, 0);
        start.setEnd(text, 4);
        const [letters, box] = [start, name].map(each => each.getBoundingClientRect());
        const score = name.closest("tr")?.querySelector(".score").getBoundingClientRect();
        const lost = letters.left < box.left - 1 || letters.right > box.right + 1;
        return lost || box.width < 70 || score?.right > innerWidth ? [text.data] : [];
    })"""
    url = f"{shared_server.url}/leaderboards/{board.slug}"
    page = open_page(url, viewport={"width": 320, "height": 640})
    page.goto(f"{url}/players/p0/row")
    page.get_by_role("button", name="This is me").click()
    expect(page.locator("#pin .name")).to_be_visible()
    assert page.locator("#pin .name").evaluate_all(faults) == []
    for suffix in ("", "/players/p1", "/search?q=alex", "/embed"):
        page.goto(url + suffix)
        assert page.locator(".name").count() >= 3
        assert page.locator(".name").evaluate_all(faults) == [], suffix
    # The frame that the manual gives, with its five rows.
    page.set_viewport_size({"width": 360, "height": 290})
    assert page.evaluate("document.documentElement.scrollHeight") == 290


def test_columns_fold_away_before_the_name_does(served_api, shared_server, open_page):
    columns = [Column("played", order="none"), *(Column(name) for name in "abcdef")]
    columns.append(Column("g", "W" * 12, format="time"))
    board = served_api.new_board(columns=tuple(columns), public_metadata=True)
    values = {column.name: 1234 for column in columns}
    fields = {"country": "SE", "metadata": {"replay_url": "https://example.com/1"}}
    for number in range(3):
        board.send(f"p{number}", number, columns=values, user_name="Alexandra " * 4, **fields)
    url = f"{shared_server.url}/leaderboards/{board.slug}"
    page = open_page(f"{url}/players/p0/row")
    page.get_by_role("button", name="This is me").click()
    expect(page.locator("#pin td.extra").nth(1)).to_have_text("1234")
    board.send("p0", 0, columns={"a": 1})
    expect(row(page, "p0").locator(".extra").nth(1)).to_have_text("1235")

    counts = []
    for width in (1200, 700, 500, 400, 320):
        page.set_viewport_size({"width": width, "height": 700})
        shown = page.locator(".card th.extra:visible").all_text_contents()
        assert shown in (
            [c.heading for c in columns],
            [c.heading for c in columns[1:]][: len(shown)],
        )
        assert row(page, "p0").locator(".extra:visible").count() == len(shown)
        assert row(page, "p0").locator(".name").bounding_box()["width"] >= 70
        counts.append(len(shown))
    assert counts[0] == 8 > counts[2] > counts[-1]

    overflowing = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    for suffix in ("", "/embed", "/search?q=alex", "/distribution", "/players/p0"):
        page.goto(url + suffix)
        assert page.locator("html, .card, .pin").evaluate_all(overflowing) == 0, suffix
    expect(page.locator(".own-columns dd:visible")).to_have_count(8)
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []


def test_everything_else_works_without_javascript(served_api, shared_server, url, open_page):
    page = open_page(url, java_script_enabled=False)
    page.get_by_role("link", name="Next").click()
    expect(row(page, "p51")).to_be_visible()
    page.get_by_label("Go to page").fill("4")
    page.keyboard.press("Enter")
    expect(row(page, "p170")).to_be_visible()
    page.get_by_role("searchbox").fill("zoe")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tr:target")).to_contain_text("Zoë Quartz")
    page.get_by_label("Country").select_option("NO")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("tbody tr")).to_have_count(1)

    monthly = served_api.new_board(period="monthly")
    monthly.send("old", 1, at="2020-02-02T00:00:00Z", correction="A season to pick")
    page.goto(f"{shared_server.url}/leaderboards/{monthly.slug}")
    page.get_by_label("Season").select_option(label="February 2020")
    page.get_by_role("button", name="Show").click()
    expect(row(page, "old")).to_be_visible()


@pytest.mark.parametrize(
    "look", [{"color_scheme": "light"}, {"color_scheme": "dark", "viewport": PHONE}], ids=str
)
def test_pages_are_accessible_and_no_name_breaks_them(served_api, shared_server, open_page, look):
    board = served_api.new_board(period="monthly", name="Ｗ" * 100, grace=3600)
    names = ["Ｗ" * 100, "\u202eevil\u2069 <b>", "🦊" * 100, "Z" + "\u0301" * 90, " ", "مرحبا"]
    for number, name in enumerate(names):
        fields = {"user_name": name, "country": "XK"}
        board.send(f"p{number}", 10**12 - number // 2, **fields)
        board.send(f"p{number}", 1, at="2020-02-02T00:00:00Z", correction="History", **fields)
    url = f"{shared_server.url}/leaderboards/{board.slug}"
    page = open_page(shared_server.url, reduced_motion="reduce", **look)
    suffixes = ["", "/players/p0", "/history", "/distribution", "/embed", "/search?q=x", "/nope"]
    for address in [shared_server.url, *(url + suffix for suffix in suffixes)]:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
        cut_off = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
        assert page.locator(".card").evaluate_all(cut_off) == 0, address
        violations = Axe().run(page).response["violations"]
        grave = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in grave] == [], address


def test_the_policy_leaves_the_api_docs_and_the_admin_working(shared_server, site, open_page):
    page = open_page(f"{shared_server.url}/v1/docs")
    expect(page.get_by_text("/v1/batches")).to_be_visible()
    page.goto(f"{shared_server.url}/admin/")
    expect(page).to_have_url(re.compile("/admin/login/"))
    expect(page.locator("input[type=password]")).to_be_visible()
