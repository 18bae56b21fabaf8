"""Finishes the transactions that a crash left prepared on some shards.

Every process runs a resolver. They need not agree on anything, since a transaction's outcome is
whichever decision was stored first, and each shard is told only that.
"""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Any

from django.db import Error, OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from rankings.core.periodic import repeat
from rankings.sharding.shards import Shard, query
from rankings.sharding.transactions import DECISIONS

logger = logging.getLogger(__name__)

_TICK_SECONDS = 1
_PATIENCE_SECONDS = 10
# A shard with a binary log may not have a commit on disk yet, and would prepare it again.
_KEEP_DECISIONS_SECONDS = 600
_DECISIONS_IN_A_DELETE = 5000
# XAER_NOTA: it is finished, or still belongs to a connection. XA_RBROLLBACK: it had only read.
_NOTHING_TO_DO = (1397, 1402)


class _Branches:
    """One shard's prepared branches of this database's transactions."""

    def __init__(self, shard: Shard, token: str) -> None:
        self._database: BaseDatabaseWrapper = shard.connect(shard.database, read_timeout=5)
        self._prefix = token.encode()
        self._lock = threading.Lock()

    def query(self, text: str, values: Any = None) -> list[tuple[Any, ...]]:
        with self._lock:
            try:
                return query(self._database, text, values)
            except Error:
                self._database.close()
                raise

    def prepared(self) -> set[bytes]:
        return {xid for *_, xid in self.query("XA RECOVER") if xid.startswith(self._prefix)}

    def finish(self, xid: bytes, *, commits: bool) -> None:
        try:
            self.query(f"XA {'COMMIT' if commits else 'ROLLBACK'} %s", [xid.decode()])
            logger.warning("%s a transaction in doubt", "Committed" if commits else "Rolled back")
        except Error as error:
            if error.args[0] not in _NOTHING_TO_DO:
                raise

    def close(self) -> None:
        with self._lock:
            self._database.close()


class Resolver:
    def __init__(self, shards: Sequence[Shard], token: str) -> None:
        self._primary, *self._others = (_Branches(shard, token) for shard in shards)
        self._seen: set[bytes] = set()
        self._stopping = threading.Event()

    def start(self) -> None:
        repeat(self.resolve, _TICK_SECONDS, self._stopping, "resolve transactions in doubt")

    def stop(self) -> None:
        self._stopping.set()
        for shard in (self._primary, *self._others):
            shard.close()

    def resolve(self) -> None:
        """Finishes what has been prepared since the last call. A healthy commit takes far less."""
        prepared, fault = {}, None
        for shard in (*self._others, self._primary):
            try:
                prepared[shard] = shard.prepared()
            except Error as error:
                # One that is down must not keep the others waiting.
                fault = error
        earlier, self._seen = self._seen, set().union(*prepared.values())
        for xid in earlier & self._seen:
            commits = self._decide(xid)
            for shard in (shard for shard, xids in prepared.items() if xid in xids):
                shard.finish(xid, commits=commits)
        if fault:
            raise fault
        if not earlier & self._seen:
            self._forget_old_commits()

    def _decide(self, xid: bytes) -> bool:
        """Whether it commits: only if its owner said so first. The owner cannot say so later."""
        self._primary.query(f"INSERT IGNORE INTO {DECISIONS} (xid, commits) VALUES (%s, 0)", [xid])
        rows = self._primary.query(f"SELECT commits FROM {DECISIONS} WHERE xid = %s", [xid])
        return bool(rows and rows[0][0])

    def _forget_old_commits(self) -> None:
        """Follows a look at every shard. Rollbacks are few, and stay, as their owners may wake."""
        self._primary.query(
            f"DELETE FROM {DECISIONS} WHERE commits = 1 AND decided_at < NOW() - INTERVAL %s SECOND"
            " AND xid NOT IN %s ORDER BY decided_at LIMIT %s",
            [_KEEP_DECISIONS_SECONDS, [b"", *self._seen], _DECISIONS_IN_A_DELETE],
        )

    def wait_for_commits(self) -> None:
        """Returns once every commit that was decided before the call can be seen on every shard."""
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        if not (prepared := self._prepared()):
            return
        decided = f"SELECT xid FROM {DECISIONS} WHERE commits = 1 AND xid IN %s"
        waiting = {xid for (xid,) in self._primary.query(decided, [[*prepared]])}
        while waiting and (waiting := waiting & self._prepared()):
            if time.monotonic() > give_up_at:
                raise OperationalError("A shard has yet to finish a transaction in doubt")
            time.sleep(0.001)

    def _prepared(self) -> set[bytes]:
        return set().union(*(shard.prepared() for shard in (*self._others, self._primary)))
