"""Two-phase commit, with the decision stored on the primary shard.

Spider passes an XA transaction on to the shards that it touches. Its own record of the outcome is
on the node, and would be lost with it. Ours lets any process finish what any node began.
"""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import Error, OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from rankings.sharding.shards import query

DECISIONS = "sharding_decision"
CREATE_DECISIONS = (
    f"CREATE TABLE IF NOT EXISTS {DECISIONS} (xid VARBINARY(64) PRIMARY KEY, commits BOOL NOT NULL,"
    " decided_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, KEY (commits, decided_at))"
    " ENGINE=InnoDB"
)
# The driver's code for a connection that was lost during a statement, whose outcome is unknown.
_SERVER_LOST = 2013


def xid_prefix(token: str, at: float) -> str:
    """The start of the ids of the transactions that began then. They sort by time."""
    return f"{token}{int(at * 1000):012x}"


class Transaction:
    """An XA transaction on a Spider node."""

    def __init__(self, token: str) -> None:
        self._xid = xid_prefix(token, time.time()) + secrets.token_hex(8)
        self.start = f"XA START '{self._xid}'"

    def commit(self, send: Callable[[str], None], aside: BaseDatabaseWrapper) -> None:
        """Commits. `aside` is a second connection to the node, as a prepared one cannot write.

        After a failure the caller must close its connection, which frees the shards' branches for
        the resolver. To the caller's own caller it is a commit whose answer was lost.
        """
        try:
            send(f"XA END '{self._xid}'; XA PREPARE '{self._xid}'")
            if self._forbid_rollback(aside):
                # This fails if a resolver has decided first.
                query(aside, f"INSERT INTO {DECISIONS} (xid, commits) VALUES (%s, 1)", [self._xid])
            send(f"XA COMMIT '{self._xid}'")
        except Error as error:
            reason = f"A commit over the shards was cut short: {error.args[-1]}"
            raise OperationalError(_SERVER_LOST, reason) from error

    def _forbid_rollback(self, aside: BaseDatabaseWrapper) -> bool:
        """False if the node has no such transaction to commit: one that only read, for instance.

        Spider rolls back even a prepared transaction when its client goes, unless its record says
        COMMIT. A shard that missed that rollback would later be committed, by our decision, alone.
        """
        with aside.cursor() as cursor:
            cursor.execute(
                "UPDATE mysql.spider_xa SET status = 'COMMIT'"
                " WHERE data = %s AND status = 'PREPARED'",
                [self._xid.encode().ljust(128, b"\0")],
            )
            return bool(cursor.rowcount)

    def roll_back(self, send: Callable[[str], None]) -> None:
        # One that lost a deadlock has ended already.
        with suppress(Error):
            send(f"XA END '{self._xid}'")
        send(f"XA ROLLBACK '{self._xid}'")
