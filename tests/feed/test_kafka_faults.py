"""Kills and freezes Kafka, a consumer and the feed's publisher in turn, under writes and reads.

The long run: FAULT_MINUTES=4 pytest -s tests/feed/test_kafka_faults.py
"""

import itertools
import os
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest
from confluent_kafka import KafkaException

from rankings.core import teams
from tests import servers
from tests.client import Api
from tests.feed.readers import published, rebuild
from tests.servers import rabbitmq, wait_until
from tests.servers.commands import rostrum
from tests.site.test_faults import HARMS, MINUTES, Deployment, assert_survives_every_fault
from tests.site.traffic import CANARY

# The long run outlasts every time-out of the clients.
KAFKA_AWAY_SECONDS = 15 if MINUTES else 1
RANKED = (
    "SELECT group_id, user_id, score, revision, at FROM rankings_standing WHERE score IS NOT NULL"
)
WITHOUT_IDS = {"scores": [{"user_id": "no-ids", "points": 1}]}


class Games:
    """Sends each of the traffic's messages, and with it one that has no id but its offset."""

    def __init__(self, topic):
        self._topic, self.without_ids = topic, []

    def publish(self, bodies):
        self._topic.publish(each for body in bodies for each in (body, WITHOUT_IDS))
        self.without_ids += bodies


class WithKafka(Deployment):
    def __init__(self, folder, running, kafka, topic, feed_topic):
        super().__init__(folder, running)
        self.kafka, self.topic, self.feed_topic = kafka, topic, feed_topic
        self.queue, self.erased = Games(topic), []
        self.start_mariadb()
        rostrum(self.env, "migrate")
        self.env |= topic.env | {"FEED_URL": f"{kafka.url}/{feed_topic.name}"}
        self.admin_key = rostrum(
            self.env, "create_key", "a", "--scope=moderate", "--scope=feed"
        ).output
        self.start(
            {
                "first server": servers.serve(self.env, "--workers=1"),
                "second server": servers.serve(self.env, "--workers=1"),
                "first consumer": rabbitmq.consume(self.env),
                "second consumer": rabbitmq.consume(self.env),
            }
        )

    def faults(self):
        parts = {
            "Kafka": self.no_kafka,
            "a consumer": self.no_consumer,
            "the publisher": self.no_publisher,
        }
        return {
            f"{harm} {name}": partial(fault, harm, mend)
            for name, fault in parts.items()
            for harm, mend in HARMS
        }

    @contextmanager
    def no_kafka(self, harm, mend):
        with self.broken(self.kafka, harm, mend):
            time.sleep(KAFKA_AWAY_SECONDS)
            self.erase_a_new_player()
            yield

    @contextmanager
    def no_consumer(self, harm, mend):
        with self.broken(self.parts["first consumer"], harm, mend):
            self.wait_until_counted()
            yield

    @contextmanager
    def no_publisher(self, harm, mend):
        holder = wait_until(self.publisher, "a server publishes")
        group = os.getpgid(int(holder.split()[1]))
        (server,) = (part for part in self.parts.values() if part.pid == group)
        with self.broken(server, harm, mend):
            wait_until(lambda: self.publisher() != holder, "the other server publishes")
            yield

    def publisher(self):
        return self.query("SELECT holder FROM feed_publication")[0][0]

    def erase_a_new_player(self):
        self.erased.append(user_id := f"erased{len(self.erased)}")
        with self.traffic.board(timeout=60) as board:
            board.api.board("main").send(user_id, 1, event_id="e")
            # Time for a publisher to take the score, which it must not do yet.
            time.sleep(0.5)
            Api(board.api.http, self.admin_key).write(
                "DELETE", f"/v1/players/{user_id}"
            ).raise_for_status()

    def wait_until_counted(self):
        """Until enough new messages are counted that some were in each partition."""
        batches = [self.traffic.scores([CANARY]) for _ in range(20)]
        self.traffic.publish(batches)
        ids = ", ".join(f"'{score['event_id']}'" for (score,) in batches)
        counted = f"SELECT 1 FROM rankings_event WHERE event_id IN ({ids})"
        wait_until(lambda: len(self.query(counted)) == len(batches), "they are counted")

    def score_without_ids(self):
        return self.query("SELECT COUNT(*) FROM rankings_event WHERE user_id = 'no-ids'")[0][0]

    def wait_until_healed(self):
        """And until the topic of scores is drained, and the feed's is being filled."""
        self.wait_until_counted()
        super().wait_until_healed()
        self.wait_until_published()

    def wait_until_published(self):
        ((newest,),) = self.query("SELECT MAX(id) FROM rankings_journalentry")

        def is_published():
            ((cursor,),) = self.query("SELECT `cursor` FROM feed_publication")
            return cursor and int(cursor.split("-")[0], 16) >= newest

        wait_until(is_published, "the feed has caught up")


@pytest.mark.stack("sqlite")
@pytest.mark.timeout(400 + 60 * MINUTES)
def test_kafka_and_the_feed_survive_every_fault(tmp_path, kafka, topic, feed_topic):
    with ExitStack() as running:
        deployment = WithKafka(tmp_path, running, kafka, topic, feed_topic)
        assert_survives_every_fault(deployment)
        wait_until(
            lambda: not topic.waiting(), "every offset is committed", despite=(KafkaException,)
        )
        deployment.wait_until_published()
        assert deployment.score_without_ids() == len(deployment.queue.without_ids) > 0
        assert topic.records(".dead") == []
        stored = deployment.query(RANKED)
        ((events,),) = deployment.query("SELECT COUNT(*) FROM rankings_event")

    changes = published(feed_topic)
    rebuilt = [(*where[2:], *standing) for where, standing in rebuild(changes).items()]
    assert sorted(rebuilt) == sorted(
        (group.decode(), teams.shown_id(user_id.decode()), *rest)
        for group, user_id, *rest in stored
    )

    first_told = {change["id"]: change for change in changes}.values()
    revisions = defaultdict(list)
    for change in first_told:
        revisions[change["board"], change.get("group"), change["user_id"]].append(
            change["revision"]
        )
    assert all(each == sorted(each) for each in revisions.values())
    assert sum("points" in change for change in first_told) == events

    of_erased = {(c["user_id"], c["type"]) for c in changes if c["user_id"] in deployment.erased}
    assert of_erased == set(itertools.product(deployment.erased, ["erase"]))
