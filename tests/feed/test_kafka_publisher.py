"""The feed on a real Kafka."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from msgspec.structs import replace

from leaderboard_site.monitoring.metrics import Metrics
from rankings.core.kafka import PARTITIONS, KafkaFailed
from rankings.core.visibility import STAFF
from rankings.feed import cursors, publication, publisher
from rankings.feed.models import Publication
from rankings.feed.publication import Lease
from rankings.feed.publisher import FeedPublisher
from rankings.feed.reading import read_changes
from rankings.feed.topic import FeedTopic
from rankings.index import journal, retention
from rankings.jobs.schedule import run_what_is_due
from rankings.models import JournalEntry
from rankings.moderation.erasure import erase_player
from tests.feed.readers import fields, published

pytestmark = pytest.mark.stack("sqlite")


@pytest.fixture
def board(django_api):
    return django_api.new_board()


def later(**delta):
    return time_machine.travel(datetime.now(UTC) + timedelta(**delta))


def catch_up(by=None):
    by = by or FeedPublisher()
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


def told(topic, user_id):
    """The player's scores and the resets, in the order of their partition. None if it has none."""
    partitions = defaultdict(list)
    for record in topic.records(isolation="read_committed"):
        change = json.loads(record.value())
        if change.get("user_id", user_id) == user_id:
            partitions[record.partition()].append(change.get("score", change["type"]))
    return next((each for each in partitions.values() if set(each) != {"reset"}), None)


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
        assert not FeedPublisher().publish_batch()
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
    assert told(feed_topic, "ann") == [1, 2, "reset"]
    assert told(feed_topic, "bo") is None
    assert told(feed_topic, "cy")[-2:] == ["reset", 1]


@pytest.mark.parametrize("is_restarted", [True, False])
def test_a_restored_database_resets_every_partition_once(feed_topic, board, is_restarted):
    running = FeedPublisher()
    board.send("ann", 1)
    catch_up(running)
    backup, newest = Publication.objects.get(), journal.head()
    board.send("ann", 10)
    catch_up(running)
    # What a restore does to the two tables that the publisher reads.
    JournalEntry.objects.filter(pk__gt=newest.id).delete()
    backup.save()

    catch_up(None if is_restarted else running)

    assert metric("rostrum_feed_gap_timestamp_seconds") > 0
    resets = {each["id"] for each in published(feed_topic) if each["type"] == "reset"}
    assert len(resets) == PARTITIONS
    board.send("ann", 100)
    catch_up()
    assert told(feed_topic, "ann") == [1, 11, "reset", 111]


def test_a_reset_is_not_hidden_by_an_aborted_batch_or_a_strangers_record(feed_topic, board):
    board.send("ann", 1)
    catch_up()
    (change,) = read_changes(None, 10, STAFF).data
    topic = FeedTopic()
    assert not topic.publish([replace(change, id="ffff-1-1")] * 100, lambda: False)
    feed_topic.publish([b"not a change"] * 20)

    assert list(topic.last_positions()) == [cursors.parse(change.id).position]
