"""Which keys in Redis are this database's, so that it never shares any with a copy of itself."""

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
    place = "@@hostname, @@port, @@datadir, DATABASE()" if sql.MYSQL else "0"
    stored = "SELECT name FROM rankings_redisnamespace WHERE id = 1"
    ((namespace, *where),) = sql.fetch(f"SELECT ({stored}), {place}")
    if not sql.MYSQL:
        # Not its path or host, which differ between containers that share the file.
        where = [Path(connection.settings_dict["NAME"]).stat().st_ino]
    owner = blake2s(repr(where).encode(), digest_size=4).hexdigest()
    if namespace is None:
        namespace = RedisNamespace.objects.get_or_create(pk=1, defaults={"name": owner})[0].name
    return Identity(namespace, owner)


def move_out(owner: str) -> None:
    """Leaves the namespace to the database that is using it, and takes one named for this one."""
    RedisNamespace.objects.update(name=owner)
