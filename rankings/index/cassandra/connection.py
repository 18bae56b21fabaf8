"""Rostrum's one table in Cassandra, whose rows are read by name and changed on a condition.

No statement scans a range of rows, so none steps over tombstones.
"""

import logging
import ssl
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cassandra import ConsistencyLevel, DriverException
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile, NoHostAvailable
from cassandra.connection import ConnectionException
from cassandra.policies import (
    DCAwareRoundRobinPolicy,
    ExponentialReconnectionPolicy,
    TokenAwarePolicy,
)
from cassandra.protocol import ErrorMessage
from cassandra.query import BatchStatement, tuple_factory

from rankings.core.refusals import CannotAnswer
from rankings.index.cassandra.address import Address

# The driver warns of each attempt to reconnect, and Rostrum reports the outage once.
logging.getLogger("cassandra").setLevel(logging.CRITICAL)

# By key. None deletes the row.
Changes = Mapping[bytes, bytes | None]

_ERRORS = (DriverException, NoHostAvailable, ConnectionException, ErrorMessage, OSError)
_SCHEMA_SECONDS = 60
_CREATE = """CREATE TABLE IF NOT EXISTS {table}
    (part text, key blob, value blob, PRIMARY KEY (part, key))
    WITH compression = {{'class': 'LZ4Compressor', 'chunk_length_in_kb': 4}}"""
_STATEMENTS = {
    "read": "SELECT key, value FROM {table} WHERE part = ? AND key IN ?",
    "read_each": "SELECT part, value FROM {table} WHERE part IN ? AND key = ?",
    "swap": "UPDATE {table} USING TTL ? SET value = ? WHERE part = ? AND key = ? IF value = ?",
    "insert": "INSERT INTO {table} (part, key, value) VALUES (?, ?, ?)",
    "delete": "DELETE FROM {table} WHERE part = ? AND key = ?",
    # Later than any write, whatever the clocks say. A partition's name is never used again.
    "free": f"DELETE FROM {{table}} USING TIMESTAMP {2**62} WHERE part = ?",
    "partitions": "SELECT DISTINCT part FROM {table}",
}


class Unfit(CannotAnswer):
    """Cassandra answers, but is not set up for Rostrum."""


class Connection:
    """Connects, and creates the table, on first use. Every failure is a CannotAnswer."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._opening = threading.Lock()
        self._session: Any = None
        self._prepared: dict[str, Any] = {}

    def read(
        self, partition: str, keys: Collection[bytes], *, serial: bool = False
    ) -> dict[bytes, bytes]:
        """The rows that exist. They come in one page, so that they are of one instant.

        A `serial` read first completes a batch that timed out. Any other may see only a part of it,
        since read repair copies just the rows that were read.
        """
        with self._open() as session:
            statement = self._prepared["read"].bind((partition, list(keys)))
            statement.fetch_size = None
            if serial:
                statement.consistency_level = ConsistencyLevel.SERIAL
            return {key: value for key, value in session.execute(statement) if value is not None}

    def read_each(self, partitions: Collection[str], key: bytes) -> dict[str, bytes]:
        """One row of each partition that has it."""
        with self._open() as session:
            rows = session.execute(self._prepared["read_each"], (list(partitions), key))
            return {partition: value for partition, value in rows if value is not None}

    def swap(
        self,
        partition: str,
        key: bytes,
        old: bytes | None,
        new: bytes | None,
        others: Changes | None = None,
        seconds_to_live: int = 0,
    ) -> bool:
        """Changes a row and `others` in one step, if the row is still `old`. Says if it was."""
        with self._open() as session:
            batch = BatchStatement()
            batch.add(self._prepared["swap"], (seconds_to_live, new, partition, key, old))
            for other, value in (others or {}).items():
                if value is None:
                    batch.add(self._prepared["delete"], (partition, other))
                else:
                    batch.add(self._prepared["insert"], (partition, other, value))
            return bool(session.execute(batch).one()[0])

    def free(self, partition: str) -> None:
        with self._open() as session:
            session.execute(self._prepared["free"], (partition,))

    def partitions(self) -> list[str]:
        with self._open() as session:
            return [name for (name,) in session.execute(self._prepared["partitions"])]

    def close(self) -> None:
        if self._session:
            self._session.cluster.shutdown()
            self._session = None

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            if self._session is None:
                self._connect()
            yield self._session
        except _ERRORS as error:
            raise CannotAnswer(f"Cassandra cannot answer: {error}") from error

    def _connect(self) -> None:
        if not self._opening.acquire(timeout=self._address.timeout):
            raise CannotAnswer("Cassandra cannot answer: still connecting")
        try:
            if self._session is None:
                cluster = _cluster(self._address)
                try:
                    session = cluster.connect()
                    self._prepared = _prepare(session, self._address.keyspace)
                except BaseException:
                    cluster.shutdown()
                    raise
                self._session = session
        finally:
            self._opening.release()


def _cluster(address: Address) -> Any:
    profile = ExecutionProfile(
        TokenAwarePolicy(DCAwareRoundRobinPolicy(address.datacenter)),
        consistency_level=ConsistencyLevel.QUORUM,
        serial_consistency_level=ConsistencyLevel.SERIAL,
        request_timeout=address.timeout,
        row_factory=tuple_factory,
    )
    login = PlainTextAuthProvider(address.username, address.password) if address.username else None
    tls = ssl.create_default_context(cafile=address.ssl_ca_certs) if address.tls else None
    return Cluster(
        address.hosts,
        address.port,
        auth_provider=login,
        ssl_context=tls,
        execution_profiles={EXEC_PROFILE_DEFAULT: profile},
        # Version 5 has the driver checksum and cut up every frame in Python.
        protocol_version=4,
        reconnection_policy=ExponentialReconnectionPolicy(0.25, 2, max_attempts=None),
        connect_timeout=address.timeout,
        control_connection_timeout=address.timeout,
    )


def _prepare(session: Any, keyspace: str) -> dict[str, Any]:
    table = f'"{keyspace}".ranks'
    known = session.cluster.metadata.keyspaces.get(keyspace)
    if known is None:
        raise Unfit(f"CASSANDRA_URL names the keyspace {keyspace}, which does not exist; create it")
    if "ranks" not in known.tables:
        session.execute(_CREATE.format(table=table), timeout=_SCHEMA_SECONDS)
    return {name: session.prepare(cql.format(table=table)) for name, cql in _STATEMENTS.items()}
