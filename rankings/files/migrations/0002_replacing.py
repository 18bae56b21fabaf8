import django.db.models.deletion
from django.db import migrations, models

import players.fields


class Migration(migrations.Migration):
    dependencies = [
        ("files", "0001_initial"),
        ("history", "0001_initial"),
        ("players", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="import",
            name="busy_until",
        ),
        migrations.AddField(
            model_name="import", name="columns", field=models.JSONField(default=dict)
        ),
        migrations.AddField(
            model_name="import", name="merged_names", field=models.JSONField(default=list)
        ),
        migrations.AddField(
            model_name="import",
            name="dated_from",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="first_sent_at",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="pending",
            field=models.CharField(
                blank=True,
                choices=[("writing", "Writing"), ("undoing", "Undoing")],
                db_index=True,
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="replaced_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="replaced",
                to="files.import",
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="replacing_void",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="history.void",
            ),
        ),
        migrations.CreateModel(
            name="EarlierEvent",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "record",
                        "ledger_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("ledger_id", models.BigIntegerField()),
                ("is_replaced", models.BooleanField()),
                (
                    "record",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="earlier_events",
                        to="files.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DisplacedEvent",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "record",
                        "ledger_id",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("ledger_id", models.BigIntegerField()),
                ("event_id", players.fields.ExactTextField(max_length=64)),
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
                (
                    "record",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="displaced_events",
                        to="files.import",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["player"], name="displaced_by_player")],
            },
        ),
        migrations.CreateModel(
            name="ReplacedProfile",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "record",
                        "player",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("before", models.JSONField()),
                ("after", models.JSONField()),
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
                (
                    "record",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="profile_changes",
                        to="files.import",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["player"], name="profile_change_by_player")],
            },
        ),
    ]
