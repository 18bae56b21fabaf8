from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Publication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cursor", models.CharField(blank=True, max_length=50)),
                ("holder", models.CharField(blank=True, max_length=100)),
                ("held_until", models.BigIntegerField(default=0)),
                ("erasures", models.BigIntegerField(default=0)),
                ("gap_at", models.BigIntegerField(default=0)),
            ],
        ),
    ]
