import re

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from rankings.api import keys
from rankings.jobs.schedule import run_what_is_due
from rankings.models import ApiKey, Standing
from rankings.webhooks.announce import ping
from rankings.webhooks.models import Delivery, Webhook
from tests.backoffice.forms import errors, last_audited, preview, submit
from tests.client import bearer

on_one_stack = pytest.mark.stack("sqlite")


@on_one_stack
def test_a_key_is_shown_once_and_can_be_revoked(admin, django_api):
    fields = {"name": "eu", "scopes": ["write", "profile"], "boards": "main, m*"}
    response = admin.post("/admin/keys/add/", fields)
    key = re.search(r"\brk_[\w-]+", response.text)[0]
    assert "no-store" in response["Cache-Control"]
    assert key not in admin.get("/admin/keys/").text + str(Session.objects.get().get_decoded())

    def write():
        keys.forget()
        return django_api.post("/v1/scores", {"user_id": "a", "points": 1}, bearer(key)).status_code

    assert write() == 200
    revoke = f"keys/{ApiKey.objects.get(name='eu').pk}/revoke/"
    submit(admin, revoke, reason="leaked")
    assert (write(), last_audited()) == (401, ("admin ada", "revoke key", "leaked"))
    assert "already revoked" in str(errors(admin, revoke, reason="again"))


@on_one_stack
def test_a_key_for_an_unknown_board_is_made_only_after_a_warning(admin):
    page, fields = preview(admin, "keys/add/", name="eu", scopes=["write"], boards="cupp")
    assert ("cupp" in page.context["warnings"][0], ApiKey.objects.count()) == (True, 0)
    admin.post("/admin/keys/add/", fields)
    assert ApiKey.objects.get().boards == ["cupp"]


@on_one_stack
def test_a_delivered_test_does_not_hide_undelivered_seasons(admin):
    webhook = Webhook.objects.create(url="http://127.0.0.1/hook")
    webhook.deliveries.create(event="season.archived", failures=1)
    webhook.deliveries.create(event="season.corrected", failures=13, due_at=None)
    ping(webhook)
    Delivery.objects.filter(event="ping").update(due_at=None, delivered_at=timezone.now())
    page = admin.get("/admin/webhooks/").text
    assert ("2 undelivered" in page, "1 given up" in page) == (True, True)


@on_one_stack
def test_a_webhook_is_added_tested_resent_and_deleted(admin):
    assert "url" in errors(admin, "webhooks/add/", url="example.com")
    submit(admin, "webhooks/add/", url="http://127.0.0.1/hook", description="rewards")
    at = f"webhooks/{Webhook.objects.get().pk}/"
    assert "ping: a test" in submit(admin, at).text
    Delivery.objects.update(due_at=None, failures=13)
    assert "given up" in admin.get(f"/admin/{at}").text
    assert "waiting" in submit(admin, f"{at}?resend={Delivery.objects.get().pk}").text
    submit(admin, f"{at}delete/", reason="moved")
    assert not Delivery.objects.exists()


def test_a_check_runs_as_a_job_and_shows_what_it_repaired(admin, board):
    Standing.objects.filter(player="ann").update(score=6)
    page = admin.post("/admin/jobs/check/", {"repair": "on", "reason": "doubt"}, follow=True)
    assert page.context["refresh"]
    run_what_is_due()
    assert "All are repaired" in admin.get("/admin/jobs/").text
    assert last_audited() == ("admin ada", "check", "doubt")


@pytest.mark.stack("mysql")
def test_a_rebuild_runs_as_a_job(admin, board):
    submit(admin, "jobs/rebuild/", reason="moved Redis")
    run_what_is_due()
    assert f"Rebuilt {board.slug} all: 3 players." in admin.get("/admin/jobs/").text
