from django.db import migrations, models

import players.fields
import seasons.fields


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0006_columns"),
    ]

    operations = [
        migrations.AddField(
            model_name="board",
            name="grouped",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="board",
            name="league",
            field=seasons.fields.LeagueField(blank=True, default=None),
        ),
        migrations.AddField(
            model_name="board",
            name="rewards",
            field=seasons.fields.RewardsField(blank=True, default=tuple),
        ),
        migrations.AddField(
            model_name="board",
            name="teams_of",
            field=players.fields.ExactTextField(
                blank=True, db_index=True, max_length=50, null=True
            ),
        ),
        migrations.AddField(
            model_name="board",
            name="visibility",
            field=models.CharField(
                choices=[("public", "public"), ("unlisted", "unlisted"), ("private", "private")],
                default="public",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="board",
            name="writers",
            field=models.CharField(
                choices=[("servers", "servers"), ("players", "players")],
                default="servers",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="season",
            name="final_rewards",
            field=seasons.fields.RewardsField(default=tuple, editable=False),
        ),
    ]
