"""Which database this is, and the words that each one has for the same thing."""

from functools import cache

from django.conf import settings
from django.db import connection
from django.db.models import DateTimeField, Func

_ENGINE = settings.DATABASES["default"]["ENGINE"]
# True of every server that speaks MySQL's protocol.
MYSQL = _ENGINE != "django.db.backends.sqlite3"
SHARDED = _ENGINE == "rankings.sharding"
TIDB = _ENGINE == "leaderboard_site.tidb"
# How long a shard lets a Spider node's connection idle, in a transaction or not.
SHARDS_IDLE_SECONDS = 15
# SQLite has no row locks: BEGIN IMMEDIATE has locked the whole file.
FOR_UPDATE = " FOR UPDATE" if MYSQL else ""
# MariaDB rejects FOR SHARE; MySQL takes both spellings. TiDB has only exclusive locks.
FOR_SHARE = " LOCK IN SHARE MODE" if MYSQL and not TIDB else FOR_UPDATE
# Keeps the tables in the order written, where the planner's guess would scan the wrong one.
ORDERED_JOIN = "STRAIGHT_JOIN" if MYSQL else "CROSS JOIN"
# The server's clock, which every process sees alike. NOW() would follow the session's time zone.
# Spider cannot pass UTC_TIMESTAMP on, so its sessions are kept in UTC.
UTC_NOW = Func(6, function="NOW" if SHARDED else "UTC_TIMESTAMP", output_field=DateTimeField())


@cache
def is_mariadb() -> bool:
    return MYSQL and bool(connection.mysql_is_mariadb)  # type: ignore[attr-defined]


def using(index: str) -> str:
    """An index hint, to follow a table's name. MySQL would weigh every index for each value."""
    return f" FORCE INDEX ({index})" if MYSQL else ""


def contains(column: str) -> str:
    """The condition that a binary column has the bytes of one value. Spider garbles INSTR."""
    if SHARDED:
        return f"LENGTH(REPLACE({column}, %s, '')) < LENGTH({column})"
    return f"INSTR({column}, %s)"
