"""The handler for API Gateway, under AWS's runtime client."""

import re
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib import admin
from django.db.migrations.recorder import MigrationRecorder

from rankings.core import sql
from rankings.core.url_ids import quote_id
from rankings.index.windows import Page
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from tests import servers
from tests.client import Api, bearer, ok, refusal
from tests.index.model import PlayedBoard, from_store
from tests.servers import gateway
from tests.servers.lambda_runtime import FunctionError

pytestmark = pytest.mark.stack("mysql")
GATEWAYS = gateway.rest_api_event, gateway.function_url_event


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("DATABASE_URL", "", "DATABASE_URL must name a MySQL database: SQLite's file is lost"),
        ("DATABASE_URL", "sqlite:///rostrum.sqlite3", "must name a MySQL database"),
        ("REDIS_URL", "", "REDIS_URL must be set"),
        ("SECRET_KEY", "", "SECRET_KEY must be set"),
        ("ROSTRUM_DEBUG", "maybe", "ROSTRUM_DEBUG must be true or false"),
    ],
)
def test_a_setting_that_would_lose_data_or_logins_stops_the_start(start, setting, value, message):
    with pytest.raises(FunctionError, match=message):
        start("web", **{setting: value}).invoke({})


def test_ids_pass_through_a_gateway_as_they_are(web, key):
    ids = ["Ann/Bo", "x", "x/ban", "x?y", "%78", "a+b c", "Åsa 漢"]
    for event_for in GATEWAYS:
        api = Api(gateway.client(web, event_for), key)
        board = api.new_board()
        ranks = [board.send(user_id, -n)["rank"] for n, user_id in enumerate(ids, 1)]
        assert ranks == list(range(1, len(ids) + 1))
        for rank, user_id in enumerate(ids, 1):
            assert board.standing(user_id)["rank"] == rank
            assert ok(board.get("/-", user_id=user_id))["rank"] == rank
            page = api.get(f"/leaderboards/{board.slug}/players/{quote_id(user_id)}")
            assert (page.status_code, user_id in page.text) == (200, True)
    assert api.write("DELETE", "/v1/players/x%2Fban").is_success
    assert [row[1] for row in board.table()] == [each for each in ids if each != "x/ban"]


def test_files_arrive_whole_and_monitoring_leaves_nothing_running(
    web, lambda_api, assert_holds_nothing
):
    style = Path(admin.__file__).parent / "static/admin/css/base.css"
    assert lambda_api.get("/static/admin/css/base.css").content == style.read_bytes()
    assert lambda_api.get("/static/pages/logo.svg").content.startswith(b"<svg")
    assert ok(lambda_api.get("/readyz"))["status"] == "ok"
    assert_holds_nothing(web)


def send_form(browser, path, headers=None, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(path).text)[1]
    headers = {"Origin": f"https://{gateway.HOST}", **(headers or {})}
    return browser.post(path, data=fields | {"csrfmiddlewaretoken": token}, headers=headers)


def test_the_first_admin_is_invited_by_one_function_and_logs_in_at_another(start, web):
    migrate, browser, password = start("migrate"), gateway.client(web), "long and unusual"
    invitation = migrate.invoke({})["first_admin"]
    made = send_form(browser, invitation, username="ada", password1=password, password2=password)
    assert "Secure" in made.headers["Set-Cookie"]
    other = gateway.client(web, gateway.function_url_event)
    other.cookies = browser.cookies
    assert other.get("/admin/").status_code == 200
    assert migrate.invoke({})["first_admin"] is None

    proxied = {"X-Forwarded-For": "10.1.1.1"}
    send_form(gateway.client(web), "/admin/login/", proxied, username="ada", password="mistyped")
    assert AccessAttempt.objects.get().ip_address == gateway.CLIENT_ADDRESS


def test_old_tables_are_refused_until_they_are_migrated(lambda_api):
    applied = MigrationRecorder.Migration.objects.get(app="sessions")
    applied.delete()
    try:
        answer = lambda_api.get("/v1/scores")
    finally:
        applied.save()
    assert refusal(answer) == (503, "unavailable")
    assert "migrate" in answer.text
    assert ok(lambda_api.get("/v1/scores"))["data"] == []


def test_a_commit_that_a_frozen_instance_never_delivered_is_in_the_next_read(
    start, lambda_api, key, redis_client, closed_redis, assert_holds_nothing
):
    played = PlayedBoard()
    board, cut_off = lambda_api.board("played"), start("web", REDIS_URL=closed_redis)
    assert board.send("ann", 5)["rank"] == 1
    assert Api(gateway.client(cut_off), key).board("played").send("bo", 7)["rank"] is None
    assert_holds_nothing(cut_off)
    close_other_connections()

    assert board.table() == [(1, "bo", 7), (2, "ann", 5)]
    assert from_store(played.season, [Page(0, 1)])[0].total == 2

    # Nor does a Redis that is too full to catch up go on answering.
    Api(gateway.client(cut_off), key).board("played").send("cy", 9)
    redis_client.config_set("maxmemory", 1)
    try:
        assert board.standing("ann")["rank"] == 3
    finally:
        redis_client.config_set("maxmemory", 0)


@pytest.fixture
def closed_redis():
    with socket.socket() as deaf:
        deaf.bind((servers.HOST, 0))
        yield f"redis://{servers.HOST}:{deaf.getsockname()[1]}/0"


def close_other_connections():
    """As MySQL does with those that have been idle for hours."""
    others = sql.fetch(
        "SELECT id FROM information_schema.processlist WHERE db = %s AND id != CONNECTION_ID()",
        [settings.DATABASES["default"]["NAME"]],
    )
    for (number,) in others:
        # One may just have ended by itself.
        with suppress(*sql.OUTAGES):
            sql.fetch("KILL %s", [number])


def test_an_answer_that_lambda_cannot_carry_is_refused_in_words(
    web, lambda_api, key, assert_holds_nothing
):
    board = lambda_api.new_board()
    metadata = {"padding": "x" * 1900}
    for _ in range(4):
        submit_scores([Submission([Score("ann", 1, board.slug, metadata=metadata)] * 1000)])
    answer = lambda_api.get("/v1/players/ann/export", bearer(key))
    assert refusal(answer) == (413, "too_large")
    assert_holds_nothing(web)
    (season,) = board.seasons()
    export = lambda_api.get(f"/v1/boards/{board.slug}/seasons/{season}/export", bearer(key))
    assert "ann" in export.text
