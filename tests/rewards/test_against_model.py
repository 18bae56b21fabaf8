"""Random voids, bans, corrections, erasures, claims and releases, against a plain model."""

import random
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest

from rankings.core.progress import no_progress
from rankings.history import archive
from rankings.moderation import voids
from rankings.rewards.claims import release_grant
from seasons.models import Season
from seasons.rewards import Reward
from tests.client import refusal
from tests.moderation.moderator import Killed
from tests.rewards.game import correct, freeze
from tests.rewards.model import Prizes, winners

REWARDS = Reward("gold", top=1), Reward("silver", top=3), Reward("bronze", top_percent=60)
FIELDS = "group", "user_id", "reward", "rank", "state", "deserved"
PLAYERS = [f"p{n}" for n in range(9)]
PAYABLE = "open", "claimed"
ROUNDS = 18


class Play:
    """Does each thing to both Rostrum and the model."""

    def __init__(self, game, moderator, seed, ties, groups):
        self.game, self.moderator, self.ties, self.groups = game, moderator, ties, groups
        self.random = random.Random(seed)
        self.board = game.board(REWARDS, ties=ties, grouped=groups != [None])
        self.events, self.banned, self.prizes, self.ids = {}, set(), Prizes(), {}
        at = Season.objects.get(board__slug=self.board.slug).starts_at.isoformat()
        for user_id in PLAYERS * len(groups):
            self.score(partial(self.board.send, at=at), user_id)
        freeze(self.board)
        self.won, self.payable_before = {}, Counter()

    def score(self, send, user_id):
        event_id, group = f"e{self.random.getrandbits(32)}", self.random.choice(self.groups)
        self.events[event_id] = group, user_id, self.random.choice([-2, -1, 1, 2, 3])
        send(
            user_id,
            self.events[event_id][2],
            event_id=event_id,
            **{"group": group} if group else {},
        )

    def change(self):
        event_id = self.random.choice(list(self.events))
        user_id = self.events[event_id][1]
        kind = self.random.choices(["void", "ban", "unban", "correct", "erase"], [2, 3, 4, 5, 1])[0]
        if kind == "void":
            self.moderator.void(event_id=event_id)
            voids.finish_all(no_progress)
            del self.events[event_id]
        elif kind == "ban":
            self.moderator.ban(user_id)
            self.banned.add(user_id)
        elif kind == "unban" and self.banned:
            self.banned.remove(user_id := self.random.choice(sorted(self.banned)))
            self.moderator.unban(user_id)
        elif kind == "erase" and user_id not in self.banned:
            self.moderator.erase(user_id)
            self.prizes.erase(user_id)
            self.events = {id_: each for id_, each in self.events.items() if each[1] != user_id}
        else:
            self.score(partial(correct, self.board), user_id)
            group = list(self.events.values())[-1][0]
            unpaid = [p for p in self.prizes.all if p.state != "claimed" and p.group == group]
            for prize in unpaid[:1] if self.is_changed(group) else []:
                assert refusal(self.game.claim(self.ids[prize])) == (503, "unavailable")

    def archive(self):
        def die_at_times(done, total):
            if self.random.random() < 0.1:
                raise Killed

        while archive.is_any_due():
            with suppress(Killed):
                archive.archive_due(die_at_times)
        won = self.won = self.winners()
        self.prizes.publish(won)
        # However the table changes, no grant is opened beyond the number that it deserves.
        deserved = Counter((group, reward) for group, _, reward in won)
        assert self.payable() <= self.payable_before | deserved

    def winners(self):
        counted = [each for each in self.events.values() if each[1] not in self.banned]
        return winners(counted, REWARDS, self.ties)

    def is_changed(self, group):
        return any(key[0] == group for key, _ in self.winners().items() ^ self.won.items())

    def payable(self):
        """How many of each reward in each group are paid or open."""
        grants = self.game.grants(board=self.board.slug)
        return Counter((g["group"], g["reward"]) for g in grants if g["state"] in PAYABLE)

    def compare(self):
        """Within a group, both have their grants in the same order, and an id never changes."""
        grants = self.game.grants(board=self.board.slug)
        for group in self.groups:
            listed = [grant for grant in grants if grant["group"] == group]
            prizes = [prize for prize in self.prizes.all if prize.group == group]
            assert [tuple(map(g.get, FIELDS)) for g in listed] == [p.shown() for p in prizes]
            for prize, grant in zip(prizes, listed, strict=True):
                assert self.ids.setdefault(prize, grant["id"]) == grant["id"]

    def claim_or_release(self):
        prize, claim_id = self.random.choice(self.prizes.all), self.random.choice("xy")
        if prize.state == "held" and self.random.random() < 0.4:
            release_grant(self.ids[prize], "a test")
            prize.state = "open"
        answer = self.game.claim(self.ids[prize], claim_id).json()
        assert answer.get("code", answer.get("duplicate")) == self.prizes.claim(prize, claim_id)


@pytest.mark.parametrize(("ties", "groups"), [("earliest", [None]), ("shared", ["x", "y"])])
@pytest.mark.parametrize("seed", [1])
def test_grants_agree_with_the_model(game, moderator, large, monkeypatch, seed, ties, groups):
    monkeypatch.setattr("rankings.history.final_tables.ROWS_IN_A_CHUNK", 4)
    play, seen = Play(game, moderator, f"{seed} {ties}", ties, groups), Counter()
    for _ in range(ROUNDS):
        play.archive()
        play.compare()
        seen.update((prize.state, prize.deserved) for prize in play.prizes.all)
        for _ in range(2):
            play.claim_or_release()
        play.payable_before = play.payable()
        for _ in range(play.random.randint(1, 2)):
            play.change()
    assert {("held", True), ("claimed", False), ("withdrawn", False)} <= set(seen)
