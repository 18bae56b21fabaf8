"""Gives each correction its audit entry, by which an erasure finds those that name a player."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import migrations

CORRECTIONS_IN_A_CHUNK = 500
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def add_missing_entries(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("history", "AuditEntry").objects
    key_names = dict(apps.get_model("rankings", "ApiKey").objects.values_list("pk", "name"))
    corrections = apps.get_model("rankings", "Event").objects.exclude(correction="").order_by("pk")
    columns = "pk", "player", "correction", "key", "import_id", "received_at", "season"
    seasons = apps.get_model("seasons", "Season").objects
    after = 0
    while chunk := list(
        corrections.filter(pk__gt=after).values_list(*columns)[:CORRECTIONS_IN_A_CHUNK]
    ):
        after = chunk[-1][0]
        played = seasons.filter(pk__in={row[-1] for row in chunk})
        subjects = {
            row[0]: " ".join(row[1:]) for row in played.values_list("pk", "board__slug", "slug")
        }
        about = entries.filter(action="correct", player__in={row[1] for row in chunk})
        recorded = set(
            about.filter(reason__in={row[2] for row in chunk}).values_list("player", "reason")
        )
        missing = []
        for _, user_id, reason, key_id, import_id, received_at, season_id in chunk:
            if (user_id, reason) in recorded:
                continue
            recorded.add((user_id, reason))
            actor = f"import {import_id}" if import_id else "unknown"
            missing.append(
                entries.model(
                    at=EPOCH + timedelta(microseconds=received_at),
                    actor=f"key {key_names[key_id]} (#{key_id})" if key_id in key_names else actor,
                    action="correct",
                    subject=subjects.get(season_id, ""),
                    player_id=user_id,
                    reason=reason,
                )
            )
        entries.bulk_create(missing)


class Migration(migrations.Migration):
    # Running it again adds nothing, so it needs no transaction as long as the ledger.
    atomic = False
    dependencies = [("history", "0002_void_held_by_others"), ("rankings", "0001_initial")]
    operations = [migrations.RunPython(add_missing_entries, migrations.RunPython.noop)]
