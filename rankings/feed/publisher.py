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
from rankings.feed.publication import Lease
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


class Publisher:
    """Every server has one, and that which holds the lease publishes."""

    def __init__(self) -> None:
        self._lease = Lease()
        self._topic: FeedTopic | None = None

    def publish_batch(self) -> bool:
        """Returns whether to call it again at once. Kafka's failures are ConnectionErrors."""
        # Its client is an extra.
        from rankings.feed.topic import FeedTopic

        if not (row := self._lease.acquire()):
            self._topic = None
            return False
        if row.cursor == str(cursors.Cursor(journal.head())):
            return False
        topic, self._topic = self._topic, None
        if topic is None:
            # The lease may be lost meanwhile, so the next call looks at it again.
            self._topic = FeedTopic()
            return True
        # Before the read, so that changes do not wait out an outage where no erasure reaches them.
        topic.check()
        batch = self._read(row)
        is_published = not batch.data or topic.publish(
            batch.data, lambda: self._lease.no_erasure_since(row)
        )
        self._topic = topic
        if is_published:
            self._lease.save(cursor=batch.next_cursor)
        return batch.more or not is_published

    def release(self) -> None:
        with suppress(*sql.OUTAGES):
            self._lease.release()

    def _read(self, row: Publication) -> Changes:
        cursor = cursors.parse(row.cursor) if row.cursor else None
        try:
            return read_changes(cursor, CHANGES_IN_A_BATCH, STAFF)
        except CursorExpired:
            logger.error("The feed has a gap: changes expired before they could be published")
            self._lease.save(gap_at=clock.now())
            start = cursors.oldest(after=cursor.position.id if cursor else 0)
            return Changes([], str(start), more=True)


def start_if_there_is_a_feed(stopping: threading.Event) -> None:
    """Publishes in the background until `stopping` is set, and then hands on the lease."""
    if not settings.FEED_URL:
        return
    publisher, is_waiting = Publisher(), False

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
