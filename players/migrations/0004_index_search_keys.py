from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("players", "0003_fill_name_words")]

    operations = [
        migrations.AddIndex(
            model_name="player",
            index=models.Index(fields=["search_key", "user_id"], name="player_by_name"),
        ),
        migrations.AddIndex(
            model_name="nameword",
            index=models.Index(fields=["search_key", "player"], name="player_by_word"),
        ),
    ]
