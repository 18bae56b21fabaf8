import json
import re
from datetime import timedelta
from functools import partial

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from playwright.sync_api import expect

from rankings.models import ApiKey
from rankings.webhooks.models import Webhook
from tests.backoffice.conftest import PASSWORD
from tests.backoffice.forms import trail
from tests.browser import browser, go_back, open_page  # noqa: F401
from tests.jobs.waiting import eventually
from tests.webhooks.receiver import receiving


def press(page, name):
    page.get_by_role("link", name=name, exact=True).or_(
        page.get_by_role("button", name=name, exact=True)
    ).first.click()


def fill(page, **values):
    for name, value in values.items():
        page.locator(f"[name={name}]").fill(value)


def double_click(page, name, event="load"):
    """Two clicks that both send the form: the first answer is still 300 ms away at the second."""
    network = page.context.new_cdp_session(page)
    unthrottled = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", unthrottled | {"latency": 300})
    sent = []

    def note(request):
        sent.append(request.method)

    page.on("request", note)
    with page.expect_event(event):
        page.get_by_role("button", name=name, exact=True).evaluate(
            "button => { setTimeout(() => button.click(), 120); button.click() }"
        )
    page.remove_listener("request", note)
    network.detach()
    assert sent.count("POST") == 2


@pytest.fixture
def server(start_server):
    return start_server(ROSTRUM_WEBHOOK_NETWORKS="127.0.0.1")


@pytest.fixture
def page(server, open_page):  # noqa: F811
    """The first admin, who got in with a double click."""
    page = open_page(re.search(r"first admin at (\S+)", server.output())[1])
    fill(page, username="ada", password1=PASSWORD, password2=PASSWORD)
    double_click(page, "Create admin")
    expect(page.locator("h1")).to_have_text("Boards")
    return page


def test_a_double_click_acts_once_and_shows_the_first_outcome(page, server, connect):
    def send(path, button, outcome, **values):
        page.goto(f"{server.url}/admin/{path}")
        fill(page, **values)
        for box in page.locator("[name=understood]").all():
            box.check()
        double_click(page, button)
        expect(page.get_by_text(outcome)).to_have_count(1)

    send("keys/add/", "Create key", re.compile("^rk_"), name="eu")
    send("webhooks/add/", "Save", "The webhook is saved.", url="http://127.0.0.1/hook")
    passwords = {"password1": PASSWORD, "password2": PASSWORD}
    send("auth/user/add/", "Save", "was added successfully", username="mo", **passwords)
    assert (ApiKey.objects.count(), Webhook.objects.count(), User.objects.count()) == (2, 1, 2)

    page.goto(f"{server.url}/admin/imports/upload/?board=main")
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"user_id,points\nann,5\nbo,3"}
    page.locator("[type=file]").set_input_files(file)
    double_click(page, "Upload and preview")
    fill(page, reason="Club night")
    double_click(page, "Import")
    expect(page.locator(".notice.good")).to_be_visible()

    send("ledger/void/?user_id=ann", "Void events", "is voided.", reason="Doubt")
    press(page, "Restore")
    fill(page, reason="No doubt")
    double_click(page, "Restore events")
    send("players/bo/erase/", "Erase player", "The player is erased.", reason="Asked")
    assert connect(server).board("main").table() == [(1, "ann", 5)]
    assert [action for _, action, _ in trail()] == [
        *("add user", "create key", "add webhook", "add user"),
        *("import", "void", "restore void", "erase"),
    ]

    press(page, "Log out")
    send("login/", "Log in", "Add board", username="ada", password=PASSWORD)


def test_a_download_survives_a_double_click_and_can_be_repeated(page, server, connect):
    connect(server).board("main").send("ann", 5)
    page.goto(f"{server.url}/admin/players/ann/export/")
    fill(page, reason="Asked")
    for click in (partial(double_click, event="download"), press):
        with page.expect_download() as download:
            click(page, "Download")
        assert json.loads(download.value.path().read_text())["user_id"] == "ann"


@pytest.mark.stack("sqlite")
def test_a_void_takes_the_filters_as_they_are_typed(page, server, connect):
    board = connect(server).board("main")
    board.fill({"ann": 5, "bo": 3})
    press(page, "API keys")
    press(page, "Events")
    fill(page, since="2020-01-01T10:00", until="2020-01-01T12:00")
    press(page, "Void all that match")
    facts = r"Events\s*0.*tests \(#\d+\).*2020-01-01 10:00:00.*2020-01-01 12:00:00"
    expect(page.get_by_label("Preview")).to_contain_text(re.compile(facts, re.DOTALL))

    go_back(page)
    fill(page, since="", until="", user_id="ann")
    press(page, "Void all that match")
    fill(page, reason="Doubt")
    press(page, "Void events")
    expect(page.locator("h1")).to_have_text("Voids")
    assert board.table() == [(1, "bo", 3)]


@pytest.mark.stack("sqlite")
def test_after_going_back_a_changed_form_is_a_new_request(page, server):
    page.goto(f"{server.url}/admin/webhooks/add/")
    for name in ("First", "Second"):
        fill(page, url="http://127.0.0.1/hook", description=name)
        press(page, "Save")
        expect(page.locator("h1")).to_contain_text(name)
        go_back(page)
    assert Webhook.objects.count() == 2


