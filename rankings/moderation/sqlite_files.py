"""Clears deleted data out of SQLite's files, after an erasure."""

from rankings.core import sql

# Writers queue behind a checkpoint that waits for a reader, so it does not wait long.
_WAIT_MILLISECONDS = 200
# Writers also wait for a VACUUM: up to about half a second at this size.
MOST_BYTES_VACUUMED = 32 * 2**20


def vacuum_if_small() -> None:
    """Rewrites a small database. Despite secure_delete, a page can keep a stale copy of a row."""
    size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    if sql.fetch(size)[0][0] <= MOST_BYTES_VACUUMED:
        sql.fetch("VACUUM")


def truncate_wal() -> bool:
    """Empties the write-ahead log, which has old copies of pages. Says whether it could.

    A long read, such as an export or a backup, keeps the log in use.
    """
    (usual_wait,) = sql.fetch("PRAGMA busy_timeout")[0]
    sql.fetch(f"PRAGMA busy_timeout={_WAIT_MILLISECONDS}")
    try:
        return not sql.fetch("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
    finally:
        sql.fetch(f"PRAGMA busy_timeout={usual_wait}")
