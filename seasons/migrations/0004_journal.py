from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0003_board_rounding"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="season",
            name="index_epoch",
        ),
    ]
