import django.db.models.deletion
from django.db import migrations, models

import players.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("players", "0005_player_erased_at"),
        ("rankings", "0006_groups"),
        ("seasons", "0007_groups"),
    ]

    operations = [
        migrations.CreateModel(
            name="Awarding",
            fields=[
                (
                    "season",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="awarding",
                        serialize=False,
                        to="seasons.season",
                    ),
                ),
                ("edits", models.BigIntegerField()),
                ("last_grant", models.BigIntegerField(default=0)),
                ("position", models.IntegerField(null=True)),
                ("replacing", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "group",
                    players.fields.ExactTextField(db_column="group_id", default="", max_length=64),
                ),
                ("reward", players.fields.ExactTextField(max_length=64)),
                ("rank", models.IntegerField(db_column="final_rank")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("held", "Held"),
                            ("claimed", "Claimed"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=9,
                    ),
                ),
                ("deserved", models.BooleanField()),
                ("claim_id", players.fields.ExactTextField(max_length=64)),
                ("claimed_at", models.DateTimeField(null=True)),
                (
                    "claimed_by",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="rankings.apikey",
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        db_column="user_id",
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="players.player",
                    ),
                ),
                (
                    "replaces",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="rewards.grant",
                    ),
                ),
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
            options={
                "indexes": [
                    models.Index(fields=["season"], name="grant_by_season"),
                    models.Index(fields=["season", "state"], name="grant_by_state"),
                    models.Index(fields=["season", "group"], name="grant_by_group"),
                    models.Index(fields=["replaces"], name="grant_by_replaced"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("player", "season", "group", "reward"), name="grant_once"
                    )
                ],
            },
        ),
    ]
