import django.db.models.deletion
from django.db import migrations, models

import players.fields


class Migration(migrations.Migration):
    dependencies = [("players", "0001_initial")]

    operations = [
        # The keys are remade faster without their index, which comes back afterwards.
        migrations.AlterField(
            model_name="player", name="search_key", field=players.fields.BytesField(max_length=48)
        ),
        migrations.CreateModel(
            name="NameWord",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "player",
                        "search_key",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "player",
                    models.ForeignKey(
                        db_column="user_id",
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="players.player",
                    ),
                ),
                ("search_key", players.fields.BytesField(max_length=48)),
            ],
        ),
    ]
