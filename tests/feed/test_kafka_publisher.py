"""The feed on a real Kafka."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from leaderboard_site.monitoring.metrics import Metrics
from rankings.core.kafka import KafkaFailed
from rankings.feed import publication, publisher
from rankings.feed.publication import Lease
from rankings.feed.publisher import Publisher
from rankings.index import retention
from rankings.jobs.schedule import run_what_is_due
from rankings.moderation.erasure import erase_player
from tests.feed.readers import fields, published

pytestmark = pytest.mark.stack("sqlite")


@pytest.fixture
def board(django_api):
    return django_api.new_board()


def later(**delta):
    return time_machine.travel(datetime.now(UTC) + timedelta(**delta))


def catch_up():
    by = Publisher()
    while by.publish_batch():
        pass
    by.release()


def after_the_read(monkeypatch, happen):
    """Calls `happen` once, while a publisher holds a batch that it has not sent."""

    def read(*args, real=publisher.read_changes):
        batch = real(*args)
        monkeypatch.setattr(publisher, "read_changes", real)
        happen()
        return batch

    monkeypatch.setattr(publisher, "read_changes", read)


def metric(name):
    return next(each.samples[0].value for each in Metrics().collect() if each.name == name)


def test_a_job_publishes_what_the_route_gives_where_no_server_runs(
    feed_topic, board, feed, monkeypatch
):
    monkeypatch.setattr(publisher, "CHANGES_IN_A_BATCH", 7)
    board.fill({f"p{number}": number for number in range(20)})
    assert publication.is_unattended()
    run_what_is_due()
    assert sorted(published(feed_topic), key=lambda each: each["score"]) == feed.news()
    with later(minutes=1):
        assert not publication.is_unattended()


def test_a_publisher_that_dies_before_it_saves_its_place_repeats_in_order(
    feed_topic, board, monkeypatch
):
    board.send("ann", 1)
    board.send("ann", 1)
    with monkeypatch.context() as patch:
        patch.setattr(Lease, "save", lambda *_, **__: None)
        catch_up()
    board.send("ann", 1)
    catch_up()
    assert [change["score"] for change in published(feed_topic)] == [1, 2, 1, 2, 3]


def test_a_player_who_is_erased_while_in_a_batch_is_not_published(feed_topic, board, monkeypatch):
    board.fill({"ann": 3, "bo": 1})
    after_the_read(monkeypatch, lambda: erase_player("ann", "test"))
    catch_up()
    assert sorted(fields(published(feed_topic), "type", "user_id")) == [
        ("erase", "ann"),
        ("score", "bo"),
    ]


def test_a_publisher_that_wakes_after_losing_its_lease_is_fenced(feed_topic, board, monkeypatch):
    def take_over():
        assert not Publisher().publish_batch()
        board.send("ann", 1)
        with later(seconds=10):
            catch_up()

    board.send("ann", 1)
    after_the_read(monkeypatch, take_over)
    with time_machine.travel(datetime.now(UTC), tick=False), pytest.raises(KafkaFailed):
        catch_up()
    assert [change["score"] for change in published(feed_topic, "read_uncommitted")] == [1, 2]


def test_the_journal_waits_a_week_for_the_publisher_and_a_gap_is_reported(
    feed_topic, board, settings
):
    board.send("ann", 1)
    catch_up()
    board.send("ann", 1)
    url, settings.FEED_URL = settings.FEED_URL, ""
    with later(days=6):
        # As a worker does that was not given the setting.
        list(retention.prune())
        settings.FEED_URL = url
        assert metric("rostrum_feed_commits") == 1
        assert metric("rostrum_feed_lag_seconds") >= 6 * 86400
        catch_up()
        assert metric("rostrum_feed_lag_seconds") == 0
        assert metric("rostrum_feed_gap_timestamp_seconds") == 0
        assert retention.has_expired()
        board.send("bo", 1)
    with later(days=14):
        board.send("cy", 1)
        list(retention.prune())
        catch_up()
        assert metric("rostrum_feed_gap_timestamp_seconds") > 0
    assert sorted(fields(published(feed_topic), "user_id", "score")) == [
        ("ann", 1),
        ("ann", 2),
        ("cy", 1),
    ]
