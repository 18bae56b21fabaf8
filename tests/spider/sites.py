"""A site of its own on real shards, for tests that break or reshape them."""

from contextlib import closing, contextmanager

import httpx
import MySQLdb

from tests import servers
from tests.client import Api
from tests.servers.commands import rostrum


def query(server, text, database="rostrum"):
    link = MySQLdb.connect(
        servers.HOST, "root", database=database, port=server.port, autocommit=True
    )
    with closing(link):
        cursor = link.cursor()
        cursor.execute(text)
        return list(cursor.fetchall())


def settings(folder, url):
    return {"ROSTRUM_DATA_DIR": str(folder / "data"), "DATABASE_URL": url}


def new_key(env):
    scopes = (f"--scope={scope}" for scope in ("write", "moderate", "manage"))
    return rostrum(env, "create_key", "game", *scopes).output


@contextmanager
def api_of(server, key):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False, verify=False) as http:
        yield Api(http, key)
