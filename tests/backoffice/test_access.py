import re
from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from rankings.backoffice.site import site as admin_site
from rankings.webhooks.models import Webhook
from tests.backoffice.conftest import PASSWORD
from tests.backoffice.forms import trail
from tests.statements import statements_run

pytestmark = pytest.mark.stack("sqlite")


def try_login(password, address="127.0.0.1", **extra):
    fields = {"username": "ada", "password": password}
    return Client().post("/admin/login/", fields, REMOTE_ADDR=address, **extra)


def test_no_stock_form_edits_the_rankings(admin):
    request = admin.get("/admin/").wsgi_request
    rights = ("has_add_permission", "has_change_permission", "has_delete_permission")
    admins = admin_site._registry.items()
    edited = {model for model, each in admins if any(getattr(each, r)(request) for r in rights)}
    assert edited == {User, Webhook}


def test_a_form_from_another_site_is_refused(admin, board):
    admin.handler.enforce_csrf_checks = True
    assert admin.post("/admin/players/cheat/ban/", {"reason": "x"}).status_code == 403


def test_wrong_passwords_lock_one_address_out_for_a_while(admin):
    assert [try_login("wrong").status_code for _ in range(5)] == [200] * 4 + [429]
    assert "15 minutes" in try_login(PASSWORD).text
    assert try_login(PASSWORD, "127.0.0.2").status_code == 302
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert try_login(PASSWORD).status_code == 302


def test_a_command_lifts_the_locks_and_is_audited(admin):
    assert [try_login("wrong").status_code for _ in range(5)][-1] == 429
    call_command("axes_reset", stdout=StringIO())
    assert try_login(PASSWORD).status_code == 302
    assert trail() == [("command line", "lift login locks", "1 cleared")]


def test_cookies_are_for_the_admin_alone_and_secure_over_https(admin):
    cookies = try_login(PASSWORD, secure=True).cookies.values()
    assert {(cookie["path"], cookie["secure"]) for cookie in cookies} == {("/admin/", True)}


@pytest.mark.parametrize("path", ["/v1/scores", "/v1/boards", "/leaderboards/main", "/"])
def test_a_login_leaves_no_trace_on_public_paths(admin, path):
    with statements_run() as statements:
        response = admin.get(path)
    assert not response.cookies
    assert "Cookie" not in response.get("Vary", "")
    assert not [text for text in statements if re.search("django_session|auth_", text)]
