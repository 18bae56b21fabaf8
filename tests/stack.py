"""The pytest plugin behind `--stack`: private servers, and settings that point only at them."""

import os
import secrets
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests import servers
from tests.servers import spider
from tests.servers.commands import rostrum

# No test cuts the power, and a killed server's writes are still in the system's cache.
MARIADB_OPTIONS = ("--innodb-flush-log-at-trx-commit=2", "--innodb-log-file-size=32M")


@dataclass(frozen=True)
class Stack:
    name: str
    env: dict[str, str]
    """The settings that put another Rostrum process on the same database and Redis."""

    @property
    def redis_url(self) -> str | None:
        return self.env.get("REDIS_URL")


STACK = pytest.StashKey[Stack]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--stack",
        choices=["sqlite", "mysql", "spider"],
        default="sqlite",
        help="sqlite: the embedded database alone (default); mysql: MariaDB with Redis;"
        " spider: the same, on two shards",
    )


# pytest-django imports the settings in this same hook, and they read the environment only once.
@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # The servers run in their own process groups, so only a clean exit stops them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cleanup = ExitStack()
    early_config.add_cleanup(cleanup.close)
    try:
        stack = cleanup.enter_context(_private_stack(early_config.known_args_namespace.stack))
    except servers.ServerError as error:
        raise pytest.UsageError(str(error)) from error
    early_config.stash[STACK] = stack
    private = servers.environment(stack.env)
    os.environ.clear()
    os.environ.update(private)


def pytest_report_header(config: pytest.Config) -> str:
    return f"stack: {config.stash[STACK].name}"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    name = config.stash[STACK].name
    config.hook.pytest_deselected(items=[item for item in items if not _runs_on(item, name)])
    # Once started, the shared server's background jobs would mend what other tests break on
    # purpose, and would close the seasons of those on a moved clock. So its tests come last.
    items[:] = sorted((item for item in items if _runs_on(item, name)), key=_uses_shared_server)


def _runs_on(item: pytest.Item, stack_name: str) -> bool:
    names = {stack_name, "mysql"} if stack_name == "spider" else {stack_name}
    if stack_name == "spider" and item.get_closest_marker("unsharded"):
        return False
    return all(mark.args[0] in names for mark in item.iter_markers("stack"))


def _uses_shared_server(item: pytest.Item) -> bool:
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return parameters.get("api") == "served" or "shared_server" in item.fixturenames


@contextmanager
def _private_stack(name: str) -> Iterator[Stack]:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rostrum-tests-")))
        env = {"ROSTRUM_DATA_DIR": str(folder / "data")}
        if name == "mysql":
            server_url = os.environ.get("TEST_DATABASE_URL")
            if not server_url:
                database = servers.mariadb(folder / "mariadb", *MARIADB_OPTIONS)
                server_url = cleanup.enter_context(database).url
            env["DATABASE_URL"] = _with_throwaway_database(server_url)
        elif name == "spider":
            cluster = cleanup.enter_context(spider.cluster(folder))
            rostrum(env | {"DATABASE_URL": cluster.shard_urls()[0]}, "migrate")
            env["DATABASE_URL"] = cluster.node_url()
            rostrum(env, "shard", *cluster.shard_urls())
        if name != "sqlite":
            env["REDIS_URL"] = cleanup.enter_context(servers.redis(folder / "redis")).url
        yield Stack(name, env)


def _with_throwaway_database(server_url: str) -> str:
    """The tests create and drop this database, and leave alone the one that the URL names."""
    return urlsplit(server_url)._replace(path=f"/test_rostrum_{secrets.token_hex(4)}").geturl()
