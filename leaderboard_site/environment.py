"""Settings read from the environment. A bad one stops start-up, and names itself."""

import os
import secrets
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs

from leaderboard_site import database_options
from rankings.index.redis import address


class BadSetting(SystemExit):
    """Not ImproperlyConfigured, which Django's command line swallows and carries on from."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{name} {reason}.")


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def words(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def flag(name: str) -> bool:
    value = text(name, "false").lower()
    if value not in ("true", "false", "1", "0"):
        raise BadSetting(name, f"must be true or false, not {value!r}")
    return value in ("true", "1")


def positive_integer(name: str, default: int) -> int:
    value = text(name, str(default))
    if not (value.isascii() and value.isdecimal() and 0 < int(value[:7]) < 1_000_000):
        raise BadSetting(name, f"must be a whole number from 1 to 999999, not {value!r}")
    return int(value)


def url(name: str, *schemes: str) -> str:
    """The message never repeats the value, which may hold a password."""
    value = text(name)
    if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise BadSetting(name, f"must start with {' or '.join(f'{s}://' for s in schemes)}")
    return value


def data_dir() -> Path:
    folder = Path(text("ROSTRUM_DATA_DIR") or platformdirs.user_data_dir("rostrum")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BadSetting("ROSTRUM_DATA_DIR", f"cannot be made a folder: {error}") from None
    return folder.resolve()


def secret_key(folder: Path) -> str:
    if given := text("SECRET_KEY"):
        return given
    path = folder / "secret_key"
    try:
        if not path.exists():
            # Linked into place whole, so that processes that start together agree on one key.
            with NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(50), file=draft, flush=True)
                os.link(draft.name, path)
        return path.read_text().strip()
    except OSError as error:
        raise BadSetting("ROSTRUM_DATA_DIR", f"cannot hold the secret key: {error}") from None


def database(folder: Path) -> dict[str, Any]:
    given = url("DATABASE_URL", "mysql", "sqlite")
    try:
        _ = urlsplit(given).port
        config: dict[str, Any] = environ.Env.db_url_config(given) if given else {}
    except ValueError:
        raise BadSetting("DATABASE_URL", "has a port that is not a number") from None
    if given and config.get("NAME") in (None, "", ":memory:"):
        raise BadSetting("DATABASE_URL", "must end in the name of a database")
    is_mysql = given.startswith("mysql")
    own = _mysql() if is_mysql else _sqlite(folder)
    read = database_options.for_mysql if is_mysql else database_options.for_sqlite
    try:
        theirs = read(config.get("OPTIONS", {}))
    except ValueError as error:
        raise BadSetting("DATABASE_URL", str(error)) from None
    if "init_command" in theirs:
        theirs["init_command"] = f"{own['OPTIONS']['init_command']}; {theirs['init_command']}"
    options = own["OPTIONS"] | theirs
    return own | config | {"OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def _mysql() -> dict[str, Any]:
    if not find_spec("MySQLdb"):
        raise BadSetting("DATABASE_URL", "names MySQL, which needs Rostrum's extra `mysql`")
    # MariaDB would turn a long IN list into a join, and then lock rows in no fixed order.
    session = (
        "SET sql_mode='STRICT_TRANS_TABLES', innodb_lock_wait_timeout=10"
        " /*M!100318 , in_predicate_conversion_threshold=0 */"
        # A frozen server's locks must not outlive it by more than seconds.
        " /*M!100300 , idle_transaction_timeout=5 */"
    )
    return {
        "OPTIONS": {
            "charset": "utf8mb4",
            "isolation_level": "read committed",
            "connect_timeout": 3,
            "init_command": session,
        }
    }


def _sqlite(folder: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": folder / "rostrum.sqlite3",
        "OPTIONS": {
            # A deferred transaction fails at once, without waiting, when it comes to write.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000;"
                # Or an erased player's rows would stay readable in the file's free pages.
                " PRAGMA secure_delete=ON"
            ),
        },
    }


def redis_url(name: str) -> str:
    given = url(name, *address.SCHEMES)
    try:
        if given:
            address.parse_address(given)
    except ValueError as error:
        raise BadSetting(name, str(error)) from None
    return given
