import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0005_player_erased_at"),
    ]

    operations = [
        migrations.CreateModel(
            name="HiddenPlayer",
            fields=[
                (
                    "player",
                    models.OneToOneField(
                        db_column="user_id",
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="players.player",
                    ),
                ),
            ],
        ),
    ]
