"""Publishes the feed to FEED_URL. Its cursor moves only once Kafka has the changes."""

import logging
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from django.conf import settings

from rankings.core import sql
from rankings.core.periodic import repeat
from rankings.core.visibility import STAFF
from rankings.feed import cursors
from rankings.feed.models import Publication
from rankings.feed.publication import Lease, last_published_entry
from rankings.feed.reading import Changes, CursorExpired, read_changes
from rankings.index import journal
from seasons import clock

if TYPE_CHECKING:
    from rankings.feed.topic import FeedTopic

logger = logging.getLogger(__name__)

CHANGES_IN_A_BATCH = 5000
_TICK_SECONDS = 0.2
_RETRY_SECONDS = 1
_STOP_SECONDS = 3


class FeedPublisher:
    """Every server has one, and that which holds the lease publishes."""

    def __init__(self) -> None:
        self._lease = Lease()
        self._topic: FeedTopic | None = None
        # The cursor up to which the topic is known to agree with the database.
        self._cursor: str | None = None

    def publish_batch(self) -> bool:
        """Returns whether to call it again at once. Kafka's failures are ConnectionErrors."""
        # Its client is an extra.
        from rankings.feed.topic import FeedTopic

        if not (row := self._lease.acquire()):
            self._topic = None
            return False
        if row.cursor == self._cursor == str(cursors.Cursor(journal.head())):
            return False
        topic, self._topic = self._topic, None
        if topic is None:
            # The lease may be lost meanwhile, so the next call looks at it again.
            self._topic, self._cursor = FeedTopic(), None
            return True
        # Before the read, so that changes do not wait out an outage where no erasure reaches them.
        topic.check()
        if row.cursor == self._cursor:
            more = self._publish(topic, row)
        else:
            if self._has_foreign_changes(topic):
                self._reset(topic, "it has changes that the database lacks, as after a restore")
            self._cursor, more = row.cursor, True
        self._topic = topic
        return more

    def release(self) -> None:
        with suppress(*sql.OUTAGES):
            self._lease.release()

    def _publish(self, topic: "FeedTopic", row: Publication) -> bool:
        cursor = cursors.parse(row.cursor) if row.cursor else None
        try:
            batch = read_changes(cursor, CHANGES_IN_A_BATCH, STAFF)
        except CursorExpired:
            self._reset(topic, "changes expired before they could be published")
            start = cursors.oldest(after=cursor.position.id if cursor else 0)
            batch = Changes([], str(start), more=True)
        if batch.data and not topic.publish(batch.data, lambda: self._lease.no_erasure_since(row)):
            return True
        self._lease.save(cursor=batch.next_cursor)
        self._cursor = batch.next_cursor
        return batch.more

    def _reset(self, topic: "FeedTopic", cause: str) -> None:
        """Tells the operator and then the readers. If it dies between, the cause is found again."""
        logger.error("Readers of the feed's topic must start again from exports: %s", cause)
        self._lease.save(gap_at=clock.now())
        entry = journal.append([])
        topic.reset(journal.Position(entry.id, entry.token))

    def _has_foreign_changes(self, topic: "FeedTopic") -> bool:
        """The topic may be ahead of the cursor, but only by entries that the journal has."""
        published = last_published_entry()
        for position in topic.last_positions():
            if position.id > published and not journal.contains(position):
                return True
            # A topic may have more partitions than can be read in one term of the lease.
            self._lease.acquire()
        return False


def start_if_there_is_a_feed(stopping: threading.Event) -> None:
    """Publishes in the background until `stopping` is set, and then hands on the lease."""
    if not settings.FEED_URL:
        return
    publisher, is_waiting = FeedPublisher(), False

    def catch_up() -> None:
        nonlocal is_waiting
        try:
            while not stopping.is_set() and publisher.publish_batch():
                pass
        except ConnectionError as error:
            if not is_waiting:
                logger.warning("The feed is waiting for Kafka: %s", error)
            is_waiting = True
            # Another server may be able to reach it.
            publisher.release()
            stopping.wait(_RETRY_SECONDS)
        else:
            is_waiting = False

    def close() -> None:
        stopping.wait()
        publishing.join(_STOP_SECONDS)
        publisher.release()

    publishing = repeat(catch_up, _TICK_SECONDS, stopping, "publish the feed")
    # Not a daemon, so the process waits for it.
    threading.Thread(target=close, daemon=False).start()
