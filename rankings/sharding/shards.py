"""The shards, the partitions that they hold, and direct connections to them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.mysql.base import DatabaseWrapper

# The alias of every connection that does not go through the default database's backend.
DIRECT = "direct"


class UnfitSetup(OperationalError):
    """The servers, as they are set up, could lose or misplace a score."""


@dataclass(frozen=True)
class Shard:
    """A MariaDB server, and a database on it. The first is the primary shard."""

    host: str
    port: int
    database: str
    user: str
    password: str = field(repr=False)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}/{self.database}"

    @property
    def partitions(self) -> tuple["Partition", "Partition"]:
        """The two that it can hold."""
        return Partition(self, self.database), Partition(self, f"{self.database}_2")

    def connect(self, database: str = "", **options: Any) -> BaseDatabaseWrapper:
        """A connection that any one thread at a time may use. It opens with its first statement."""
        address = {"HOST": self.host, "PORT": self.port, "NAME": database}
        login = {"USER": self.user, "PASSWORD": self.password}
        options = {
            "isolation_level": "read committed",
            "connect_timeout": 3,
            "init_command": "SET sql_mode='STRICT_TRANS_TABLES'",
        } | options
        settings = connection.settings_dict | address | login | {"OPTIONS": options}
        direct = DatabaseWrapper(settings, DIRECT)
        direct.inc_thread_sharing()
        return direct


@dataclass(frozen=True)
class Partition:
    """A database that has every table, and some of the players."""

    shard: Shard
    database: str

    def connect(self, **options: Any) -> BaseDatabaseWrapper:
        return self.shard.connect(self.database, **options)


def partitions_of(shards: Sequence[Shard]) -> list[Partition]:
    """An odd number of partitions, since MariaDB's hash has low bits that are far from even.

    Of two partitions, one would get two random UUIDs in three. So with an even number of shards
    each holds two, except the primary, which has the tables that are not sharded as well.
    """
    second = [shard.partitions[1] for shard in shards[1:]] if len(shards) % 2 == 0 else []
    return [*(shard.partitions[0] for shard in shards), *second]


def query(database: BaseDatabaseWrapper, text: str, values: Any = None) -> list[tuple[Any, ...]]:
    with database.cursor() as cursor:
        cursor.execute(text, values)
        return list(cursor.fetchall())


def quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


@contextmanager
def connected(partition: Partition) -> Iterator[BaseDatabaseWrapper]:
    with closing(partition.connect()) as database:
        database.ensure_connection()
        yield database
