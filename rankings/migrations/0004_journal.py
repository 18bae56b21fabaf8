import logging
import secrets
from typing import Any

from django.conf import settings
from django.db import migrations, models

from rankings.core.refusals import CannotAnswer
from rankings.index.redis.connection import Connection
from seasons import clock


def free_keys_without_a_namespace(apps: Any, _editor: Any) -> None:
    """Deletes this database's keys of format 1 from Redis, where nothing would free them."""
    names = set(apps.get_model("seasons", "Season").objects.values_list("index_name", flat=True))
    if not (settings.REDIS_URL and names):
        return
    try:
        with Connection(settings.REDIS_URL).client() as server:
            for key in server.scan_iter("rostrum:{*", 5000):
                if key.split(b":")[2].decode() in names:
                    server.unlink(key)
    except CannotAnswer as reason:
        logging.warning("Delete the keys that match rostrum:{* from Redis yourself. %s", reason)


def add_first_entry(apps: Any, _editor: Any) -> None:
    """Stores look for open ids only above the oldest entry, so one must come before any write."""
    entries = apps.get_model("rankings", "JournalEntry").objects
    empty_list = b"\x90"
    entries.create(token=secrets.randbits(52), at=clock.now(), changes=empty_list)


class Migration(migrations.Migration):
    dependencies = [
        ("rankings", "0003_mark_returned_players"),
    ]

    operations = [
        migrations.CreateModel(
            name="JournalEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.BigIntegerField()),
                ("at", models.BigIntegerField()),
                ("received_at", models.BigIntegerField(db_index=True, null=True)),
                ("changes", models.BinaryField()),
            ],
            options={
                "verbose_name_plural": "journal",
            },
        ),
        migrations.CreateModel(
            name="RedisNamespace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=8)),
            ],
        ),
        migrations.DeleteModel(
            name="OutboxRow",
        ),
        migrations.DeleteModel(
            name="Pulse",
        ),
        migrations.RunPython(add_first_entry, migrations.RunPython.noop),
        migrations.RunPython(free_keys_without_a_namespace, migrations.RunPython.noop),
    ]
