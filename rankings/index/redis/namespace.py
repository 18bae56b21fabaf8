"""Which keys in Redis are this database's, so that it never shares any with a copy of itself."""

from functools import lru_cache
from hashlib import blake2s
from pathlib import Path
from typing import NamedTuple

from django.db import connection

from rankings.core import sql
from rankings.models import RedisNamespace


class Identity(NamedTuple):
    # In every key's name. It is stored, so it survives a move of the database, and a copy has it.
    namespace: str
    # Made from where the database is, so it differs after a move, and in a copy.
    owner: str


def identity() -> Identity:
    """This database's namespace, which is stored on first use, and its owner as of now."""
    stored = sql.fetch("SELECT name FROM rankings_redisnamespace WHERE id = 1")
    # The query has opened the connection. The place cannot change for as long as that lasts.
    owner = _owner(connection.connection)
    if stored:
        return Identity(stored[0][0], owner)
    created, _ = RedisNamespace.objects.get_or_create(pk=1, defaults={"name": owner})
    return Identity(created.name, owner)


@lru_cache(4)
def _owner(_connection: object) -> str:
    name = connection.settings_dict["NAME"]
    if sql.MYSQL:
        # Servers in containers may differ only in the last two: MySQL's id, and MariaDB's.
        variables = "'hostname', 'port', 'datadir', 'server_uuid', 'server_uid'"
        place = [name, *sql.fetch(f"SHOW GLOBAL VARIABLES WHERE Variable_name IN ({variables})")]
    else:
        # Not its path or host, which differ between containers that share the file.
        place = [Path(name).stat().st_ino]
    return blake2s(repr(place).encode(), digest_size=4).hexdigest()


def move_out(owner: str) -> None:
    """Leaves the namespace to the database that is using it, and takes one named for this one."""
    RedisNamespace.objects.update(name=owner)
