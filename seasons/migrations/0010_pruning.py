from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0009_season_created_at"),
    ]

    operations = [
        migrations.AddField(
            model_name="board",
            name="has_pruned",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="board",
            name="keep_events",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
    ]
