from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rewards", "0001_initial")]

    operations = [
        migrations.RemoveIndex("grant", "grant_by_replaced"),
        migrations.RemoveField("grant", "replaces"),
        migrations.RemoveField("awarding", "replacing"),
        migrations.AddIndex(
            "grant",
            models.Index(fields=["deserved", "state", "season", "group"], name="grant_by_deserved"),
        ),
    ]
