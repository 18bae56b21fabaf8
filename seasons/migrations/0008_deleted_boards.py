from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0007_groups"),
    ]

    operations = [
        migrations.AddField(
            model_name="board",
            name="deleted",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="season",
            name="deleted",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
    ]
