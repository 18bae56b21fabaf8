from django.db import migrations

import players.fields


class Migration(migrations.Migration):
    dependencies = [
        ("tokens", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="TokenHolder",
            fields=[
                (
                    "digest",
                    players.fields.BytesField(max_length=16, primary_key=True, serialize=False),
                ),
            ],
        ),
    ]
