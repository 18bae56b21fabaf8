"""Marks the imports that were cut short, and ties each whole sheet to the events it repeated."""

from typing import Any

from django.db import migrations
from django.db.models import BinaryField, Value
from django.db.models.functions import Right

_CLOCK_SKEW = 3600 * 1_000_000


def mark_unfinished(apps: Any, schema_editor: Any) -> None:
    imports = apps.get_model("files", "Import").objects
    imports.filter(ended_at=None).exclude(void__state="voided").update(pending="writing")
    imports.filter(void__state="voiding").update(pending="undoing")


def link_whole_sheets(apps: Any, schema_editor: Any) -> None:
    """Which rows an import skipped was not stored, only how many. If that is the number of all
    the earlier results that it could have repeated, it repeated those.
    """
    events = apps.get_model("rankings", "Event").objects
    imports = apps.get_model("files", "Import").objects.filter(pending="")
    earlier: list[tuple[set[str], Any, int]] = []
    for record in imports.exclude(ended_at=None).exclude(void__state="voided").order_by("pk"):
        received = record.started_at - _CLOCK_SKEW, record.ended_at + _CLOCK_SKEW
        own = events.filter(import_id=record.pk, received_at__range=received)
        boards, added = set(record.boards), own.count()
        related = [(part, count) for slugs, part, count in earlier if slugs & boards]
        if 0 < record.rows - added == sum(count for _, count in related):
            for part, _ in related:
                rows = part.values_list(Value(record.pk), "pk", Value(False))
                select, values = rows.query.sql_with_params()
                columns = "record_id, ledger_id, is_replaced"
                with schema_editor.connection.cursor() as cursor:
                    cursor.execute(f"INSERT INTO files_earlierevent ({columns}) {select}", values)
        # A row with neither a date nor an event id is never skipped.
        ends = own.alias(last=Right("event_id", 1, output_field=BinaryField()))
        repeatable = ends.exclude(event_id__range=("/i", "/j"), last=b"u")
        earlier.append((boards, repeatable, repeatable.count()))


class Migration(migrations.Migration):
    dependencies = [("files", "0002_replacing"), ("rankings", "0001_initial")]

    operations = [
        migrations.RunPython(mark_unfinished, migrations.RunPython.noop),
        migrations.RunPython(link_whole_sheets, migrations.RunPython.noop),
    ]
