"""Erasing a player. `personal_data.py` has the list of places that this reaches."""

from contextlib import suppress

from django.db.models import Max

from players.models import Erasure, erasure_digest, erasure_key
from rankings.audit import audit_trail
from rankings.core import sql
from rankings.history import archive, tombstones
from rankings.index import retention
from rankings.models import Event, Standing
from rankings.moderation import sqlite_files, tasks
from rankings.privacy.personal_data import ErasedPlayer, erase_everywhere
from rankings.privacy.redaction import Redactor
from rankings.queries.careers import unknown_player
from rankings.scoring.changes import change_players, refold
from rankings.scoring.erasures import remember_events
from rankings.scoring.state import LockedPlayer
from seasons import clock
from seasons.models import Season


def erase_player(user_id: str, actor: str, reason: str = "") -> bool:
    """Deletes all that is stored about a player but a keyed hash. False if that is done already."""
    digest = erasure_digest(user_id, erasure_key())

    def change(players: dict[str, LockedPlayer]) -> list[Season] | None:
        player = players[user_id]
        if player.stored_profile is None:
            if not Erasure.objects.filter(digest=digest).exists():
                raise unknown_player(user_id)
            return None
        name = player.profile.user_name
        told = Redactor(user_id, name, certain=True).redact(reason)
        audit_trail.record(actor, "erase", "a player", told)
        remember_events(user_id)
        retention.blank_player(user_id)
        Event.objects.filter(player=user_id).delete()
        # Unranked standings too: a store that lags may still rank them.
        played = Standing.objects.filter(player=user_id).values_list("season_id", "player_id")
        seasons = refold(players, list(played), "erase")
        tombstones.hide(user_id)
        Erasure(digest, _after_every_revision(player), player.banned).save()
        erase_everywhere(ErasedPlayer(user_id, name))
        if not sql.MYSQL:
            tasks.clear_sqlite_files.ask()
        return seasons

    seasons = change_players([user_id], change)
    archive.settle(seasons or ())
    if not sql.MYSQL:
        # The job tries again if this is kept out, or if the process dies first.
        with suppress(*sql.OUTAGES):
            sqlite_files.truncate_wal()
    return seasons is not None


def _after_every_revision(player: LockedPlayer) -> int:
    standings = Standing.objects.filter(player=player.user_id)
    newest: int = standings.aggregate(newest=Max("revision", default=0))["newest"]
    return max(clock.now(), newest + 1, player.erased_at + 1)
