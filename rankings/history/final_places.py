"""One player's rows in many published final tables, in one statement."""

from collections.abc import Collection

import msgspec

from rankings.core import sort_keys, sql
from rankings.index.windows import Slice
from seasons.models import Season

# As in any read of a final table, the rows of banned and erased players are closed up.
_REMOVED = "SELECT COUNT(*) FROM history_gap g WHERE g.table_id = t.id"
_PLACES = (
    f"SELECT n.id, t.totals, ({_REMOVED}),"
    f" r.position - ({_REMOVED} AND g.position < r.position),"
    f" r.shared_rank - ({_REMOVED} AND g.position < r.shared_rank),"
    " r.place, p.user_name, r.country, p.avatar_url"
    f" FROM seasons_season n {sql.ORDERED_JOIN} history_finaltable t"
    " ON t.season_id = n.id AND t.edits = n.ranked_edits"
    f" {sql.ORDERED_JOIN} history_finalrow r{sql.using('final_by_player')}"
    " ON r.table_id = t.id AND r.user_id = %s"
    f" {sql.ORDERED_JOIN} players_player p ON p.user_id = r.user_id"
    f" WHERE ({_REMOVED} AND g.position = r.position) = 0 AND n.id IN "
)


def final_places(user_id: str, archived: Collection[Season]) -> dict[int, Slice]:
    """The player's slice by season id, for those of the seasons in which they are ranked."""
    ties = {season.pk: season.board.ties for season in archived}
    rows = sql.fetch(_PLACES + sql.marks(len(ties)), [user_id.encode(), *ties]) if ties else []
    return {
        season_id: Slice(
            total=msgspec.json.decode(totals)[""] - removed,
            position=position,
            rank=shared_rank if ties[season_id] == "shared" else position,
            members=[sort_keys.member(place + user_id.encode(), *profile)],
        )
        for season_id, totals, removed, position, shared_rank, place, *profile in rows
    }
