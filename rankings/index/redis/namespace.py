"""Which keys in Redis are this database's, so that it never shares any with a copy of itself."""

from typing import NamedTuple

from rankings.core import sql
from rankings.index import ownership
from rankings.models import RedisNamespace


class Identity(NamedTuple):
    # In every key's name. It is stored, so it survives a move of the database, and a copy has it.
    namespace: str
    # See `ownership.owner`. A copy has another.
    owner: str


def identity() -> Identity:
    """This database's namespace, which is stored on first use, and its owner as of now."""
    stored = sql.fetch("SELECT name FROM rankings_redisnamespace WHERE id = 1")
    owner = ownership.owner()
    if stored:
        return Identity(stored[0][0], owner)
    created, _ = RedisNamespace.objects.get_or_create(pk=1, defaults={"name": owner})
    return Identity(created.name, owner)


def move_out(owner: str) -> None:
    """Leaves the namespace to the database that is using it, and takes one named for this one."""
    RedisNamespace.objects.update(name=owner)
