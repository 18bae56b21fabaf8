"""Taking banned and erased players out of final tables at once, however long re-ranking takes.

A moderator and a chunk of a table in the making both lock the season's row. So either the
moderator finds the player's row, or the chunk finds the player gone.
"""

from rankings.core import sql, teams
from rankings.history.models import FinalRow, Tombstone
from rankings.models import Standing
from seasons.models import Season


def hide(user_id: str) -> None:
    """Puts a tombstone on each of the player's rows in the final tables."""
    Tombstone.objects.bulk_create(_tombstones_for(user_id), ignore_conflicts=True)


def unhide(user_id: str) -> None:
    """Takes the tombstones off the player's rows again."""
    for tombstone in _tombstones_for(user_id):
        tombstone.delete()


def _tombstones_for(user_id: str) -> list[Tombstone]:
    """Locks the player's frozen seasons, and makes an unsaved tombstone for each of their rows."""
    played = Standing.objects.filter(player=user_id, season__frozen=True)
    seasons = Season.objects.filter(pk__in=list(played.values_list("season", flat=True)))
    list(seasons.order_by("pk").select_for_update().values_list("pk"))
    rows = FinalRow.objects.filter(player=user_id, table__season__deleted=False)
    fields = rows.values("table_id", "position", "country", "country_position")
    return [Tombstone(**each) for each in fields]


def lock_edits(season_id: int) -> int:
    """Locks the season against edits, and returns how many it has had."""
    select = f"SELECT edits FROM seasons_season WHERE id = %s{sql.FOR_SHARE}"
    return int(sql.fetch(select, [season_id])[0][0])


def mark_departed(season_id: int, rows: sql.Rows) -> sql.Rows:
    """Puts tombstones on rows whose players were banned or erased since the snapshot.

    Returns the rows to store, which leave out the erased.
    """
    is_banned: dict[bytes, bool] = dict(
        sql.fetch(
            f"SELECT s.user_id, p.banned FROM rankings_standing s{sql.using('PRIMARY')}"
            f" {sql.ORDERED_JOIN} players_player p ON p.user_id = s.user_id"
            f" WHERE s.season_id = %s AND s.user_id IN {sql.marks(len(rows))}",
            [season_id, *(row[3] for row in rows)],
        )
    )
    is_banned.update((row[3], False) for row in rows if row[3] < teams.ABOVE_ALL_TEAMS)
    Tombstone.objects.bulk_create(
        (
            Tombstone(table_id=table, position=position, country=country, country_position=within)
            for table, position, _, user_id, _, country, within, *_ in rows
            if is_banned.get(user_id, True)
        ),
        ignore_conflicts=True,
    )
    return [row for row in rows if row[3] in is_banned]
