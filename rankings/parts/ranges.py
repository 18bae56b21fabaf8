"""Cuts a table into ranges of an indexed column, each of a part's worth of rows."""

from rankings.core import sql
from rankings.parts import plans

# Above every user id, since UTF-8 has no such byte.
ABOVE_ALL_IDS = b"\xff"


def last_user_id(table: str, after: bytes, **equal: int) -> bytes:
    """Where the range of user ids after this one ends. The last range has no upper limit."""
    return last_value("user_id", table, after, **equal) or ABOVE_ALL_IDS


def last_value(column: str, table: str, after: bytes, **equal: int) -> bytes | None:
    """Where the range after this value ends. None if it takes all the rows that are left."""
    conditions = "".join(f"{name} = %s AND " for name in equal)
    rows = sql.fetch(
        f"SELECT {column} FROM {table} WHERE {conditions}{column} > %s"
        f" ORDER BY {column} LIMIT 2 OFFSET {plans.ROWS_IN_A_PART - 1}",
        [*equal.values(), after],
    )
    return rows[0][0] if len(rows) == 2 else None
