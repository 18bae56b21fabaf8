"""Picks the rank store from the settings, and hands it what has been committed."""

import logging
from collections.abc import Sequence
from functools import cache

from django.conf import settings

from rankings.core import sql
from rankings.core.refusals import CannotAnswer
from rankings.index import source
from rankings.index.journal import JournalEntry
from rankings.index.memory.store import MemoryStore
from rankings.index.redis.store import RedisStore
from rankings.index.store import Ranks, RankStore, Updates
from rankings.index.windows import Update

logger = logging.getLogger(__name__)


def rank_store() -> RankStore:
    """Cassandra or else Redis, if its URL is set, and otherwise this process's memory."""
    return _store_for(settings.CASSANDRA_URL, settings.REDIS_URL, settings.REDIS_REPLICA_URL)


@cache
def _store_for(cassandra_url: str, redis_url: str, replica_url: str) -> RankStore:
    if cassandra_url:
        # Its driver is an extra.
        from rankings.index.cassandra.store import CassandraStore

        return CassandraStore(cassandra_url)
    return RedisStore(redis_url, replica_url) if redis_url else MemoryStore()


def forget() -> None:
    """Starts the store afresh, for when the whole database has been replaced."""
    _store_for.cache_clear()


def publish(entry: JournalEntry, known: Updates | None = None, *, ranked: bool = False) -> Ranks:
    """Gives the store a committed entry, and returns the ranks that it has, if asked for them.

    The writer of scores has the `known` standings; those of other changes are read. It never fails:
    an error in answer to a score that is saved would have its sender count it twice.
    """
    store, updates = rank_store(), known or {}
    try:
        if unknown := [change for change in entry.changes if change.type != "score"]:
            read = source.by_live_season(source.updates_for(unknown))
            updates = {s: _newest(updates.get(s, ()), read.get(s, ())) for s in {*updates, *read}}
        return store.write(entry, updates, ranked=ranked)
    except (CannotAnswer, *sql.OUTAGES) as reason:
        logger.debug("Left an entry to the journal: %s", reason)
    except Exception:
        logger.exception("Failed to give the rank store a commit")
    store.note_undelivered(entry)
    return {}


def _newest(known: Sequence[Update], read: Sequence[Update]) -> list[Update]:
    """One update for each standing: what was read after the commit is never the older."""
    return list({update.standing_id: update for update in (*known, *read)}.values())
