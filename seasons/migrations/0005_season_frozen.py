from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("seasons", "0004_journal")]

    operations = [migrations.RenameField("season", "shut", "frozen")]
