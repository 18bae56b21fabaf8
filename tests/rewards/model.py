"""Grants worked out the slow and plain way, from a list of scores."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction


@dataclass(eq=False)
class Prize:
    group: str | None
    user_id: str | None
    reward: str
    rank: int = 0
    state: str = "withdrawn"
    deserved: bool = False
    claim_id: str | None = None

    def shown(self):
        return self.group, self.user_id, self.reward, self.rank, self.state, self.deserved


def winners(scores, rewards, ties):
    """From (group, user id, points), all scored at one time: {(group, user id, reward): rank}."""
    tables = defaultdict(Counter)
    for group, user_id, points in scores:
        tables[group][user_id] += points
    won = {}
    for group, table in tables.items():
        for position, user_id in enumerate(sorted(table, key=lambda u: (-table[u], u)), 1):
            better = sum(score > table[user_id] for score in table.values())
            rank = better + 1 if ties == "shared" else position
            for each in rewards:
                if rank <= (each.top or math.ceil(len(table) * Fraction(each.top_percent) / 100)):
                    won[group, user_id, each.name] = rank
                    break
    return won


class Prizes:
    """One season's grants, oldest first."""

    def __init__(self):
        self.all = []

    def publish(self, won):
        for prize in (each for each in self.all if each.state != "withdrawn"):
            rank = won.get((prize.group, prize.user_id, prize.reward))
            prize.rank, prize.deserved = rank or prize.rank, rank is not None
            if not rank and prize.state != "claimed":
                prize.state = "withdrawn"
        overpaid = [p for p in self.all if p.state == "claimed" and not p.deserved]
        for (group, user_id, reward), rank in won.items():
            prize = self.find(group, user_id, reward) or self._add(Prize(group, user_id, reward))
            if prize.state == "withdrawn":
                is_paid = any(
                    paid.user_id == user_id or (paid.group, paid.reward) == (group, reward)
                    for paid in overpaid
                )
                prize.state = "held" if is_paid else "open"
                prize.rank, prize.deserved = rank, True

    def find(self, *key):
        return next((p for p in self.all if (p.group, p.user_id, p.reward) == key), None)

    def erase(self, user_id):
        self.all = [p for p in self.all if p.user_id != user_id or p.state == "claimed"]
        for prize in self.all:
            prize.user_id = None if prize.user_id == user_id else prize.user_id

    def claim(self, prize, claim_id):
        """The code of the refusal, or whether it is a duplicate."""
        if prize.state == "claimed":
            return prize.claim_id == claim_id or "already_claimed"
        if prize.state != "open":
            return "not_open"
        prize.state, prize.claim_id = "claimed", claim_id
        return False

    def _add(self, prize):
        self.all.append(prize)
        return prize
