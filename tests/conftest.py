import subprocess
from contextlib import ExitStack, nullcontext

import httpx
import pytest
import redis
from django.conf import settings
from django.core.cache import cache
from django.test import override_settings

from players.models import erasure_key
from rankings.api import keys
from rankings.core import catalog
from rankings.index import stores
from rankings.models import PruningLock
from rankings.tokens import limits
from seasons.models import Board
from tests import servers
from tests.client import Api
from tests.factories import KeyFactory
from tests.stack import STACK
from tests.transport import DjangoTransport, PoolForEachThread

EVERY_SCOPE = ["write", "moderate", "manage"]


@pytest.fixture(scope="session")
def stack(pytestconfig):
    return pytestconfig.stash[STACK]


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """The configured database is already a throwaway, and other processes must find it too."""
    database = settings.DATABASES["default"]
    database.setdefault("TEST", {})["NAME"] = str(database["NAME"])


@pytest.fixture(scope="session")
def django_db_keepdb(stack):
    """The sharded stack's database is laid out already, which Django could not do."""
    return stack.name == "spider"


@pytest.fixture(scope="session", autouse=True)
def _let_the_resolver_run(stack, django_db_blocker):
    """Its thread looks at the shards between tests too."""
    with django_db_blocker.unblock() if stack.name == "spider" else nullcontext():
        yield


@pytest.fixture(scope="session", autouse=True)
def _find_static_files_on_request():
    """WhiteNoise would otherwise scan them all for each new client in this process."""
    with override_settings(WHITENOISE_AUTOREFRESH=True):
        yield


@pytest.fixture(scope="session")
def redis_client(stack):
    """The stack's Redis; None on SQLite."""
    if stack.redis_url is None:
        yield None
        return
    with redis.Redis.from_url(stack.redis_url) as client:
        yield client


@pytest.fixture
def site(transactional_db, redis_client):
    """A site as `migrate` leaves it: the board `main` and nothing else, stored or cached."""
    if redis_client is not None:
        redis_client.flushall()
    Board.objects.get_or_create(slug="main")
    PruningLock.objects.get_or_create(pk=1)
    cache.clear()
    catalog.forget()
    # Or a server that outlives the last test might have to make it within a write's transaction.
    erasure_key()
    keys.forget()
    limits.forget()
    stores.forget()
    stores.rank_store().start_serving()


@pytest.fixture
def key(site):
    return KeyFactory(name="tests", scopes=EVERY_SCOPE)


@pytest.fixture
def django_api(key):
    """The API through Django, in this process: a moved clock and counted queries apply."""
    with httpx.Client(transport=DjangoTransport(), base_url="http://localhost") as http:
        yield Api(http, key)


@pytest.fixture(scope="session")
def shared_server(django_db_setup, stack):
    # With no Redis to flush, it counts the guests of every test together.
    with servers.serve(stack.env | {"ROSTRUM_GUESTS_PER_HOUR": "10000"}) as server:
        yield server


@pytest.fixture
def connect(key):
    """`connect(server)` gives the API of a running `rostrum serve`."""
    with ExitStack() as cleanup:

        def connect(server):
            # Plain loopback: no proxy from the environment, and no certificates to load.
            pools = PoolForEachThread(verify=False)
            http = httpx.Client(base_url=server.url, transport=pools, timeout=60, trust_env=False)
            return Api(cleanup.enter_context(http), key)

        yield connect


@pytest.fixture
def served_api(shared_server, connect):
    """The API through a real server's fast front.

    That server outlives the test and caches boards, so use `new_board()` and never `main`.
    """
    return connect(shared_server)


@pytest.fixture(params=["django", "served"])
def api(request, site):
    """Runs the test through Django and the fast routes in turn."""
    return request.getfixturevalue(f"{request.param}_api")


@pytest.fixture
def board(api):
    return api.new_board()


@pytest.fixture
def start_server(site, stack):
    """`start_server(*args, **settings)` runs a server for this test alone, on its database."""
    with ExitStack() as cleanup:
        yield lambda *args, **env: cleanup.enter_context(servers.serve(stack.env | env, *args))


@pytest.fixture
def rostrum(site, stack):
    """`rostrum(*args, **settings)` runs a command in a process of its own, to its end."""

    def run(*args, **env):
        return subprocess.run(
            servers.rostrum_command(*map(str, args)),
            env=servers.environment(stack.env | env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    return run
