"""Readers of the feed, as docs/feed.md tells users to write them."""

import json
from datetime import datetime
from decimal import Decimal

from rankings.core import teams
from rankings.models import Standing
from seasons import clock
from seasons.points import from_scaled
from tests.client import bearer, ok
from tests.factories import create_key


class HttpFeed:
    def __init__(self, api, boards=(), cursor=None):
        self.api, self.cursor = api, cursor
        self._headers = bearer(create_key("reader", ["feed"], boards))

    def get(self, **params):
        return self.api.get("/v1/changes", self._headers, **params)

    def news(self, limit=1000):
        """All that has changed since the last call."""
        changes = []
        while True:
            page = ok(self.get(limit=limit, **({"cursor": self.cursor} if self.cursor else {})))
            assert len(page["data"]) <= limit
            changes += page["data"]
            self.cursor = page["next_cursor"]
            if not page["more"]:
                return changes


def published(topic, isolation="read_committed"):
    """The topic's changes, which are in order for each player."""
    records = topic.records(isolation=isolation)
    changes = [json.loads(record.value(), parse_float=Decimal) for record in records]
    for record, change in zip(records, changes, strict=True):
        assert (record.key() or b"").decode() == change.get("user_id", change.get("board", ""))
    return changes


def fields(changes, *names):
    return [tuple(change.get(name) for name in names) for change in changes]


def rebuild(changes):
    """The ranked standings that these changes leave. Only each player's need be in order."""
    standings, deleted_by = {}, {}
    for change in changes:
        if "revision" in change:
            where = change["board"], change["season"], change.get("group", ""), change["user_id"]
            standings[where] = change
        elif change["type"].endswith(".deleted"):
            gone = tuple(change[name] for name in ("board", "season") if name in change)
            deleted_by[gone] = max(_commit(change), deleted_by.get(gone, 0))
    return {
        where: (change["score"], change["revision"], _microseconds(change["reached_at"]))
        for where, change in standings.items()
        if change["ranked"] and all(deleted_by.get(where[:n], 0) < _commit(change) for n in (1, 2))
    }


def _commit(change):
    return int(change["id"].partition("-")[0], 16)


def stored_standings():
    """What `rebuild` should give."""
    ranked = Standing.objects.exclude(sort_key=None).filter(season__deleted=False)
    return {
        (s.season.board.slug, s.season.slug, s.group, teams.shown_id(s.player_id)): (
            from_scaled(s.score, s.season.board.decimals),
            s.revision,
            s.at,
        )
        for s in ranked.select_related("season__board")
    }


def _microseconds(text):
    return clock.from_datetime(datetime.fromisoformat(text))
