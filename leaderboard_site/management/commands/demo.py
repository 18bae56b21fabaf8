import secrets
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError

from leaderboard_site.demo.game import open_game
from leaderboard_site.demo.past import play_the_past
from leaderboard_site.demo.sandbox import is_sandbox
from leaderboard_site.demo.traffic import start_traffic
from leaderboard_site.demo.world import World
from leaderboard_site.server.run import check_before_serving, run_server
from rankings.api.keys import SCOPES, create_key
from rankings.audit.audit_trail import COMMAND_LINE
from rankings.management.base import RostrumCommand, require_current_schema

HOST = "127.0.0.1"


class Command(RostrumCommand):
    help = "Serve generated players with live traffic, from a temporary data folder."
    # Not until it is known whose database this is.
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, port: int, **_: Any) -> None:
        if not is_sandbox(settings.DATA_DIR):
            raise CommandError("Run this as `rostrum demo`, which gives it its own data folder.")
        check_before_serving(HOST, port)
        self.stderr.write("Generating players and their past seasons...", style_func=str)
        require_current_schema()
        world, url, password = World(), f"http://{HOST}:{port}", secrets.token_urlsafe(12)
        play_the_past(world)
        open_game(world)
        User.objects.create_superuser("admin", password=password)
        start_traffic(world, url, create_key("demo game server", ["write"], [], COMMAND_LINE))
        self.stdout.write(
            f"The demo is at {url}/\n"
            f"  A game    {url}/play\n"
            f"  Admin     {url}/admin/  user: admin  password: {password}\n"
            f"  API docs  {url}/v1/docs\n"
            f"  API key   {create_key('demo', SCOPES, [], COMMAND_LINE)}\n"
            "All its players are generated. Ctrl-C stops it and deletes its data."
        )
        self.stdout.flush()
        run_server(HOST, port, workers=1)
