from typing import Any

from rankings.audit.audit_trail import COMMAND_LINE
from rankings.history import archive
from rankings.management.split_base import SplitCommand
from rankings.moderation import voids


class Command(SplitCommand):
    help = "Archive every season that is past its grace, and re-rank corrected archives."

    def handle(self, processes: int, **_: Any) -> None:
        # No season is ranked while a void is half way through it.
        voids.finish_all()
        with self.working("Ranking", processes) as progress:
            published = archive.archive_due(progress, COMMAND_LINE)
        for season in published:
            done = "Archived" if season.revision == 1 else "Re-ranked"
            self.stdout.write(f"{done} {season}: revision {season.revision}.")
        for season in (waiting := list(archive.unranked())):
            self.stdout.write(f"{season} is still being changed, and will be ranked after that.")
        if not published and not waiting:
            self.stdout.write("No season is due.")
