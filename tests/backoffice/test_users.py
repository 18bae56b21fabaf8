from datetime import timedelta
from io import StringIO
from threading import Barrier

import pytest
import time_machine
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.utils import timezone

from rankings.audit import audit_trail
from rankings.backoffice import first_admin
from tests.backoffice.conftest import PASSWORD
from tests.backoffice.forms import errors, submit, trail
from tests.concurrency import at_once

NEW = "another phrase entirely"
PASSWORDS = {"password1": PASSWORD, "password2": PASSWORD}
on_one_stack = pytest.mark.stack("sqlite")


def path_of(name, page="change"):
    return f"auth/user/{User.objects.get(username=name).pk}/{page}/"


def race(*requests):
    """Posts each (client, path, fields) at the same moment."""
    start = Barrier(len(requests))

    def post(request):
        client, path, fields = request
        start.wait()
        try:
            return client.post(path, fields)
        finally:
            connection.close()

    return at_once(post, requests)


@on_one_stack
def test_the_first_admin_needs_the_link_and_uses_it_up(site):
    client, link = Client(), first_admin.invitation()
    fields = {"username": "ada", **PASSWORDS}
    for wrong in ("/admin/setup/", f"{link}x"):
        client.post(wrong, fields)
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        client.post(link, fields)
    assert not User.objects.exists()
    assert "There is no admin yet" in client.get("/admin/login/").text
    assert client.post(link, fields).url == "/admin/"
    assert client.get("/admin/keys/").status_code == 200
    Client().post(link, fields | {"username": "eve"})
    assert [user.username for user in User.objects.all()] == ["ada"]
    assert trail() == [("setup link", "add user", "ada: Superuser")]


def test_of_several_tabs_at_the_link_one_makes_an_admin(site):
    link = first_admin.invitation()
    race(*[(Client(), link, {"username": name, **PASSWORDS}) for name in "aabbcd"])
    assert User.objects.count() == len(trail()) == 1


@on_one_stack
def test_each_change_to_a_user_says_what_happened(admin):
    moderators = Group.objects.get(name="Moderators").pk
    submit(admin, "auth/user/add/", username="mo", groups=[moderators], **PASSWORDS)
    submit(admin, path_of("mo", "password"), password1=NEW, password2=NEW)
    mo = Client()
    mo.post("/admin/login/", {"username": "mo", "password": NEW})
    assert mo.get("/admin/ledger/").status_code == 200
    submit(mo, "password_change/", old_password=NEW, new_password1=PASSWORD, new_password2=PASSWORD)
    submit(admin, path_of("mo"), is_active="on", is_superuser="on")
    submit(admin, path_of("mo"), is_superuser="on")
    assert "changes nothing" in str(errors(admin, path_of("mo"), is_superuser="on"))
    assert trail() == [
        ("admin ada", "add user", "mo: Moderators"),
        ("admin ada", "reset password", "mo"),
        ("admin mo", "change password", "mo"),
        ("admin ada", "change roles", "mo: Moderators → Superuser"),
        ("admin ada", "switch off user", "mo"),
    ]


@on_one_stack
def test_django_s_commands_are_audited_and_ask_outside_a_transaction(site, monkeypatch):
    def answer(prompt):
        assert not connection.in_atomic_block
        return NEW

    monkeypatch.setattr("getpass.getpass", answer)
    call_command("createsuperuser", "--noinput", username="ada", email="", stdout=StringIO())
    call_command("changepassword", "ada", stdout=StringIO())
    assert User.objects.get().check_password(NEW)
    assert trail() == [
        ("command line", "add user", "ada: Superuser"),
        ("command line", "reset password", "ada"),
    ]


@on_one_stack
def test_no_user_changes_without_its_entry(admin, monkeypatch):
    def fail(*args, **kwargs):
        raise OSError("The disk is full.")

    before = list(User.objects.values())
    monkeypatch.setattr(audit_trail, "record", fail)
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
    own = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
    for attempt in (
        lambda: submit(admin, "auth/user/add/", username="mo", **PASSWORDS),
        lambda: submit(admin, path_of("ada", "password"), password1=NEW, password2=NEW),
        lambda: submit(admin, "password_change/", **own),
        lambda: call_command("changepassword", "ada", stdout=StringIO()),
        lambda: call_command("createsuperuser", "--noinput", username="bo", email=""),
    ):
        with pytest.raises(OSError, match="disk is full"):
            attempt()
    assert list(User.objects.values()) == before


@on_one_stack
def test_a_superuser_cannot_shut_themselves_out_or_take_another_name(admin):
    submit(admin, path_of("ada"), username="eve", groups=[Group.objects.first().pk])
    disable = {"usable_password": "false", "unset-password": "on"}
    assert "cannot be disabled" in str(errors(admin, path_of("ada", "password"), **disable))
    assert admin.post(f"/admin/{path_of('ada', 'delete')}", {"post": "yes"}).status_code == 403
    selected = {"action": "delete_selected", "_selected_action": User.objects.get().pk, "post": "y"}
    admin.post("/admin/auth/user/", selected)
    ada = User.objects.get(username="ada", is_active=True, is_superuser=True)
    assert ada.check_password(PASSWORD)


@pytest.mark.parametrize("kept", ["is_active", "is_superuser"])
def test_two_superusers_who_remove_each_other_at_once_leave_one(log_in, kept):
    ada, bo = (log_in(name=name, is_superuser=True) for name in ("ada", "bo"))
    for _ in range(5):
        User.objects.update(is_active=True, is_superuser=True)
        race(
            (ada, f"/admin/{path_of('bo')}", {kept: "on"}),
            (bo, f"/admin/{path_of('ada')}", {kept: "on"}),
        )
        assert User.objects.filter(is_active=True, is_superuser=True).count() == 1
