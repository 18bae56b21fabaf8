"""Raw statements for the hot paths, and all that differs between the databases' SQL.

The ORM would cost more than the database does here, and cannot send several statements in one
round trip.
"""

from rankings.core.sql.dialect import (
    FOR_SHARE,
    FOR_UPDATE,
    MYSQL,
    ORDERED_JOIN,
    SHARDED,
    SHARDS_IDLE_SECONDS,
    TIDB,
    UTC_NOW,
    contains,
    using,
)
from rankings.core.sql.errors import (
    OUTAGES,
    disconnect,
    lost_a_race,
    lost_connection,
    reconnecting,
    timed_out,
)
from rankings.core.sql.running import delete_some, fetch, locked_keys, run, wait_for_commits
from rankings.core.sql.statements import (
    BEGIN,
    COMMIT,
    Rows,
    Statement,
    Value,
    by_partition,
    insert,
    marks,
    select_by_key,
    time_capped,
    union,
)
from rankings.core.sql.transactions import (
    atomic,
    no_idle_limit,
    own_transaction,
    roll_back,
    snapshot,
)

__all__ = [
    "BEGIN",
    "COMMIT",
    "FOR_SHARE",
    "FOR_UPDATE",
    "MYSQL",
    "ORDERED_JOIN",
    "OUTAGES",
    "SHARDED",
    "SHARDS_IDLE_SECONDS",
    "TIDB",
    "UTC_NOW",
    "Rows",
    "Statement",
    "Value",
    "atomic",
    "by_partition",
    "contains",
    "delete_some",
    "disconnect",
    "fetch",
    "insert",
    "locked_keys",
    "lost_a_race",
    "lost_connection",
    "marks",
    "no_idle_limit",
    "own_transaction",
    "reconnecting",
    "roll_back",
    "run",
    "select_by_key",
    "snapshot",
    "time_capped",
    "timed_out",
    "union",
    "using",
    "wait_for_commits",
]
