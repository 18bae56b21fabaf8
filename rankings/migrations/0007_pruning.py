from typing import Any

import django.db.models.deletion
from django.db import migrations, models

import players.fields


def add_lock(apps: Any, schema_editor: Any) -> None:
    apps.get_model("rankings", "PruningLock").objects.create(pk=1)


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0006_hidden_player"),
        ("rankings", "0006_groups"),
        ("seasons", "0010_pruning"),
    ]

    operations = [
        migrations.CreateModel(
            name="PruningCursor",
            fields=[
                (
                    "board",
                    models.OneToOneField(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="seasons.board",
                    ),
                ),
                ("reached", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="PruningLock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PrunedCount",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "season",
                        "import_id",
                        "key_id",
                        "by_token",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("import_id", models.BigIntegerField()),
                ("key_id", models.BigIntegerField()),
                ("by_token", models.BooleanField()),
                ("events", models.BigIntegerField()),
                ("first_received_at", models.BigIntegerField()),
                ("last_received_at", models.BigIntegerField()),
                (
                    "season",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="seasons.season",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PrunedIds",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "player",
                        "board_id",
                        "node",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("board_id", models.BigIntegerField()),
                ("node", models.BigIntegerField()),
                ("digests", models.BinaryField()),
                (
                    "player",
                    models.ForeignKey(
                        db_column="user_id",
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="players.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PrunedRows",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "player",
                        "season_id",
                        "ledger_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("season_id", models.BigIntegerField()),
                ("ledger_id", models.BigIntegerField()),
                (
                    "group",
                    players.fields.ExactTextField(db_column="group_id", default="", max_length=64),
                ),
                ("imported", models.TextField()),
                (
                    "player",
                    models.ForeignKey(
                        db_column="user_id",
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="players.player",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PrunedTally",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "player",
                        "season_id",
                        "group",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("season_id", models.BigIntegerField()),
                (
                    "group",
                    players.fields.ExactTextField(db_column="group_id", default="", max_length=64),
                ),
                ("score", models.BigIntegerField()),
                ("points", models.BigIntegerField()),
                ("at", models.BigIntegerField()),
                ("version", models.BigIntegerField(null=True)),
                ("is_correction", models.BooleanField()),
                ("event_id", players.fields.BytesField(max_length=256)),
                ("details", models.BinaryField(null=True)),
                ("first_at", models.BigIntegerField()),
                ("last_at", models.BigIntegerField()),
                ("metadata", models.TextField(blank=True)),
                (
                    "player",
                    models.ForeignKey(
                        db_column="user_id",
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="players.player",
                    ),
                ),
            ],
        ),
        migrations.RunPython(add_lock, migrations.RunPython.noop),
    ]
