"""All that a site has stored, as lower-case text to search."""

import subprocess

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection

from rankings.consistency.tasks import prune_journal
from rankings.core.progress import no_progress
from rankings.models import JournalEntry

_READ_BY_TYPE = {
    b"zset": lambda client, name: client.zrange(name, 0, -1),
    b"hash": lambda client, name: client.hgetall(name),
    b"string": lambda client, name: client.get(name),
}


def expire_the_journal():
    """An erasure's own entry has the player's id, for as long as the journal is kept."""
    JournalEntry.objects.update(at=0)
    prune_journal.work(no_progress)


def tables():
    """The rows of every table, whether a model knows of it or not."""
    found = {}
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            found[table] = repr(cursor.fetchall()).lower()
    # Their column is compressed.
    sessions = [session.get_decoded() for session in Session.objects.all()]
    return found | {"sessions": repr(sessions).lower()}


def redis_keys(client):
    names = client.scan_iter() if client else ()
    held = {name: _READ_BY_TYPE[client.type(name)](client, name) for name in names}
    return {"redis": repr(held).lower()}


def data_files():
    """Read by another process: closing a file of SQLite's here would drop our locks on it."""
    paths = [path for path in settings.DATA_DIR.rglob("*") if path.is_file()]
    read = {path.name: subprocess.check_output(["cat", path]) for path in paths}
    return {name: data.lower().decode("latin-1") for name, data in read.items()}


def everything_stored(redis_client):
    return repr(tables() | redis_keys(redis_client))


def places_naming(words, redis_client):
    places = tables() | redis_keys(redis_client) | data_files()
    return {place for place, text in places.items() if any(word in text for word in words)}
