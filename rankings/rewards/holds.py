"""Pairs new grants with the claims that they replace, so that no prize is paid twice."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef
from msgspec import Struct

from rankings.rewards.models import Grant
from rankings.rewards.winners import Winner


class Replacements(Struct):
    """Goes through the new winners of a table in order, which may come a part at a time.

    Each claim that is no longer deserved is replaced by the best new winner of that reward in that
    group, and by all who tie with them. The fields are those of the last winner to replace one.
    """

    group: str = ""
    reward: str = ""
    rank: int = 0
    claim: int = 0
    # No claim of this reward in this group is left to replace.
    is_spent: bool = False

    def pair(self, season_id: int, winners: Sequence[Winner]) -> list[int | None]:
        """The id of the grant that each replaces, if any. All have one group and one reward."""
        prize = winners[0].holder[0].decode(), winners[0].reward.decode()
        if prize != (self.group, self.reward):
            (self.group, self.reward), self.rank, self.claim, self.is_spent = prize, 0, 0, False
        claims = [] if self.is_spent else self._next_claims(season_id, len(winners))
        self.is_spent = len(claims) < len(winners)
        for winner, claim in zip(winners, claims, strict=False):
            self.rank, self.claim = winner.rank, claim
        rest = winners[len(claims) :]
        return [*claims, *(self.claim if winner.rank == self.rank else None for winner in rest)]

    def _next_claims(self, season_id: int, most: int) -> list[int]:
        claims = Grant.objects.filter(
            ~Exists(Grant.objects.filter(replaces=OuterRef("pk"), deserved=True)),
            season=season_id,
            group=self.group,
            reward=self.reward,
            # Not by state, or its index would be used, which has the claims of every group.
            claimed_at__isnull=False,
            deserved=False,
            pk__gt=self.claim,
        )
        return list(claims.order_by("pk").values_list("pk", flat=True)[:most])
