"""Reads and checks environment variables. A bad one stops start-up, and names itself."""

import gettext
import os
import re
import secrets
from contextlib import suppress
from datetime import time
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import urlsplit

import django.conf
import environ
import platformdirs
from django.utils.translation import to_locale

from leaderboard_site import database_options
from rankings.core import kafka_urls
from rankings.index.cassandra import address as cassandra_address
from rankings.index.redis import address


class BadSetting(SystemExit):
    """Stops start-up. Django's command line would swallow ImproperlyConfigured and carry on."""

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


def matching(name: str, default: str, pattern: str, example: str) -> str:
    value = text(name, default)
    if value and not re.fullmatch(pattern, value):
        raise BadSetting(name, f"must look like {example}, not {value!r}")
    return value


def time_or_off(name: str, default: str) -> time | None:
    value = text(name, default)
    try:
        return None if value == "off" else time.fromisoformat(value)
    except ValueError:
        raise BadSetting(name, f"must be like {default}, or off") from None


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(each) for each in words(name)]
    except ValueError as error:
        reason = f"must list addresses or networks like 10.0.0.0/8: {error}"
        raise BadSetting(name, reason) from None


def subfolder(name: str, child: str) -> list[Path]:
    """The folder `child` inside the one that the variable names, or nothing if there is none."""
    given = text(name)
    folder = Path(given).expanduser().resolve()
    if not folder.is_dir():
        raise BadSetting(name, f"must be a folder, and {given} is not")
    return [folder / child] if given and (folder / child).is_dir() else []


def language(name: str, locale_paths: list[Path]) -> str:
    code = matching(name, "en", r"[a-z]{2,3}(-[a-z]+)*", "de or pt-br")
    catalogues = [Path(django.conf.__file__).with_name("locale"), *locale_paths]
    if not any(gettext.find("django", folder, [to_locale(code)]) for folder in catalogues):
        reason = f"must be a language that Django has, such as de or pt-br, not {code!r}"
        raise BadSetting(name, reason)
    return code


def url(name: str, *schemes: str) -> str:
    """A URL with one of the schemes. No error repeats the value, which may hold a password."""
    value = text(name)
    if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise BadSetting(name, f"must start with {' or '.join(f'{s}://' for s in schemes)}")
    return value


def queue_url(name: str) -> str:
    given = url(name, "amqp", "amqps", *kafka_urls.SCHEMES)
    if kafka_urls.is_kafka(given):
        if _kafka_address(name, given).topic:
            raise BadSetting(name, "must name no topic, which QUEUE_NAME does")
        return given
    try:
        for each in given.split(";"):
            _ = urlsplit(each).port
    except ValueError:
        raise BadSetting(name, "must look like amqp://user:password@host:5672/vhost") from None
    return given


def feed_url(name: str) -> str:
    given = url(name, *kafka_urls.SCHEMES)
    if given and not kafka_urls.is_topic(_kafka_address(name, given).topic):
        raise BadSetting(name, "must end in a topic, like kafka://host:9092/rostrum.changes")
    return given


def _kafka_address(name: str, given: str) -> kafka_urls.Address:
    if not find_spec("confluent_kafka"):
        raise BadSetting(name, "names Kafka, which needs Rostrum's extra `kafka`")
    try:
        return kafka_urls.parse(given)
    except ValueError as error:
        raise BadSetting(name, str(error)) from None


def queue_name(name: str, default: str) -> str:
    value = text(name, default)
    if kafka_urls.is_kafka(text("QUEUE_URL")):
        if not kafka_urls.is_topic(value):
            raise BadSetting(name, "must be a topic: up to 200 letters, digits, '.', '_' and '-'")
    elif len(value.encode()) > 200 or value.startswith("amq."):
        raise BadSetting(name, "must fit 200 bytes, and not start with amq")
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


# The backend of each scheme that speaks MySQL's protocol.
_MYSQL_ENGINES = {
    "mysql": "django.db.backends.mysql",
    "spider": "rankings.sharding",
    "tidb": "leaderboard_site.tidb",
}


def database(folder: Path) -> dict[str, Any]:
    given = url("DATABASE_URL", *_MYSQL_ENGINES, "sqlite")
    engine = _MYSQL_ENGINES.get(given.partition(":")[0])
    try:
        _ = urlsplit(given).port
        config: dict[str, Any] = environ.Env.db_url_config(given, engine) if given else {}
    except ValueError:
        raise BadSetting("DATABASE_URL", "has a port that is not a number") from None
    if given and config.get("NAME") in (None, "", ":memory:"):
        raise BadSetting("DATABASE_URL", "must end in the name of a database")
    own = _mysql() if engine else _sqlite(folder)
    read = database_options.for_mysql if engine else database_options.for_sqlite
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
                " PRAGMA secure_delete=ON;"
                # Or the log would keep the size that an import once gave it.
                " PRAGMA journal_size_limit=16777216"
            ),
        },
    }


def cassandra_url(name: str) -> str:
    if given := url(name, *cassandra_address.SCHEMES):
        if not find_spec("cassandra"):
            raise BadSetting(name, "needs Rostrum's extra `cassandra`")
        try:
            cassandra_address.parse_address(given)
        except ValueError as error:
            raise BadSetting(name, str(error)) from None
    return given


def redis_url(name: str) -> str:
    given = url(name, *address.SCHEMES)
    try:
        if given:
            address.parse_address(given)
    except ValueError as error:
        raise BadSetting(name, str(error)) from None
    return given
