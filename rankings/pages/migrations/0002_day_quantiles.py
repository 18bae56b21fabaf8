from django.db import migrations


class Migration(migrations.Migration):
    """Only the model gets a new name. Its table stays as it is."""

    dependencies = [("pages", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("DayOutline", "DayQuantiles"),
                migrations.AlterModelTable("DayQuantiles", "pages_dayoutline"),
            ]
        )
    ]
