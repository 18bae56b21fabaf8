"""Gives every stored player their search keys, a chunk at a time. It can be run again if killed."""

from itertools import chain

from django.apps.registry import Apps
from django.db import migrations, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.backends.utils import CursorWrapper

from players.words import search_keys

PLAYERS_IN_A_CHUNK = 5000
# A CASE is tried branch by branch, so a long one takes time that grows as the square.
_ROWS_IN_AN_UPDATE = 200


def fill(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    after: bytes | None = b""
    while after is not None:
        with transaction.atomic(editor.connection.alias), editor.connection.cursor() as cursor:
            after = _fill_chunk(cursor, after)


def _fill_chunk(cursor: CursorWrapper, after: bytes) -> bytes | None:
    """Returns the last id that it read, or None at the end."""
    cursor.execute(
        "SELECT user_id, user_name, search_key FROM players_player"
        " WHERE user_id > %s ORDER BY user_id LIMIT %s",
        [after, PLAYERS_IN_A_CHUNK],
    )
    players, changed, words = cursor.fetchall(), [], []
    for user_id, name, stored_key in players:
        key, *later_keys = search_keys(name)
        words += [(user_id, each) for each in later_keys]
        if key != stored_key:
            changed.append((user_id, key))
    for start in range(0, len(changed), _ROWS_IN_AN_UPDATE):
        part = dict(changed[start : start + _ROWS_IN_AN_UPDATE])
        cursor.execute(
            f"UPDATE players_player SET search_key = CASE user_id{' WHEN %s THEN %s' * len(part)}"
            f" END WHERE user_id IN ({','.join(['%s'] * len(part))})",
            [*chain(*part.items()), *part],
        )
    cursor.executemany("REPLACE INTO players_nameword (user_id, search_key) VALUES (%s, %s)", words)
    return players[-1][0] if players else None


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("players", "0002_name_words")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
