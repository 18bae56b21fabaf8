"""How far the feed has been published, and the lease that picks one publisher among the servers."""

import os
import secrets
import socket
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet

from rankings.feed import cursors
from rankings.feed.models import Publication
from rankings.index import journal, retention
from seasons import clock

LEASE = 6 * clock.SECOND


def last_published_entry() -> int:
    """The id of the newest journal entry that the topic has whole, or 0."""
    cursor = Publication.objects.values_list("cursor", flat=True).first()
    return cursors.parse(cursor).last_whole_entry if cursor else 0


def backlog() -> tuple[int, float]:
    """How many commits wait to be published, and the age of the oldest in seconds."""
    return journal.backlog(last_published_entry())


def last_gap_at() -> int:
    return Publication.objects.values_list("gap_at", flat=True).first() or 0


def is_unattended() -> bool:
    """Whether changes wait, and no server has had the lease of late."""
    is_held = Publication.objects.filter(held_until__gt=clock.now() - 5 * LEASE).exists
    return bool(settings.FEED_URL) and not is_held() and backlog()[0] > 0


@retention.follower
def _position() -> int | None:
    """The worker that prunes may lack FEED_URL, so a publisher that ran lately counts too."""
    lately = Publication.objects.filter(held_until__gt=clock.now() - retention.LONGEST_WAIT)
    return last_published_entry() if settings.FEED_URL or lately.exists() else None


class Lease:
    """Clocks that disagree can cost it a change of hands. Kafka keeps the loser from publishing."""

    def __init__(self) -> None:
        self._name = f"{socket.gethostname()[:70]} {os.getpid()} {secrets.token_hex(4)}"

    def acquire(self) -> Publication | None:
        """Takes or renews the lease and gives the row, unless another publisher has it."""
        row, now = Publication.objects.get_or_create(pk=1)[0], clock.now()
        if row.holder == self._name and row.held_until - now > LEASE / 2:
            return row
        if row.holder != self._name and row.held_until > now:
            return None
        ours_or_lapsed = Publication.objects.filter(Q(holder=self._name) | Q(held_until__lte=now))
        ours_or_lapsed.update(holder=self._name, held_until=now + LEASE)
        return self._ours().first()

    def no_erasure_since(self, row: Publication) -> bool:
        """False too if the lease has been lost."""
        return self._ours().filter(erasures=row.erasures).exists()

    def save(self, **fields: Any) -> None:
        self._ours().update(held_until=clock.now() + LEASE, **fields)

    def release(self) -> None:
        self._ours().update(holder="", held_until=clock.now())

    def _ours(self) -> QuerySet[Publication]:
        return Publication.objects.filter(holder=self._name)
