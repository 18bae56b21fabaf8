"""Kills and freezes Cassandra, and a server that writes to it, under writes and reads.

The long run: FAULT_MINUTES=4 pytest -s tests/cassandra/test_cassandra_faults.py
"""

import time
from contextlib import contextmanager

import pytest

from tests import servers
from tests.servers.cassandra import create_keyspace
from tests.servers.commands import rostrum
from tests.site.test_faults import (
    MINUTES,
    Deployment,
    assert_survives_every_fault,
    running,  # noqa: F401
)
from tests.site.traffic import BOARD

TIMEOUT_SECONDS = 2


class WithCassandra(Deployment):
    """Two servers take turns to lead, on MariaDB, whose journal has gaps."""

    def __init__(self, folder, running, node):  # noqa: F811
        super().__init__(folder, running)
        self.start_mariadb()
        self.parts["Cassandra"] = node
        self.env["CASSANDRA_URL"] = f"{create_keyspace(node)}?timeout={TIMEOUT_SECONDS}"
        rostrum(self.env, "migrate")
        names = "first server", "second server"
        self.start({name: servers.serve(self.env, "--workers=1") for name in names})
        with self.traffic.board() as board:
            options = {"period": "none", "partitions": 3}
            board.api.put(f"/v1/boards/{BOARD}", options).raise_for_status()

    def faults(self):
        faults = super().faults() | {"freeze Cassandra past the time-out": self.frozen_for_long}
        return {
            name: fault
            for name, fault in faults.items()
            if MINUTES or not name.endswith(("database", "second server"))
        }

    @contextmanager
    def frozen_for_long(self):
        """So that batches which were given up arrive after later ones."""
        with self.broken(self.parts["Cassandra"], "freeze", "thaw"):
            time.sleep(TIMEOUT_SECONDS)
            yield


@pytest.mark.stack("sqlite")
@pytest.mark.timeout(400 + 60 * MINUTES)
def test_cassandra_survives_every_fault(tmp_path, cassandra_node, running):  # noqa: F811
    deployment = WithCassandra(tmp_path, running, cassandra_node)
    assert_survives_every_fault(deployment)
    patient = deployment.env["CASSANDRA_URL"].replace(f"timeout={TIMEOUT_SECONDS}", "timeout=60")
    checked = rostrum(deployment.env | {"CASSANDRA_URL": patient}, "check_index")
    assert "no differences" in checked.output
