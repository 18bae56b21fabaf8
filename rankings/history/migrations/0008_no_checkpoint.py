from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("history", "0007_groups"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="finaltable",
            name="last_key",
        ),
        migrations.RemoveField(
            model_name="finaltable",
            name="last_ties",
        ),
    ]
