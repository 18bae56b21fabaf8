from django.db import migrations, models

import seasons.fields


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0005_season_frozen"),
    ]

    operations = [
        migrations.AddField(
            model_name="board",
            name="columns",
            field=seasons.fields.ColumnsField(default=tuple),
        ),
        migrations.AddField(
            model_name="board",
            name="counted",
            field=models.PositiveSmallIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="board",
            name="max_results",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="board",
            name="min_results",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="board",
            name="public_metadata",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="board",
            name="reset",
            field=models.CharField(blank=True, max_length=9),
        ),
        migrations.AlterField(
            model_name="board",
            name="period",
            field=models.CharField(
                choices=[
                    ("monthly", "monthly"),
                    ("weekly", "weekly"),
                    ("daily", "daily"),
                    ("quarterly", "quarterly"),
                    ("yearly", "yearly"),
                    ("none", "none"),
                    ("manual", "manual"),
                ],
                default="monthly",
                max_length=10,
            ),
        ),
    ]
