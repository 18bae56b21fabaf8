import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from rankings.api.wire import LARGEST_UPLOAD
from tests.backoffice.conftest import PASSWORD
from tests.backoffice.test_in_chromium import fill, press
from tests.browser import browser, open_page  # noqa: F401

pytestmark = pytest.mark.stack("sqlite")


@pytest.fixture
def page(start_server, open_page, settings):  # noqa: F811
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    User.objects.create_superuser("ada", password=PASSWORD)
    page = open_page(f"{start_server().url}/admin/imports/", viewport={"width": 320, "height": 640})
    fill(page, username="ada", password=PASSWORD)
    press(page, "Log in")
    return page


@pytest.fixture
def send(page, tmp_path):
    def send(content):
        path = tmp_path / "night.csv"
        path.write_bytes(content)
        page.get_by_label("File").set_input_files(path)
        press(page, "Upload and preview")

    return send


def confirm(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    fill(page, reason="club night")
    press(page, "Import")
    expect(page.locator(".notice.good")).to_have_text("Scores added: 2.")


def test_a_sheet_is_read_by_picking_columns_and_then_replaced(page, send, django_api):
    header = b"Name,Rating,Rd 1,Total\n"
    press(page, "Upload scores")
    send(header + b"Ann,1900,1,2\nBo,1500,1,3\n")
    expect(page.get_by_role("alert")).to_contain_text("under “Points”")
    page.get_by_label("Points", exact=True).select_option(label="Total: 2, 3")
    press(page, "Preview again")
    confirm(page)

    press(page, "All imports")
    press(page, "Replace")
    send(b"x" * (LARGEST_UPLOAD + 2**20))
    expect(page.locator(".errorlist")).to_contain_text("This file is over 32 MiB")
    send(header + b"Ann,1900,1,2\nann,1500,1,4\n")
    page.get_by_label("Points", exact=True).select_option(label="Total: 2, 4")
    press(page, "Preview again")
    expect(page.get_by_role("alert")).to_contain_text("“Similar names” merge")
    press(page, "Upload another file")
    send(header + b"Ann,1900,1,5\nCy,1500,1,4\n")
    confirm(page)
    assert django_api.board("main").table() == [(1, "Ann", 5), (2, "Cy", 4)]
