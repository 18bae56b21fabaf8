"""Reads a season into memory while writes go on."""

import logging
import threading
from collections.abc import Iterator
from itertools import chain

from django.db import connection

from rankings.core import catalog, sql
from rankings.index import journal, source
from rankings.index.memory.follower import MemoryFollower
from rankings.index.memory.table import Table
from rankings.index.windows import Update
from seasons.models import Season

logger = logging.getLogger(__name__)


def load(follower: MemoryFollower, season: Season) -> None:
    """Loads a small season before it returns, and a large one in the background.

    It does nothing if the season is held, being loaded or archived.
    """
    if season.pk in follower.loading:
        return
    current = catalog.current_season(season)
    if current is None or current.archived:
        return
    # Outside the lock, since it may wait for a commit.
    position = follower.position or journal.settled_head()
    changed: set[str] = set()
    with follower.lock:
        if season.pk in follower.tables or season.pk in follower.loading:
            return
        follower.start_at(position)
        follower.loading[season.pk] = changed
    chunks = source.whole_season(season)
    try:
        first = next(chunks, [])
        if len(first) < source.ROWS_IN_A_CHUNK:
            _install(follower, season, Table([first]), changed)
        else:
            arguments = follower, season, changed, chain([first], chunks)
            threading.Thread(target=_load_large, args=arguments, name="load", daemon=True).start()
    except BaseException:
        follower.drop(season.pk)
        raise


def _load_large(
    follower: MemoryFollower, season: Season, changed: set[str], chunks: Iterator[list[Update]]
) -> None:
    try:
        if not sql.MYSQL:
            # One scan gains nothing from a cache, and the process would keep its memory.
            sql.fetch("PRAGMA cache_size=-1000")
        table = Table(chunks)
        _install(follower, season, table, changed)
        logger.info("Loaded %s into memory: %d players", season, len(table))
    except Exception as error:
        follower.drop(season.pk)
        is_outage = isinstance(error, sql.OUTAGES)
        logger.warning("Cannot load %s into memory: %s", season, error, exc_info=not is_outage)
    finally:
        connection.close()


def _install(follower: MemoryFollower, season: Season, table: Table, changed: set[str]) -> None:
    """Reads again the players who changed during the scan, and puts the table into service."""
    current = catalog.current_season(season)
    if current is None:
        follower.drop(season.pk)
        return
    with follower.lock:
        # Otherwise it was dropped meanwhile, and has missed changes since.
        if follower.loading.get(season.pk) is changed:
            stored = source.of_standings(season.pk, changed)
            table.apply(stored.get(each) or Update.removal(each, 0) for each in changed)
            follower.note_board(current.board.pk, current.board.revision)
            follower.tables[season.pk] = table
            del follower.loading[season.pk]
