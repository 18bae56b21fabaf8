"""A form that was opened before another change must not undo that change."""

import pytest
from django.contrib.auth.models import User

from rankings.webhooks.models import Webhook
from seasons.models import Season
from tests.backoffice.forms import errors, opened, submit

pytestmark = pytest.mark.stack("sqlite")


def send_from_two_tabs(admin, path, first, second):
    first, second = opened(admin, path, **first), opened(admin, path, **second)
    submit(admin, path, **first)
    assert "changed after you opened" in str(errors(admin, path, **second))


def test_an_old_tab_does_not_shorten_an_extended_season(admin, django_api):
    at = f"boards/{django_api.new_board(period='manual').slug}/"
    dates = {"starts_at": "2090-01-01T00:00", "ends_at": "2090-02-01T00:00", "reason": "r"}
    submit(admin, f"{at}schedule/", season="cup", **dates)
    extended = dates | {"ends_at": "2090-03-01T00:00"}
    delayed = dates | {"starts_at": "2090-01-02T00:00"}
    send_from_two_tabs(admin, f"{at}seasons/cup/dates/", extended, delayed)
    assert Season.objects.get().ends_at.month == 3


def test_an_old_tab_does_not_resume_a_paused_webhook(admin):
    paused = {"url": "http://127.0.0.1/hook"}
    path = f"webhooks/{Webhook.objects.create(**paused).pk}/change/"
    send_from_two_tabs(admin, path, paused, paused | {"active": "on", "description": "Rewards"})
    assert not Webhook.objects.get().active


def test_an_old_tab_does_not_let_a_removed_user_back_in(admin):
    path = f"auth/user/{User.objects.create_user('mo').pk}/change/"
    send_from_two_tabs(admin, path, {}, {"is_active": "on", "is_superuser": "on"})
    assert not User.objects.get(username="mo").is_active
