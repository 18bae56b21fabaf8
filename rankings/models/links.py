"""Foreign keys that the database does not enforce."""

from typing import Any

from django.db import models

# For tables that every write touches. A constraint would add a locking look-up and an index to
# each insert, and would stop a sharded database from keeping the table by player.
UNCHECKED: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "db_index": False,
}
