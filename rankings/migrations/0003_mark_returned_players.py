"""Copies the time of each erasure to its player, if they have come back since."""

import hashlib
from typing import Any

from django.db import migrations

_PLAYERS_IN_A_CHUNK = 5000


def mark_returned_players(apps: Any, schema_editor: Any) -> None:
    players = apps.get_model("players", "Player").objects
    erasures = apps.get_model("players", "Erasure").objects
    if not erasures.exists():
        return
    key = bytes(apps.get_model("players", "ErasureKey").objects.get().secret)
    user_ids = players.order_by("pk").values_list("pk", flat=True)
    last_id = ""
    # An erasure holds only a hash of the id, so every player must be tried.
    while chunk := list(user_ids.filter(pk__gt=last_id)[:_PLAYERS_IN_A_CHUNK]):
        last_id = chunk[-1]
        by_digest = {
            hashlib.blake2s(user_id.encode(), key=key, digest_size=16).digest(): user_id
            for user_id in chunk
        }
        for erasure in erasures.filter(pk__in=by_digest):
            players.filter(pk=by_digest[bytes(erasure.digest)]).update(erased_at=erasure.erased_at)


class Migration(migrations.Migration):
    dependencies = [("players", "0005_player_erased_at"), ("rankings", "0002_erased_event")]

    operations = [migrations.RunPython(mark_returned_players, migrations.RunPython.noop)]
