import re
from datetime import timedelta
from functools import partial
from pathlib import Path

import httpx
import pytest
import time_machine
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponse
from django.test import Client
from django.urls import resolve
from django.utils import timezone

from rankings.backoffice import first_admin
from rankings.backoffice.idempotency import store
from rankings.backoffice.idempotency.models import FormSubmission
from rankings.backoffice.models import Upload
from rankings.jobs.schedule import run_what_is_due
from rankings.models import ApiKey
from rankings.moderation.models import Void
from rankings.webhooks.models import Webhook
from tests.backoffice.conftest import PASSWORD
from tests.backoffice.forms import admin_routes, opened, said
from tests.backoffice.test_roles import addresses  # noqa: F401
from tests.concurrency import at_once

on_one_stack = pytest.mark.stack("sqlite")
HOOK = {"url": "http://127.0.0.1/hook"}


def twice(client, path, fields):
    """A double click: the browser drops the first answer, and its cookies with it."""
    dropped = Client(enforce_csrf_checks=True)
    dropped.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    first = dropped.post(f"/admin/{path}", fields)
    return first, client.post(f"/admin/{path}", fields, follow=True)


def key_in(page):
    return re.search(r"\brk_[\w-]+", page.text)[0]


@on_one_stack
def test_no_route_of_the_admin_runs_twice_for_one_form(admin, addresses, monkeypatch):  # noqa: F811
    calls = []

    def counted(view):
        return lambda request, **path: calls.append(request.path) or HttpResponse(len(calls))

    monkeypatch.setattr(
        "django.core.handlers.base.BaseHandler.make_view_atomic", staticmethod(counted)
    )
    for number, address in enumerate(addresses.values(), 1):
        answers = [admin.post(address, {"csrfmiddlewaretoken": "a"}).text for _ in range(2)]
        assert answers == [str(number)] * 2, address
    assert {resolve(path).func for path in calls} >= {
        view for name, _, view in admin_routes() if name != "index"
    }


def test_no_form_can_be_sent_without_the_token_that_identifies_it():
    assert not [name for name, _, view in admin_routes() if getattr(view, "csrf_exempt", False)]
    templates = Path(settings.TEMPLATES[0]["DIRS"][-1], "admin").rglob("*.html")
    text = "".join(path.read_text() for path in templates)
    forms = re.findall(r'<form[^>]*method="post".*?</form>', text, re.DOTALL)
    assert forms
    assert not [form for form in forms if "{% csrf_token %}" not in form]


def test_a_new_key_is_shown_to_the_second_click_and_stored_nowhere(admin):
    first, second = twice(admin, "keys/add/", opened(admin, "keys/add/", name="eu", scopes="write"))
    assert (key_in(second), ApiKey.objects.count()) == (key_in(first), 1)
    assert "no-store" in second["Cache-Control"]
    stored = [*FormSubmission.objects.values(), *(s.get_decoded() for s in Session.objects.all())]
    assert key_in(first)[3:] not in repr(stored)
    assert "Copy it now" not in repr(stored)


@on_one_stack
def test_a_key_is_not_shown_to_another_session_or_after_a_minute(admin, log_in):
    fields = opened(admin, "keys/add/", name="eu", scopes="write")
    admin.post("/admin/keys/add/", fields)
    pages = [client.post("/admin/keys/add/", fields) for client in (log_in(), Client())]
    with time_machine.travel(timezone.now() + timedelta(seconds=61)):
        pages.append(admin.post("/admin/keys/add/", fields))
    for page in pages:
        assert (page.status_code, "already sent" in page.text) == (409, True)
    assert ApiKey.objects.count() == 1


@on_one_stack
def test_the_first_admin_is_logged_in_by_the_second_click(site):
    client, path = Client(), first_admin.invitation().removeprefix("/admin/")
    fields = opened(client, path, username="ada", password1=PASSWORD, password2=PASSWORD)
    assert twice(client, path, fields)[1].context["user"] == User.objects.get()


@on_one_stack
def test_a_new_password_keeps_the_second_click_logged_in(admin):
    new = {"new_password1": f"{PASSWORD}!", "new_password2": f"{PASSWORD}!"}
    fields = opened(admin, "password_change/", old_password=PASSWORD, **new)
    assert "Your password was changed" in twice(admin, "password_change/", fields)[1].text
    assert (
        "Your password was changed"
        in admin.post("/admin/password_change/", fields, follow=True).text
    )


