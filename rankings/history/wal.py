"""Empties SQLite's write-ahead log, which keeps old copies of the pages that an erasure changed."""

from rankings import sql

# Writers queue behind a checkpoint that waits for a reader, so it does not wait long.
_WAIT_MILLISECONDS = 200


def truncate() -> bool:
    """Says whether it could. A long read, such as an export or a backup, keeps the log in use."""
    (usual_wait,) = sql.fetch("PRAGMA busy_timeout")[0]
    sql.fetch(f"PRAGMA busy_timeout={_WAIT_MILLISECONDS}")
    try:
        return not sql.fetch("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
    finally:
        sql.fetch(f"PRAGMA busy_timeout={usual_wait}")
