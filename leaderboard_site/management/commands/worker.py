from typing import Any

from django.conf import settings
from django.core.management import CommandError

from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Run the Celery worker and its schedule. Any number may run."

    def handle(self, **_: Any) -> None:
        if not settings.CELERY_BROKER_URL:
            raise CommandError(
                "CELERY_BROKER_URL is not set. Without a broker, `rostrum serve` runs the jobs"
                " itself and no worker is needed."
            )
        # Importing it sets up the app, which needs the broker's address.
        from leaderboard_site.celery import app

        try:
            self.stdout.write(f"The worker takes jobs from {app.connection().as_uri()}")
        except (ValueError, KeyError, TypeError):
            raise CommandError("CELERY_BROKER_URL must look like redis://host:6379/1.") from None
        self.stdout.flush()
        alone: dict[str, Any] = {f"without_{x}": True for x in ("mingle", "gossip", "heartbeat")}
        worker = app.Worker(quiet=True, redirect_stdouts=False, **alone)
        worker.start()
        if worker.exitcode:
            raise CommandError("The worker stopped on an error; its log names the cause.")
