"""Who wins what in a final table."""

from collections.abc import Collection
from typing import NamedTuple

from rankings.core import sql
from rankings.history import final_groups
from rankings.history.models import FinalTable
from seasons.models import Season
from seasons.rewards import reward_for

# A group and a user id, as they are stored.
Holder = tuple[bytes, bytes]


class Winner(NamedTuple):
    holder: Holder
    reward: bytes
    rank: int


class Winners:
    """Reads a complete table, under the tie rule and the rewards that its season ended with."""

    def __init__(self, table: FinalTable, season: Season) -> None:
        # It is gone if another archiver has published a newer one.
        totals = FinalTable.objects.filter(pk=table.pk).values_list("totals", flat=True).first()
        self.rows: int = (totals or {}).get("", 0)
        self._table_id = table.pk
        self._rewards = season.final_rewards
        self._has_groups = season.board.has_groups
        rank = "shared_rank" if season.final_ties == "shared" else "position"
        self._select = f"SELECT group_id, user_id, {rank} FROM history_finalrow"

    def after(self, position: int, rows: int) -> tuple[list[Winner], int]:
        """The winners in so many further rows, in order, and the position to go on from."""
        end = position + rows
        found = sql.fetch(
            f"{self._select} WHERE table_id = %s AND position > %s AND position <= %s"
            " ORDER BY position",
            [self._table_id, position, end],
        )
        spans = self._spans(found)
        winners = self._winners(found, spans)
        if found and not (winners and winners[-1].holder == found[-1][:2]):
            # Nobody further down that group wins either.
            end = max(end, sum(spans[found[-1][0]]))
        return winners, min(end, self.rows)

    def among(self, holders: Collection[Holder]) -> dict[Holder, Winner]:
        if not holders:
            return {}
        found = sql.fetch(
            *sql.select_by_key(
                self._select + sql.using("final_by_player"),
                ("user_id", "table_id", "group_id"),
                [(user_id, self._table_id, group) for group, user_id in holders],
            )
        )
        return {winner.holder: winner for winner in self._winners(found, self._spans(found))}

    def _spans(self, rows: sql.Rows) -> dict[bytes, list[int]]:
        """For each group among these rows: the number of rows before it, and of its own."""
        if not self._has_groups:
            return {b"": [0, self.rows]}
        found = final_groups.stored(self._table_id, {row[0] for row in rows})
        return {group: spans[""] for group, spans in found.items()}

    def _winners(self, rows: sql.Rows, spans: dict[bytes, list[int]]) -> list[Winner]:
        winners = []
        for group, user_id, overall in rows:
            before, total = spans[group]
            if reward := reward_for(self._rewards, overall - before, total):
                winners.append(Winner((group, user_id), reward.name.encode(), overall - before))
        return winners
