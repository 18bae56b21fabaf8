import importlib
import json
import logging
import re
import sys
from pathlib import Path

import pytest
import time_machine
from prometheus_client import values

from leaderboard_site.monitoring import logs, request_metrics
from rankings.index import journal
from tests.client import bearer, refusal
from tests.reconciling import reconcile
from tests.site.scraping import TOKEN, scrape

ALERTS = Path(__file__).parents[2] / "deploy/alerts.yaml"


@pytest.fixture
def monitored(django_api, settings, monkeypatch):
    settings.METRICS_TOKEN = TOKEN
    # So that the variable is put back afterwards.
    monkeypatch.setenv(request_metrics.FOLDER_VARIABLE, "")
    # What a worker has from its start: the library's multiprocess mode, and no counts.
    monkeypatch.setattr(values, "ValueClass", values.MultiProcessValue())
    importlib.reload(request_metrics)
    with request_metrics.shared_by_workers():
        yield django_api


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize("token", ["", TOKEN])
def test_metrics_need_their_token_even_from_loopback(django_api, settings, token):
    settings.METRICS_TOKEN = token
    for headers in (None, {"Authorization": "Bearer "}, bearer("wrong"), bearer(django_api.key)):
        assert refusal(django_api.get("/metrics", headers)) == (401, "unauthorized")


@pytest.mark.stack("sqlite")
def test_a_client_cannot_make_up_labels(monitored):
    paths = {
        "/v1/scores": "scores",
        "/v1/scores/ann": "player",
        "/v1/scores/ann/around": "around",
        "/v1/scores/ann/else": "api",
        "/leaderboards/main": "pages",
        "/wp-login.php": "other",
        "*": "other",
    }
    for path in paths:
        request_metrics.count(request_metrics.label_of(path), "BREW", 200, 0.001)
    request_metrics.flush()
    series = {
        (sample.labels["route"], sample.labels["method"], sample.labels["status"])
        for metric in request_metrics.collect()
        for sample in metric.samples
    }
    assert series == {(route, "other", "200") for route in paths.values()}


@pytest.mark.stack("sqlite")
def test_each_request_reaches_its_bucket_once(monitored):
    for batch in [(0.001, 0.002), (), (0.002, 11)]:
        for seconds in batch:
            request_metrics.count("pages", "GET", 200, seconds)
        request_metrics.flush()
    value = scrape(monitored)
    buckets = [value("request_seconds_bucket", le=le) for le in ("0.001", "0.0025", "10.0", "+Inf")]
    assert buckets == [1, 3, 3, 4]
    assert value("requests_total") == value("request_seconds_count") == 4
    assert value("request_seconds_sum") == pytest.approx(11.005)


@pytest.mark.stack("sqlite")
def test_a_season_is_overdue_once_its_grace_has_passed(monitored):
    with time_machine.travel("2026-03-31T12:00:00Z"):
        monitored.board("main").send("ann", 1)
    for moment, overdue in [("00:04:00", 0), ("00:06:00", 1)]:
        with time_machine.travel(f"2026-04-01T{moment}Z"):
            assert scrape(monitored)("seasons_overdue") == overdue


@pytest.mark.stack("mysql")
def test_what_redis_lacks_ages_until_it_is_replayed(monitored, redis_client):
    monitored.new_board().send("ann", 1)
    redis_client.flushall()
    assert scrape(monitored)("index_seasons", state="ready") == 0
    reconcile()
    with time_machine.travel("2026-03-01T10:00:00Z", tick=False) as clock:
        journal.append([])
        clock.shift(90)
        journal.append([])
        value = scrape(monitored)
        assert (value("outbox_rows"), value("outbox_age_seconds")) == (2, 90)
    reconcile()
    value = scrape(monitored)
    assert (value("outbox_rows"), value("outbox_age_seconds")) == (0, 0)
    assert value("index_seasons", state="ready") == value("index_seasons") == 1


@pytest.mark.stack("mysql")
def test_the_queue_is_measured_and_every_alert_names_a_real_metric(monitored, queue, settings):
    request_metrics.count("pages", "GET", 200, 0.001)
    request_metrics.flush()
    queue.publish([b"1", b"2"])
    settings.FEED_URL = "kafka://127.0.0.1/changes"
    value = scrape(monitored)
    assert (value("queue_messages"), value("queue_consumers"), value("queue_up")) == (2, 0, 1)
    names = set(re.findall(r"rostrum_(\w+)", ALERTS.read_text()))
    assert names
    assert [name for name in names if value(name) is None] == ["cassandra_up"]

    settings.QUEUE_URL = settings.QUEUE_URL.replace(":guest@", ":wrong@")
    value = scrape(monitored)
    assert (value("queue_up"), value("queue_messages"), value("database_up")) == (0, None, 1)


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize("formatter", [logs.JsonLines(), logs.Text()], ids=["json", "text"])
@pytest.mark.parametrize(
    "text",
    [
        "mysql://rostrum:hunter2@db/rostrum",
        "redis+sentinel://:p@hunter2@one:26379,two:26379/name",
        "Authorization: Bearer hunter2",
        "redis://host/0?password=hunter2&db=1",
        "redis+sentinel://one,two/name?sentinel_password=hunter2",
        "mysql://db/rostrum?passwd=hunter2",
        "rk_hunter2hunter2hunter2hunter2",
        "rt_hunter2.hunter2hunter2hunter2hunter2",
    ],
)
def test_logs_hold_no_secret(formatter, text):
    try:
        raise ValueError(text)
    except ValueError:
        fields = {"msg": "Saw %s", "args": (text,), "exc_info": sys.exc_info(), "also": text}
    line = formatter.format(logging.makeLogRecord(fields | {"levelname": "ERROR"}))
    assert "[hidden]" in line
    assert "hunter2" not in line


@pytest.mark.stack("sqlite")
def test_a_log_record_is_one_line_of_json():
    fields = {"msg": "Two\nlines", "levelname": "INFO", "code": "invalid", "request": object()}
    line = logs.JsonLines().format(logging.makeLogRecord(fields))
    record = json.loads(line)
    assert "\n" not in line
    assert (record["message"], record["level"], record["code"]) == ("Two\nlines", "info", "invalid")
    assert "request" not in record


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("QUEUE_URL", "amqp://guest:hunter2@host:port"),
        ("ROSTRUM_TRUSTED_PROXIES", "*"),
        ("ROSTRUM_LOG_FORMAT", "xml"),
    ],
)
def test_a_bad_setting_stops_start_up_by_name(rostrum, name, value):
    result = rostrum("check", **{name: value})
    assert result.returncode == 1
    assert result.stderr.startswith(f"{name} must")
    assert "hunter2" not in result.stderr
