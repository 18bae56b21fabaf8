from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest
from django.db import connection

from rankings.core import sql
from tests.client import Api
from tests.requirements import missing
from tests.servers import gateway, wait_until
from tests.servers.lambda_runtime import instance_of


@pytest.fixture
def start(site, stack):
    """`start(module, **settings)` gives a cold instance of one of the functions."""
    if not find_spec("awslambdaric"):
        missing("awslambdaric")
    env = stack.env | {
        "ALLOWED_HOSTS": gateway.HOST,
        "SECRET_KEY": "the same in every instance",
        "ROSTRUM_WEBHOOK_NETWORKS": "127.0.0.1",
        "ROSTRUM_NIGHTLY_CHECK": "off",
    }
    with ExitStack() as cleanup:
        yield lambda module, **more: cleanup.enter_context(instance_of(module, env | more))


@pytest.fixture
def web(start):
    return start("web")


@pytest.fixture
def lambda_api(web, key):
    return Api(gateway.client(web), key)


@pytest.fixture
def assert_holds_nothing():
    """That a frozen instance has no second thread, and that nobody has a transaction open."""

    def check(instance):
        open_ones = sql.fetch(
            "SELECT trx_id FROM information_schema.innodb_trx JOIN information_schema.processlist"
            " ON id = trx_mysql_thread_id WHERE db = %s",
            [connection.settings_dict["NAME"]],
        )
        assert not open_ones
        # A thread that Python has joined may have yet to leave the kernel's list.
        tasks = Path(f"/proc/{instance.pid}/task")
        with instance.thawed():
            wait_until(lambda: len(list(tasks.iterdir())) == 1, "one thread is left")

    return check
