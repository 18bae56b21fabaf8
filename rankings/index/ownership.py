"""Tells a database from a copy of itself, which must never share its rank store."""

from functools import lru_cache
from hashlib import blake2s
from pathlib import Path
from typing import Any, cast

from django.db import connection

from rankings.core import sql


def owner() -> str:
    """Made from where the database is, so it differs after a move, and in a copy."""
    connection.ensure_connection()
    # The place cannot change for as long as the connection lasts.
    return _owner(connection.connection)


@lru_cache(4)
def _owner(_connection: object) -> str:
    name = connection.settings_dict["NAME"]
    if sql.MYSQL:
        # Servers in containers may differ only in the last two: MySQL's id, and MariaDB's.
        variables = "'hostname', 'port', 'datadir', 'server_uuid', 'server_uid'"
        show = f"SHOW GLOBAL VARIABLES WHERE Variable_name IN ({variables})"
        # Every Spider node has the same data, which is wherever the primary shard is.
        place = cast(Any, connection).ask_primary(show) if sql.SHARDED else [name, *sql.fetch(show)]
    else:
        # Not its path or host, which differ between containers that share the file.
        place = [Path(name).stat().st_ino]
    return blake2s(repr(place).encode(), digest_size=4).hexdigest()
