"""Renames a model, and leaves its table as it is."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("history", "0003_corrections_in_trail")]
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Gap", "Tombstone"),
                migrations.AlterModelTable("Tombstone", "history_gap"),
            ]
        )
    ]
