"""Pruning at any moment, with repairs, voids, bans and erasures, agrees with a sorted list."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from rankings.consistency.check import Check
from rankings.models import Event as StoredEvent
from rankings.models import Standing
from rankings.pruning import sweep
from rankings.scoring import pruned_ids
from tests.client import bearer, ok, refusal
from tests.scoring.reference import Event, ranked

PLAYERS = ["ann", "bo", "Cé"]
OPTIONS = [
    {"rule": "add", "orders": ["high", "none"], "groups": ["red", "blue"]},
    {"rule": "add", "orders": ["none", "low"], "counted": 3, "ties": "earliest"},
    {"rule": "add", "counted": 2, "min_results": 4, "order": "low", "groups": ["red", "blue"]},
    {"rule": "best", "orders": ["low", "none"], "ties": "earliest", "min_results": 3},
    {"rule": "best", "order": "low", "groups": ["red", "blue"]},
    {"rule": "latest", "orders": ["none", "high"], "min_results": 2},
    {"rule": "latest", "groups": ["red", "blue"]},
]
WEIGHTS = {"score": 14, "repeat": 3, "void": 4, "restore": 2, "wait": 4, "repair": 1, "ban": 1}


class Story:
    """Does each step to a board that prunes, to one that does not, and to a plain list."""

    def __init__(self, api, moderator, prune, chance, *, orders=(), groups=(None,), **options):
        self.api, self.moderator, self.prune, self.chance = api, moderator, prune, chance
        self.groups, self.names = groups, [f"c{number}" for number in range(len(orders))]
        options = {"order": "high", "ties": "shared"} | options
        columns = [{"name": n, "order": o} for n, o in zip(self.names, orders, strict=True)]
        body = options | {"columns": columns, "period": "none", "grouped": bool(groups[0])}
        ok(api.put("/v1/boards/pruned", body | {"keep_events": 2}))
        ok(api.put("/v1/boards/kept", body))
        self.board, self.twin = api.board("pruned"), api.board("kept")
        self.options = options | {"orders": orders}
        self.start = datetime.now(UTC)
        # The group of each event, and when it was received.
        self.events, self.received = {}, {}
        self.voids, self.pruned, self.banned = {}, set(), set()

    def post(self, event, board, points=None):
        fields = {
            "event_id": event.event_id,
            "at": event.at.isoformat(),
            "columns": dict(zip(self.names, event.columns, strict=True)),
            "metadata": {"of": event.event_id} if int(event.event_id) % 4 else None,
            "group": self.events[event],
        }
        return board.post(event.user_id, points or event.points, version=event.version, **fields)

    def score(self):
        pick = self.chance.choice
        # Few distinct values, so that ties of every kind are common.
        points, *columns = (pick([0, 1, 1, 2, -1, -(2**55)]) for _ in range(1 + len(self.names)))
        at = self.start - timedelta(seconds=pick(range(4)))
        version = pick([None, 1, 2]) if self.options["rule"] == "latest" else None
        event = Event(pick(PLAYERS), str(len(self.received)), points, at, version, tuple(columns))
        self.events[event], self.received[event] = pick(self.groups), datetime.now(UTC)
        assert not self.send_to_both(event)["duplicate"]

    def send_to_both(self, event):
        receipt = ok(self.post(event, self.board))
        assert receipt == ok(self.post(event, self.twin)) | {"board": "pruned"}
        return receipt

    def repeat(self):
        event = self.chance.choice(list(self.events))
        assert self.send_to_both(event)["duplicate"]
        assert refusal(self.post(event, self.board, points=77)) == (409, "event_conflict")

    def void(self):
        event = self.chance.choice(list(self.events)[-12:])
        if event in self.pruned:
            body = {"board": "pruned", "event_id": event.event_id}
            response = self.moderator.call("POST", "/v1/voids", body)
            assert refusal(response) == (404, "unknown_event")
            assert "have been pruned, and cannot be voided" in response.text
        else:
            void = self.moderator.void(event_id=event.event_id, user_id=event.user_id)
            self.voids[void["id"]] = event

    def restore(self):
        if self.voids:
            void_id = self.chance.choice(list(self.voids))
            self.moderator.restore({"id": void_id})
            del self.voids[void_id]

    def ban(self):
        user_id = self.chance.choice(list(self.events)).user_id
        (self.moderator.unban if user_id in self.banned else self.moderator.ban)(user_id)
        self.banned ^= {user_id}

    def wait(self):
        count = self.prune(days=self.chance.choice([0.7, 1.5, 2.2]))
        too_old = datetime.now(UTC) - timedelta(days=2)
        due = {each for each in self.events if self.received[each] < too_old}
        due -= {*self.voids.values(), *self.pruned}
        assert count == len(due)
        self.pruned |= due

    def repair(self):
        assert Check().run().examples == []
        Standing.objects.filter(season__board__slug="pruned").exclude(score=None).update(score=5)
        Check(repair=True).run()

    def check(self):
        for group in self.groups:
            counting = [
                event
                for event, its_group in self.events.items()
                if its_group == group and event not in self.voids.values()
                if event.user_id not in self.banned
            ]
            entries = self.entries("pruned", group)
            assert [
                (each["rank"], each["user_id"], each["score"], (*each.get("columns", {}).values(),))
                for each in entries
            ] == [(r.rank, r.user_id, r.score, r.columns) for r in ranked(counting, **self.options)]
            assert entries == self.entries("kept", group)

    def entries(self, slug, group):
        where = {"board": slug, "metadata": "true"} | ({"group": group} if group else {})
        return ok(self.api.get("/v1/scores", bearer(self.api.key), **where))["data"]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(map(str, options)))
def test_any_history_agrees_with_a_sorted_list(django_api, moderator, prune, monkeypatch, options):
    monkeypatch.setattr(sweep, "EVENTS_IN_A_STEP", 3)
    monkeypatch.setattr(sweep, "EVENTS_SEARCHED", 5)
    monkeypatch.setattr(pruned_ids, "DIGESTS_IN_A_NODE", 2)
    chance = random.Random(str(options))
    story = Story(django_api, moderator, prune, chance, **options)
    steps = chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=60)
    for step in ["score", *steps, "wait", "repair"]:
        getattr(story, step)()
        if step != "score":
            story.check()

    assert len(story.pruned) > 10
    assert StoredEvent.objects.count() == 2 * len(story.events) - len(story.pruned)
    assert Check().run().examples == []
