from argparse import ArgumentParser
from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.management import CommandError

from rankings.core import sql
from rankings.management.base import RostrumCommand


class Command(RostrumCommand):
    help = "Spread the players over database shards, behind the Spider node at DATABASE_URL."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "urls",
            nargs="+",
            metavar="URL",
            help="mysql://user:password@host/database of each shard. The first holds your data",
        )

    def handle(self, urls: list[str], **_: Any) -> None:
        if not sql.SHARDED:
            raise CommandError("DATABASE_URL must name a Spider node: spider://user@host/database.")
        # These need MySQL's driver, which is an extra.
        from rankings.sharding.resharding import lay_out
        from rankings.sharding.shards import Shard, UnfitSetup

        shards = [Shard(*_parts_of(url, number)) for number, url in enumerate(urls, 1)]
        try:
            with self.showing_progress("Moving each table's players") as progress:
                moved = lay_out(shards, progress)
        except UnfitSetup as error:
            raise CommandError(f"{error}.") from error
        self.stdout.write(f"Shards: {len(shards)}. Rows moved: {moved:,}.")


def _parts_of(url: str, number: int) -> tuple[str, int, str, str, str]:
    """An error does not repeat the URL, which may hold a password."""
    fault = CommandError(f"Shard {number} must be mysql://user:password@host:port/database.")
    try:
        parts = urlsplit(url)
        port = parts.port or 3306
    except ValueError:
        raise fault from None
    database = parts.path[1:]
    if parts.scheme != "mysql" or parts.query or not (parts.hostname and database.isidentifier()):
        raise fault
    return (
        parts.hostname,
        port,
        database,
        unquote(parts.username or ""),
        unquote(parts.password or ""),
    )
