from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from leaderboard_site import environment
from leaderboard_site.server.run import check_before_serving, default_workers, run_server, url_of
from rankings.backoffice import first_admin
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Run the production server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=default_workers(), help="Processes")

    def handle(self, host: str, port: int, workers: int, **_: Any) -> None:
        if workers < 1:
            raise CommandError("--workers must be at least 1.")
        check_before_serving(host, port)
        url = url_of(host, port)
        self.stdout.write(f"Rostrum is at {url}/")
        if first_admin.is_needed():
            self.stdout.write(f"Create the first admin at {url}{first_admin.invitation()}")
        if host not in ("127.0.0.1", "::1", "localhost") and not environment.text("ALLOWED_HOSTS"):
            self.stdout.write("Set ALLOWED_HOSTS to the names by which other machines reach it.")
        self.stdout.flush()
        run_server(host, port, workers)
