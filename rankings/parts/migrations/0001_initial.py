import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Part",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("plan", models.CharField(max_length=200)),
                ("number", models.PositiveIntegerField()),
                ("work", models.CharField(max_length=100)),
                ("argument", models.BinaryField()),
                ("result", models.BinaryField(null=True)),
                ("is_finished", models.BooleanField(default=False)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("held_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("rows_done", models.BigIntegerField(default=0)),
            ],
            options={
                "indexes": [models.Index(fields=["is_finished", "id"], name="part_by_state")],
                "constraints": [
                    models.UniqueConstraint(fields=("plan", "number"), name="part_once")
                ],
            },
        ),
    ]
