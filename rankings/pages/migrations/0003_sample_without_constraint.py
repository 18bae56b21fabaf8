import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("pages", "0002_day_quantiles"),
        ("players", "0006_hidden_player"),
    ]

    operations = [
        migrations.AlterField(
            model_name="ranksample",
            name="player",
            field=models.ForeignKey(
                db_column="user_id",
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="rank_samples",
                to="players.player",
            ),
        ),
    ]
