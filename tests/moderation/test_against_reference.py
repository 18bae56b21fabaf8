"""Any run of scores, bans, voids, restores, erasures and archives agrees with a sorted list."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from rankings.consistency.check import Check
from rankings.history import archive
from rankings.moderation import voids
from tests.client import columns
from tests.scoring.reference import Event, ranked
from tests.scoring.test_against_reference import PLAYERS, assert_lists

COUNTRIES = dict(zip(PLAYERS, ["SE", "NO", "SE", None, "SE", "NO"], strict=True))
STEPS = 45


class Story:
    """Does each step both to the product and to plain sets."""

    def __init__(self, board, options, moderator, clock, chance):
        self.board, self.options, self.moderator = board, options, moderator
        self.clock, self.chance = clock, chance
        self.days = [datetime.now(UTC).date()]
        self.events, self.banned, self.erased = [], set(), set()
        self.voids = {}
        self.sent = 0

    def score(self):
        pick, day = self.chance.choice, self.chance.choice(self.days)
        self.sent += 1
        for user_id in self.chance.sample(PLAYERS, 3):
            at = datetime.fromisoformat(f"{day}T09:00:0{pick('012')}Z")
            more = {"correction": "late"} if day < self.days[-1] else {}
            if user_id in self.erased:
                at, more = datetime.now(UTC) + timedelta(seconds=1), {}
            elif more and self.options["rule"] == "latest":
                # Such a correction takes a time of its own, which the reference knows nothing of.
                continue
            event = Event(user_id, f"m{self.sent}", pick([0, 1, 1, 2, -1]), at, None)
            more |= {"event_id": event.event_id, "country": COUNTRIES[user_id]}
            self.board.send(user_id, event.points, at=at.isoformat(), **more)
            self.events.append(event)

    def ban(self):
        user_id = self.chance.choice(self.events).user_id
        self.moderator.ban(user_id)
        self.banned.add(user_id)

    def unban(self):
        if self.banned:
            user_id = self.chance.choice(sorted(self.banned))
            self.moderator.unban(user_id)
            self.banned.remove(user_id)

    def erase(self):
        user_id = self.chance.choice(self.events).user_id
        self.moderator.erase(user_id)
        self.erased.add(user_id)
        self.events = [event for event in self.events if event.user_id != user_id]

    def void(self):
        field = self.chance.choice(["user_id", "event_id"])
        value = getattr(self.chance.choice(self.events), field)
        void = self.moderator.void(**{field: value})
        self.voids[void["id"]] = {event for event in self.events if getattr(event, field) == value}

    def restore(self):
        if self.voids:
            void_id = self.chance.choice(list(self.voids))
            self.moderator.restore({"id": void_id})
            del self.voids[void_id]

    def next_day(self):
        if len(self.days) < 3:
            self.clock.shift(timedelta(days=1))
            self.days.append(datetime.now(UTC).date())

    def rows(self, day, country):
        void = set().union(*self.voids.values())
        counted = [
            event
            for event in self.events
            if event.at.date() == day and event not in void and event.user_id not in self.banned
            if country in ("", COUNTRIES[event.user_id])
        ]
        return ranked(counted, **self.options)

    def check(self):
        for day in self.days:
            country, size = self.chance.choice(["", "", "SE"]), self.chance.randint(1, 3)
            where, rows = {"season": str(day), "country": country}, self.rows(day, country)
            assert_lists(self.board.page(**where), rows, len(rows))
            assert_lists(
                self.board.page(limit=size, page=2, **where), rows[size:][:size], len(rows)
            )
            friends = self.board.page(user_id=PLAYERS, **where)
            assert columns(friends, "rank") == [row.rank for row in rows]
            for n, row in self.chance.sample(list(enumerate(rows)), min(len(rows), 1)):
                around = self.board.around(row.user_id, span=size, **where)
                assert_lists(around, rows[max(n - size, 0) : n + size + 1], len(rows))


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize(
    ("rule", "order", "ties"),
    [("add", "high", "shared"), ("best", "low", "earliest"), ("latest", "high", "shared")],
)
def test_any_history_agrees_with_a_sorted_list(
    django_api, moderator, clock, request, rule, order, ties, size
):
    if size == "large":
        request.getfixturevalue("large")
    options, chance = {"rule": rule, "order": order, "ties": ties}, random.Random(rule + size)
    story = Story(
        django_api.new_board(period="daily", **options), options, moderator, clock, chance
    )
    weights = {"score": 8, "ban": 3, "unban": 3, "void": 3, "restore": 3, "erase": 1, "next_day": 2}

    for step in chance.choices(list(weights), list(weights.values()), k=STEPS):
        step = step if story.events else "score"
        getattr(story, step)()
        # Bans and erasures must show with no job having run, at any size.
        waits_for_jobs = size == "large" and step not in ("ban", "erase")
        if waits_for_jobs or chance.random() < 0.3:
            voids.finish_all()
            archive.archive_due()
        story.check()

    archive.archive_due()
    assert story.board.seasons()[str(story.days[0])]["revision"] > 1
    assert Check().run().differences == 0
