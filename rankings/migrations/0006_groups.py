"""Adds the group to the keys of the ledger and of the standings. Each table is copied once."""

from typing import Any

from django.db import migrations, models

import players.fields

_GROUP_COLUMN = "ADD COLUMN group_id varbinary(256) NOT NULL DEFAULT ''"
_MYSQL = (
    f"ALTER TABLE rankings_event {_GROUP_COLUMN}, DROP INDEX event_once,"
    " ADD CONSTRAINT event_once UNIQUE (event_id, board_id, user_id, group_id)",
    f"ALTER TABLE rankings_standing {_GROUP_COLUMN}, MODIFY sort_key varbinary(456) NULL,"
    " DROP PRIMARY KEY, ADD PRIMARY KEY (season_id, user_id, group_id)",
)


def change_keys(apps: Any, schema_editor: Any) -> None:
    """Django cannot change a composite primary key by itself. SQLite and TiDB cannot at all."""
    if schema_editor.connection.display_name in ("MariaDB", "MySQL"):
        for statement in _MYSQL:
            schema_editor.execute(statement)
        return
    for name in ("Event", "Standing"):
        model = apps.get_model("rankings", name)
        table, fields = model._meta.db_table, model._meta.concrete_fields
        columns = ",".join(f"`{each.column}`" for each in fields if each.name != "group")
        for index in model._meta.indexes:
            schema_editor.remove_index(model, index)
        schema_editor.execute(f"ALTER TABLE {table} RENAME TO {table}_old")
        schema_editor.create_model(model)
        schema_editor.execute(
            f"INSERT INTO {table} ({columns}, group_id) SELECT {columns}, x'' FROM {table}_old"
        )
        schema_editor.execute(f"DROP TABLE {table}_old")


def _group() -> players.fields.ExactTextField:
    return players.fields.ExactTextField(db_column="group_id", default="", max_length=64)


def _primary_key(*names: str) -> models.CompositePrimaryKey:
    return models.CompositePrimaryKey(*names, serialize=False)


def _link(to: str) -> "models.ForeignKey[Any, Any]":
    return models.ForeignKey(
        to, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )


class Migration(migrations.Migration):
    dependencies = [
        ("players", "0005_player_erased_at"),
        ("rankings", "0005_columns"),
        ("seasons", "0007_groups"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveConstraint("event", "event_once"),
                migrations.AddField("event", "group", _group()),
                migrations.AddConstraint(
                    "event",
                    models.UniqueConstraint(
                        fields=("event_id", "board", "player", "group"), name="event_once"
                    ),
                ),
                migrations.AddField("standing", "group", _group()),
                migrations.AlterField("standing", "pk", _primary_key("season", "player", "group")),
                migrations.AlterField(
                    "standing", "sort_key", players.fields.BytesField(max_length=456, null=True)
                ),
            ]
        ),
        migrations.RunPython(change_keys, atomic=False),
        migrations.CreateModel(
            name="Group",
            fields=[
                ("pk", _primary_key("board", "group")),
                ("board", _link("seasons.board")),
                ("group", _group()),
                ("name", models.CharField(blank=True, max_length=100)),
            ],
            options={"indexes": [models.Index(fields=["board", "name"], name="group_by_name")]},
        ),
        migrations.CreateModel(
            name="Tier",
            fields=[
                ("pk", _primary_key("season", "tier")),
                ("season", _link("seasons.season")),
                ("tier", players.fields.ExactTextField(max_length=40)),
                ("seats", models.BigIntegerField()),
            ],
        ),
    ]
