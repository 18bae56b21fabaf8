"""Which new grants are held, so that no prize is paid twice.

A claim that is no longer deserved holds every new grant of its reward in its group, and every new
grant of its player in its season. So a grant opens only where all that was paid is still deserved.
"""

from collections.abc import Sequence

from rankings.core import sql
from rankings.rewards.winners import Winner


def held_among(season_id: int, winners: Sequence[Winner]) -> set[Winner]:
    """Those of these new winners whom a claim holds. The season's grants have been reviewed."""
    groups, user_ids = map(set, zip(*(winner.holder for winner in winners), strict=True))
    prizes = set(_overpaid(season_id, "group_id, reward", "grant_by_deserved", "group_id", groups))
    players = set(_overpaid(season_id, "user_id", "grant_once", "user_id", user_ids))
    return {
        winner
        for winner in winners
        for group, user_id in [winner.holder]
        if (group, winner.reward) in prizes or (user_id,) in players
    }


def _overpaid(season_id: int, columns: str, index: str, key: str, among: set[bytes]) -> sql.Rows:
    return sql.fetch(
        f"SELECT DISTINCT {columns} FROM rewards_grant{sql.using(index)} WHERE deserved = %s"
        f" AND state = 'claimed' AND season_id = %s AND {key} IN {sql.marks(len(among))}",
        [False, season_id, *among],
    )
