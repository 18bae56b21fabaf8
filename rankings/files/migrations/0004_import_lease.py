from django.db import migrations, models

import players.fields


class Migration(migrations.Migration):
    dependencies = [
        ("files", "0003_existing_imports"),
    ]

    operations = [
        migrations.CreateModel(
            name="ImportLease",
            fields=[
                (
                    "board",
                    players.fields.ExactTextField(max_length=50, primary_key=True, serialize=False),
                ),
                ("holder", models.CharField(max_length=32)),
                ("held_until", models.DateTimeField()),
            ],
        ),
    ]