@pytest.mark.stack("sqlite")
def test_a_phone_shows_every_table_whole(page, server, connect):
    board = connect(server).board("main")
    season = board.send("p" * 64, 123_456_789, user_name="W" * 100, event_id="e" * 64)["season"]
    page.set_viewport_size({"width": 320, "height": 640})
    cut_off = """[...document.querySelectorAll("#content :is(td, th, a, button, time)")]
        .filter(each => each.getBoundingClientRect().right > 320).map(each => each.innerText)"""
    for path in (
        *("", "boards/main/", f"boards/main/seasons/{season}/", "players/", f"players/{'p' * 64}/"),
        *(f"players/{'p' * 64}/ban/", "ledger/", "keys/", "audit/", "seasons/", "auth/user/"),
    ):
        page.goto(f"{server.url}/admin/{path}")
        assert page.locator("tbody tr, .form-row").count(), path
        assert page.evaluate(cut_off) == [], path


@pytest.mark.stack("sqlite")
def test_a_long_address_leaves_room_for_the_other_columns(page, server):
    Webhook.objects.create(url=f"http://127.0.0.1/{'a' * 200}")
    press(page, "Webhooks")
    assert page.locator(".results").evaluate("list => list.scrollWidth <= list.clientWidth")


@pytest.mark.stack("mysql")
def test_a_cheater_found_after_the_close_leaves_the_archive(page, server, connect):
    with receiving() as receiver:
        press(page, "Webhooks")
        press(page, "Add webhook")
        fill(page, url=receiver.url, description="Rewards")
        press(page, "Save")
        secret = page.locator(".secret").text_content()

        press(page, "Boards")
        press(page, "Add board")
        fill(page, slug="cup")
        page.get_by_label("Period").select_option("manual")
        press(page, "Create board")
        press(page, "Schedule a season")
        tomorrow = f"{timezone.now() + timedelta(days=1):%Y-%m-%dT%H:%M}"
        fill(page, season="spring", ends_at=tomorrow, reason="The spring cup")
        press(page, "Schedule")
        press(page, "spring")

        board = connect(server).board("cup")
        board.fill({"ann": 5, "bo": 3})
        board.send("p-666", 9999, user_name="Zéro")
        press(page, "Close now")
        expect(page.get_by_label("Preview")).to_contain_text("Zéro")
        page.get_by_label("Archive at once").check()
        fill(page, reason="The final is over")
        press(page, "Close season")
        expect(page.locator("h1")).to_contain_text("archived")

        press(page, "Players")
        fill(page, q="zer")
        press(page, "Search")
        press(page, "Zéro")
        press(page, "Ban")
        expect(page.get_by_label("Preview")).to_contain_text("Ranked again")
        fill(page, reason="Impossible score")
        press(page, "Ban player")
        press(page, "cup spring")
        expect(page.locator("tbody tr")).to_have_text(
            [re.compile(r"1\s+ann"), re.compile(r"2\s+bo")]
        )
        assert board.table(season="spring") == [(1, "ann", 5), (2, "bo", 3)]

        eventually(lambda: len(receiver.requests) == 2)
        told = [(each["type"], each["data"]["revision"]) for each in receiver.messages(secret)]
        assert told == [("season.archived", 1), ("season.corrected", 2)]

    press(page, "Webhooks")
    press(page, "Rewards")
    expect(page.locator("tbody .badge")).to_have_text(["delivered", "delivered"])
    press(page, "Audit trail")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile("ada.*Impossible", re.S))


def test_columns_are_added_a_row_at_a_time(server, page):
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(f"{server.url}/admin/add-board/")
    fill(page, slug="league")
    for number, name in enumerate(("gd", "goals"), 1):
        expect(page.locator("fieldset.column:visible")).to_have_count(number)
        page.get_by_role("group", name=f"Column {number}").get_by_label("Name").fill(name)
    page.get_by_role("group", name="Column 2").get_by_label("Order").select_option("low")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    press(page, "Create board")
    expect(page.get_by_text("gd (higher wins), then goals (lower wins)")).to_be_visible()


@pytest.mark.stack("sqlite")
def test_a_league_is_made_and_one_of_its_groups_is_renamed(server, page, connect):
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(f"{server.url}/admin/add-board/")
    expect(page.get_by_label("Group size")).to_be_hidden()
    page.get_by_label("Kind").select_option("teams")
    expect(page.get_by_label("Period")).to_be_hidden()
    page.get_by_label("Kind").select_option("league")
    expect(page.get_by_label("Grace")).to_be_hidden()
    page.get_by_label("Period").select_option("yearly")
    fill(page, **{"slug": "cup", "league1-tiers": "low, high"})
    fill(page, **{"reward1-name": "gold", "reward1-top": "1"})
    press(page, "Create board")
    expect(page.get_by_text("low/high in groups of 30 (7 up, 5 down)")).to_be_visible()

    connect(server).board("cup").send("ann", 1)
    press(page, "Groups")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    press(page, "Rename")
    fill(page, name="Rookies", reason="launch")
    double_click(page, "Rename")
    expect(page.locator("h1")).to_contain_text("Rookies")
    expect(page.locator("tbody tr")).to_have_text([re.compile(r"1\s+ann\s+promotion")])
    go_back(page)
    fill(page, name="Rookies", reason="again")
    press(page, "Rename")
    expect(page.get_by_text("already has this name")).to_be_visible()
    assert [action for _, action, _ in trail()].count("name group") == 1
