"""A private, seeded Rostrum: its stores, its server, and the cost of its bulk commands."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import MySQLdb
from redis import Redis

from benchmark import boards, players, report
from benchmark.errors import BenchmarkFailed
from benchmark.setups import Setup
from benchmark.wrk import Target
from tests import servers
from tests.servers import processes
from tests.servers.commands import Finished, rostrum

# The peer's PostgreSQL gets as much buffer memory; see nakama/README.md.
MARIADB_OPTIONS = (
    "--innodb-flush-log-at-trx-commit=1",
    "--innodb-buffer-pool-size=2G",
    "--innodb-log-file-size=1G",
    "--innodb-buffer-pool-dump-pct=100",
)
MANUAL_SEASON = (
    "change_board main --period=manual",
    "season schedule main first --starts=2020-01-01 --ends=2100-01-01",
)
IMPORT_GOAL = 25_000
BULK_GOAL = 100_000


def run_sql(settings: dict[str, str], statement: str) -> tuple[tuple[Any, ...], ...]:
    """Runs one statement on the MariaDB that these settings name."""
    url = urlsplit(settings["DATABASE_URL"])
    with MySQLdb.connect(
        url.hostname, url.username, database=url.path[1:], port=url.port, autocommit=True
    ) as link:
        cursor = link.cursor()
        cursor.execute(statement)
        return tuple(cursor.fetchall())


@dataclass(frozen=True)
class Stack:
    target: Target
    settings: dict[str, str]
    pid: int

    def run_sql(self, statement: str) -> tuple[tuple[Any, ...], ...]:
        return run_sql(self.settings, statement)

    def resident_bytes(self) -> int:
        return processes.resident_bytes_with_children(self.pid)

    def time_export(self) -> None:
        rows = boards.count_standings(self.target)["main"]
        report.command("export", rostrum(self.settings, "export_standings"), rows, BULK_GOAL)

    def check(self, *flags: str) -> None:
        rows = sum(boards.count_standings(self.target).values())
        report.command("check", rostrum(self.settings, "check_index", *flags), rows, BULK_GOAL)


@contextmanager
def data_folder(kept: Path | None = None) -> Iterator[Path]:
    """The folder to keep the data in, or else a temporary one."""
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        folder = Path(kept or scratch).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def start_stores(
    running: ExitStack, folder: Path, setup: Setup, *mariadb_options: str
) -> dict[str, str]:
    """Starts what a set-up needs, migrates its database, and returns Rostrum's settings."""
    settings = {"ROSTRUM_DATA_DIR": str(folder / "rostrum")}
    if setup is not Setup.SQLITE:
        database = servers.mariadb(folder / "mariadb", *MARIADB_OPTIONS, *mariadb_options)
        settings["DATABASE_URL"] = running.enter_context(database).url
    if setup is Setup.REDIS:
        settings["REDIS_URL"] = running.enter_context(servers.redis(folder / "redis")).url
    rostrum(settings, "migrate")
    return settings


@contextmanager
def private_stack(
    folder: Path,
    player_count: int,
    setup: Setup = Setup.REDIS,
    *,
    first_commands: Sequence[str] = (),
    mariadb_options: Sequence[str] = (),
) -> Iterator[Stack]:
    description = _describe_seed(player_count, setup)
    with ExitStack() as running:
        settings = start_stores(running, folder, setup, *mariadb_options)
        if not is_seeded(folder, description):
            for command in first_commands:
                rostrum(settings, *command.split())
            _seed(settings, folder / "players.csv", player_count)
            (folder / "seeded").write_text(description)
        key = create_key(settings)
        rebuilt = _rebuild_from_empty(settings) if setup is Setup.REDIS else None

        started = time.perf_counter()
        server = running.enter_context(servers.serve(settings))
        serving, target = time.perf_counter(), Target(server.url, key)
        report.start_up(serving - started, boards.wait_until_ready(target) - started)
        stack = Stack(target, settings, server.pid)
        report.server_memory("when ready", stack.resident_bytes())
        if rebuilt:
            finished, index_bytes = rebuilt
            rows = sum(boards.count_standings(target).values())
            report.command("rebuild", finished, rows, BULK_GOAL)
            report.memory(index_bytes / rows)
        yield stack


def _describe_seed(player_count: int, setup: Setup) -> str:
    # `main` is a monthly board, so last month's players are of no use.
    return f"{player_count} players on {setup.database} in {datetime.now(UTC):%Y-%m}"


def is_seeded(folder: Path, description: str) -> bool:
    """Whether a kept folder's file `seeded` has this description. Raises if it has another."""
    file = folder / "seeded"
    if file.exists() and file.read_text() != description:
        raise BenchmarkFailed(f"{folder} holds {file.read_text()}, not {description}.")
    return file.exists()


def _seed(settings: dict[str, str], file: Path, player_count: int) -> None:
    players.write_csv(file, player_count)
    finished = rostrum(settings, "import_scores", str(file))
    report.command("import", finished, player_count, IMPORT_GOAL)


def create_key(settings: dict[str, str]) -> str:
    name = f"benchmark-{time.time_ns()}"
    return rostrum(settings, "create_key", name, "--scope=write", "--scope=manage").output


def _rebuild_from_empty(settings: dict[str, str]) -> tuple[Finished, int]:
    """The rebuild, and the bytes that it added to Redis."""
    with Redis.from_url(settings["REDIS_URL"], socket_timeout=None) as redis:
        redis.flushall()
        empty = _used_memory(redis)
        finished = rostrum(settings, "rebuild_index")
        return finished, _used_memory(redis) - empty


def _used_memory(redis: Redis) -> int:
    return int(redis.info("memory")["used_memory"])
