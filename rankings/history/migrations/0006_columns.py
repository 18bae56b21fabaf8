from django.db import migrations

import players.fields


class Migration(migrations.Migration):
    dependencies = [
        ("history", "0005_tombstones_of_table"),
    ]

    operations = [
        players.fields.WidenBytesField(
            model_name="finalrow",
            name="place",
            field=players.fields.BytesField(max_length=184),
        ),
        players.fields.WidenBytesField(
            model_name="finaltable",
            name="last_key",
            field=players.fields.BytesField(default=b"", max_length=440),
        ),
    ]
