import django.db.models.deletion
from django.db import migrations, models

import players.fields


class Migration(migrations.Migration):
    dependencies = [
        ("history", "0006_columns"),
    ]

    operations = [
        migrations.AddField(
            model_name="finalrow",
            name="group",
            field=players.fields.ExactTextField(db_column="group_id", default="", max_length=64),
        ),
        players.fields.WidenBytesField(
            model_name="finalrow",
            name="place",
            field=players.fields.BytesField(max_length=200),
        ),
        players.fields.WidenBytesField(
            model_name="finaltable",
            name="last_key",
            field=players.fields.BytesField(default=b"", max_length=456),
        ),
        migrations.CreateModel(
            name="FinalGroup",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "table",
                        "group",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "group",
                    players.fields.ExactTextField(db_column="group_id", default="", max_length=64),
                ),
                ("spans", models.JSONField()),
                (
                    "table",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="groups",
                        to="history.finaltable",
                    ),
                ),
            ],
        ),
    ]
