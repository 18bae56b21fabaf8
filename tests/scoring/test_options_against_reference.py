"""Columns, `counted`, `min_results` and `max_results`, with voids, agree with a sorted list."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from rankings.consistency.check import Check
from rankings.history import archive
from tests.client import ok, refusal
from tests.history.fixtures import *  # noqa: F403
from tests.scoring.reference import Event, ranked
from tests.scoring.test_against_reference import PLAYERS

OPTIONS = [
    {"rule": "add", "orders": ["high", "high", "none"]},
    {"rule": "add", "orders": ["none", "low"], "counted": 3, "ties": "earliest"},
    {"rule": "add", "orders": ["none"], "counted": 1, "min_results": 2, "order": "low"},
    {"rule": "add", "counted": 2, "min_results": 3, "max_results": 5},
    {"rule": "best", "orders": ["low", "none", "high"], "max_results": 3},
    {"rule": "best", "orders": ["high", "low"] * 4, "order": "low", "ties": "earliest"},
    {"rule": "latest", "orders": ["none", "high"], "min_results": 2, "max_results": 6},
    {"rule": "latest", "orders": ["none"] * 8},
]


class Story:
    """Does each step both to the product and to a plain list."""

    def __init__(self, api, moderator, chance, *, max_results=None, orders=(), **options):
        self.moderator, self.chance, self.max_results = moderator, chance, max_results
        options = {"order": "high", "ties": "shared"} | options
        self.names = [f"c{number}" for number in range(len(orders))]
        columns = [{"name": n, "order": o} for n, o in zip(self.names, orders, strict=True)]
        body = options | {"columns": columns, "max_results": max_results, "period": "daily"}
        self.board = api.board(ok(api.put("/v1/boards/played", body))["slug"])
        self.options = options | {"orders": orders}
        self.day = datetime.now(UTC).date()
        self.events, self.voids = [], {}

    def counted(self):
        void = set().union(*self.voids.values())
        return [event for event in self.events if event not in void]

    def post(self, event):
        columns = dict(zip(self.names, event.columns, strict=True))
        fields = {"event_id": event.event_id, "at": event.at.isoformat(), "columns": columns}
        return self.board.post(event.user_id, event.points, version=event.version, **fields)

    def score(self):
        pick = self.chance.choice
        # Few distinct values, so that ties of every kind are common.
        points, *columns = (pick([0, 0, 1, 1, -1, -(2**55)]) for _ in range(1 + len(self.names)))
        at = datetime.fromisoformat(f"{self.day}T00:00:0{pick('012')}Z")
        version = pick([None, 1, 2]) if self.options["rule"] == "latest" else None
        event = Event(pick(PLAYERS), f"m{len(self.events)}", points, at, version, tuple(columns))
        response = self.post(event)
        results = sum(each.user_id == event.user_id for each in self.counted())
        if self.max_results and results >= self.max_results:
            assert refusal(response) == (409, "too_many_results")
            return
        self.events.append(event)
        receipt, needed = ok(response), max((self.options.get("min_results") or 0) - results - 1, 0)
        assert receipt.get("results_needed", 0) == needed
        found = [row for row in self.rows() if row[2] == event.user_id]
        shown = receipt["rank"], receipt["score"], receipt.get("columns", {})
        assert shown == (found[0][0], *found[0][3:]) if found else receipt["rank"] is None

    def repeat(self):
        assert ok(self.post(self.chance.choice(self.events)))["duplicate"]

    def void(self):
        event = self.chance.choice(self.events)
        self.voids[self.moderator.void(event_id=event.event_id)["id"]] = {event}

    def restore(self):
        if self.voids:
            void_id = self.chance.choice(list(self.voids))
            self.moderator.restore({"id": void_id})
            del self.voids[void_id]

    def rows(self):
        return [
            (r.rank, r.position, r.user_id, r.score, dict(zip(self.names, r.columns, strict=True)))
            for r in ranked(self.counted(), **self.options)
        ]

    def check(self):
        season, rows = str(self.day), self.rows()
        assert shown(self.board.page(season=season)["data"]) == rows
        assert shown(self.board.page(season=season, user_id=PLAYERS)["data"]) == rows
        for n, row in self.chance.sample(
            list(enumerate(ranked(self.counted(), **self.options))), min(len(rows), 1)
        ):
            around = self.board.around(row.user_id, span=1, season=season)
            assert shown(around["data"]) == rows[max(n - 1, 0) : n + 2]
            standing = self.board.standing(row.user_id, season=season)
            assert shown([standing]) == [rows[n]]
            assert datetime.fromisoformat(standing["reached_at"]) == row.reached_at


def shown(entries):
    fields = "rank", "position", "user_id", "score"
    return [(*(each[field] for field in fields), each.get("columns", {})) for each in entries]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(map(str, options)))
def test_any_history_agrees_with_a_sorted_list(django_api, moderator, clock, options):
    chance = random.Random(str(options))
    story = Story(django_api, moderator, chance, **options)
    story.score()
    for step in chance.choices(["score", "repeat", "void", "restore"], [12, 1, 3, 1], k=70):
        getattr(story, step)()
        story.check()
    assert Check().run().examples == []

    clock.shift(timedelta(days=1))
    archive.archive_due()
    assert story.board.seasons()[str(story.day)]["state"] == "archived"
    for step in ("check", "void", "void", "restore"):
        getattr(story, step)()
        story.check()
    assert Check().run().examples == []
