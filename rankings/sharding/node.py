"""Connections to the Spider node, with the settings that Rostrum relies on."""

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.mysql.base import DatabaseWrapper

from rankings.core import sql
from rankings.sharding.requirements import require_fit_node
from rankings.sharding.shards import DIRECT, query

_SESSION = {
    # Every transaction is our own XA transaction. The node records those that write.
    "internal_xa": 0,
    "xa_register_mode": 1,
    # No error of a shard is hidden, and a shard gets our isolation level.
    "force_commit": 0,
    "error_read_mode": 0,
    "error_write_mode": 0,
    "sync_trx_isolation": 1,
    "sync_autocommit": 1,
    "semi_trx": 1,
    "selupd_lock_mode": 1,
    # A session keeps its connections to the shards, and they close with it.
    "conn_recycle_mode": 2,
    # A shard closes an idle one, so that a frozen or vanished node keeps no lock for long. The
    # next transaction finds that out by a ping, and connects again.
    "wait_timeout": sql.SHARDS_IDLE_SECONDS,
    "ping_interval_at_trx_start": 2,
    # The shards number new rows, so that nodes need not agree.
    "auto_increment_mode": 3,
    # An upsert goes to a shard as one statement, not row by row.
    "direct_dup_insert": 1,
    "bulk_size": 2**20,
    # It rewrites whole queries for a shard, and has a history of wrong results.
    "disable_group_by_handler": 1,
}
SET_UP_SESSION = "SET time_zone='+00:00'," + ",".join(
    f"spider_{name}={value}" for name, value in _SESSION.items()
)


def connect() -> BaseDatabaseWrapper:
    """A connection with no transactions, which does not ask whether the shards are laid out."""
    node = DatabaseWrapper(connection.settings_dict, DIRECT)
    node.inc_thread_sharing()
    try:
        require_fit_node(node)
        # It may idle for as long as its thread only reads.
        query(node, f"{SET_UP_SESSION}, wait_timeout={365 * 24 * 3600}")
    except BaseException:
        node.close()
        raise
    return node
