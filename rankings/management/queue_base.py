"""What the commands that use the queue share."""

from typing import Any

from django.core.management import CommandError

from rankings.intake.transports import queue_transport
from rankings.management.base import RostrumCommand


class QueueCommand(RostrumCommand):
    """Turns a failure of the broker into one sentence."""

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except queue_transport().outages as error:
            reason = str(error).rstrip(".")
            raise CommandError(f"The broker cannot be used (see QUEUE_URL): {reason}.") from error
