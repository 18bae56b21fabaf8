"""A site of its own, on SQLite or on MariaDB and Redis, that can be dumped and loaded as SQL."""

import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from tests import servers
from tests.stack import MARIADB_OPTIONS

RELEASES = Path(__file__).with_name("releases")


class Site:
    def __init__(self, folder, settings):
        self.folder, self.settings = folder, settings

    def rostrum(self, *args, **settings):
        """What a command prints. It must succeed."""
        env = servers.environment(self.settings | settings)
        return _output(servers.rostrum_command(*map(str, args)), env=env)

    @contextmanager
    def serving(self):
        with (
            servers.serve(self.settings, "--workers", "1") as server,
            httpx.Client(base_url=server.url, trust_env=False, verify=False, timeout=60) as http,
        ):
            yield server, http

    def dump(self):
        if "DATABASE_URL" in self.settings:
            options = "--skip-comments", "--hex-blob", "--skip-add-locks", "--skip-add-drop-table"
            return _output(self._client("mariadb-dump", *options))
        with closing(self._sqlite()) as database:
            return "".join(f"{line}\n" for line in database.iterdump())

    def execute(self, script):
        if "DATABASE_URL" in self.settings:
            _output(self._client("mariadb"), input=script)
            return
        with closing(self._sqlite()) as database:
            database.executescript(script)

    def _sqlite(self):
        return sqlite3.connect(self.folder / "rostrum.sqlite3")

    def _client(self, program, *options):
        url = urlsplit(self.settings["DATABASE_URL"])
        address = f"--host={url.hostname}", f"--port={url.port}", f"--user={url.username}"
        encoding = "--default-character-set=utf8mb4"
        return [program, "--no-defaults", *address, encoding, *options, url.path[1:]]


@contextmanager
def empty_site(stack_name, folder):
    with ExitStack() as running:
        settings = {"ROSTRUM_DATA_DIR": str(folder)}
        if stack_name == "mysql":
            database = running.enter_context(servers.mariadb(folder / "mariadb", *MARIADB_OPTIONS))
            settings["DATABASE_URL"] = database.url
            settings["REDIS_URL"] = running.enter_context(servers.redis(folder / "redis")).url
        yield Site(folder, settings)


def _output(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=150, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