@on_one_stack
@pytest.mark.parametrize("was_shown", [False, True])
def test_the_first_message_is_shown_once_to_the_second_click(admin, board, was_shown):
    fields = opened(admin, "players/cheat/erase/", reason="asked", understood="on")
    admin.post("/admin/players/cheat/erase/", fields, follow=was_shown)
    page = admin.post("/admin/players/cheat/erase/", fields, follow=True)
    assert said(page) == ["The player is erased."]


@on_one_stack
def test_django_s_own_form_acts_once_and_keeps_the_link_in_its_message(admin):
    fields = opened(admin, "auth/user/add/", username="mo", password1=PASSWORD, password2=PASSWORD)
    for _ in range(2):
        page = admin.post("/admin/auth/user/add/", fields, follow=True)
        assert page.text.count("mo</a>” was added") == 1
    assert User.objects.count() == 2


@on_one_stack
def test_a_changed_form_or_a_new_page_is_a_new_request(admin):
    fields = opened(admin, "webhooks/add/", **HOOK)
    for sent in (fields, fields | {"description": "b"}, opened(admin, "webhooks/add/", **HOOK)):
        twice(admin, "webhooks/add/", sent)
    assert Webhook.objects.count() == 3


@on_one_stack
def test_a_file_is_part_of_its_form(admin):
    fields = opened(admin, "imports/upload/", board="main")
    for points in (b"1", b"1", b"2"):
        file = SimpleUploadedFile("a.csv", b"user_id,points\nann," + points)
        admin.post("/admin/imports/upload/", fields | {"file": file})
    assert Upload.objects.count() == 2


@on_one_stack
def test_downloads_previews_and_strangers_leave_nothing(admin, board):
    path = f"boards/{board.slug}/seasons/all/download/"
    fields = opened(admin, path, format="json")
    assert all(b"cheat" in admin.post(f"/admin/{path}", fields).getvalue() for _ in range(2))
    path = "players/ann/correct/"
    assert (
        "preview_digest"
        in admin.post(
            f"/admin/{path}", opened(admin, path, board=board.slug, points=1, reason="r")
        ).context
    )
    stranger = Client()
    stranger.post("/admin/login/", opened(stranger, "login/", username="ada", password="wrong"))
    assert not FormSubmission.objects.exists()


@on_one_stack
def test_a_form_whose_server_died_is_not_run_again(admin, monkeypatch):
    fields = opened(admin, "webhooks/add/", **HOOK)
    admin.post("/admin/webhooks/add/", fields)
    FormSubmission.objects.update(answered_at=None, encrypted_outcome=None)
    monkeypatch.setattr(store, "LONGEST_WAIT_SECONDS", 0.1)
    assert "has not been answered" in admin.post("/admin/webhooks/add/", fields).text
    assert Webhook.objects.count() == 1


@on_one_stack
def test_outcomes_go_with_an_erasure_and_the_rest_after_a_day(admin, board):
    ban = opened(admin, "players/cheat/ban/", reason="aimbot")
    admin.post("/admin/players/cheat/ban/", ban)
    admin.post("/admin/players/cheat/erase/", {"reason": "asked", "understood": "on"})
    assert FormSubmission.objects.get().encrypted_outcome is None
    assert "already sent" in admin.post("/admin/players/cheat/ban/", ban).text
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        run_what_is_due()
    assert not FormSubmission.objects.exists()


@on_one_stack
def test_a_form_from_before_a_login_is_refused_in_words(admin):
    admin.handler.enforce_csrf_checks = True
    stale = opened(Client(), "login/")
    page = admin.post("/admin/webhooks/add/", stale | HOOK)
    assert (page.status_code, "Nothing was done" in page.text) == (403, True)
    assert admin.post("/admin/login/", stale).url == "/admin/"


def test_one_form_sent_to_two_servers_at_once_acts_once(admin, board, start_server):
    servers = [start_server(SECRET_KEY=settings.SECRET_KEY) for _ in range(2)]
    for path, given in [
        ("ledger/void/?user_id=cheat", {"reason": "r"}),
        ("keys/add/", {"name": "eu", "scopes": "write"}),
        ("webhooks/add/", HOOK),
    ]:
        fields = opened(admin, path, **given)
        cookies = {name: cookie.value for name, cookie in admin.cookies.items()}
        post = partial(httpx.post, data=fields, cookies=cookies, timeout=60, trust_env=False)
        answers = at_once(post, [f"{server.url}/admin/{path}" for server in servers] * 3)
        ((status, _, _),) = {(a.status_code, a.headers.get("Location"), a.text) for a in answers}
        assert status in (200, 302)
    counts = Void.objects.count(), ApiKey.objects.filter(name="eu").count(), Webhook.objects.count()
    assert counts == (1, 1, 1)
