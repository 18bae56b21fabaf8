from django.db import migrations, models

import players.fields


class Migration(migrations.Migration):
    dependencies = [
        ("rankings", "0004_journal"),
    ]

    operations = [
        migrations.AddField(
            model_name="event",
            name="columns",
            field=players.fields.BytesField(max_length=73, null=True),
        ),
        migrations.AddField(
            model_name="standing",
            name="details",
            field=models.BinaryField(null=True),
        ),
        players.fields.WidenBytesField(
            model_name="standing",
            name="sort_key",
            field=players.fields.BytesField(max_length=440, null=True),
        ),
    ]
