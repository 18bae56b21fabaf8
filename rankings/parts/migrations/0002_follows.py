from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("parts", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="part", name="follows", field=models.BigIntegerField(default=0)
        ),
    ]
