from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("seasons", "0008_deleted_boards")]

    # In two steps, so that the rows that exist get null and not the time of the upgrade.
    operations = [
        migrations.AddField("season", "created_at", models.DateTimeField(null=True)),
        migrations.AlterField(
            "season",
            "created_at",
            models.DateTimeField(null=True, default=timezone.now, editable=False),
        ),
    ]
