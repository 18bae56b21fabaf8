"""Reads the tallies of pruned events. A standing is one of those, folded with the ledger's rest."""

from collections.abc import Collection
from typing import Any

import msgspec

from rankings.core import sql
from rankings.models.pruned import PrunedTally
from rankings.models.tallies import TALLY_COLUMNS, tally_from
from seasons.models import Season
from seasons.rules import Tally

SELECT_PRUNED = (
    f"SELECT season_id, user_id, group_id, {','.join(TALLY_COLUMNS)} FROM rankings_prunedtally"
)
_decode_metadata = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def select_pruned(keys: Collection[tuple[bytes, int]], seasons: dict[int, Season]) -> sql.Rows:
    """SELECT_PRUNED of these user ids and season ids. It asks nothing if no board has pruned."""
    wanted = [key for key in keys if seasons[key[1]].board.has_pruned]
    if not wanted:
        return []
    return sql.fetch(*sql.select_by_key(SELECT_PRUNED, ("user_id", "season_id"), wanted))


def tallies_from(rows: sql.Rows) -> dict[tuple[Any, ...], Tally]:
    """From SELECT_PRUNED, by season id, user id and group."""
    return {tuple(row[:3]): tally for row in rows if (tally := tally_from(row[3:]))}


def metadata_from(stored: str) -> dict[str, msgspec.Raw]:
    return _decode_metadata(stored) if stored else {}


def pruned_metadata(
    season: Season, group: str, user_ids: Collection[str]
) -> dict[str, msgspec.Raw]:
    """The metadata of the deciding event, for those of the players whose one has been pruned."""
    if not (user_ids and season.board.has_pruned):
        return {}
    theirs = {"player__in": user_ids, "group": group}
    pruned = PrunedTally.objects.filter(season_id=season.pk, **theirs).exclude(metadata="")
    deciders = dict(season.standings.filter(**theirs).values_list("player", "event_id"))
    return {
        user_id: metadata
        for user_id, stored in pruned.values_list("player", "metadata")
        if (metadata := metadata_from(stored).get(bytes(deciders.get(user_id) or b"").decode()))
    }
