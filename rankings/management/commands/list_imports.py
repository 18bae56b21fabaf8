from typing import Any

from rankings.files.models import Import
from rankings.management.base import RostrumCommand
from rankings.management.import_base import counted
from seasons import clock


class Command(RostrumCommand):
    help = "List the imports, with the ids that --replace and undo_import take."

    def handle(self, **_: Any) -> None:
        for each in Import.objects.select_related("void").order_by("pk"):
            self.stdout.write(
                f"{each.pk:>4}  {clock.to_datetime(each.started_at):%Y-%m-%d %H:%M} UTC"
                f"  {each.state:<10}  {each.name}: {counted(each.rows, 'row')}"
                f" for {', '.join(each.boards)}"
            )
