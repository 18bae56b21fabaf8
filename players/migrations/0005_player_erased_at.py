from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("players", "0004_index_search_keys")]

    operations = [
        migrations.AddField(
            model_name="player",
            name="erased_at",
            field=models.BigIntegerField(editable=False, null=True),
        ),
    ]
