import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("history", "0004_tombstone"),
    ]

    operations = [
        migrations.AlterField(
            model_name="tombstone",
            name="table",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="tombstones",
                to="history.finaltable",
            ),
        ),
    ]
