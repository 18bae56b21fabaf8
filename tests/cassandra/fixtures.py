"""Shared with the conformance suite, which must not start a second Cassandra."""

from contextlib import ExitStack, closing

import pytest

from rankings.index.stores import rank_store
from tests import servers
from tests.requirements import missing, require_program
from tests.servers import maven
from tests.servers.cassandra import ARTIFACTS, cassandra, create_keyspace
from tests.site.certificates import self_signed

_PEM = "org.apache.cassandra.security.PEMBasedSslContextFactory"
_NODE = pytest.StashKey()


@pytest.fixture
def cassandra_node(pytestconfig, tmp_path_factory):
    if _NODE not in pytestconfig.stash:
        require_program("java")
        require_program("mvn")
        try:
            maven.jars(*ARTIFACTS)
        except servers.ServerError as error:
            missing(f"{error}\nCassandra")
        cleanup = ExitStack()
        pytestconfig.add_cleanup(cleanup.close)
        folder = tmp_path_factory.mktemp("cassandra")
        certificate, private_key = self_signed(folder)
        (folder / "keystore.pem").write_text(private_key.read_text() + certificate.read_text())
        tls = {"enabled": True, "optional": True, "keystore": str(folder / "keystore.pem")}
        tls["ssl_context_factory"] = {"class_name": _PEM}
        node = cleanup.enter_context(cassandra(folder, client_encryption_options=tls))
        node.certificate = certificate
        node.keyspace_url = create_keyspace(node, "shared")
        pytestconfig.stash[_NODE] = node
    return pytestconfig.stash[_NODE]


@pytest.fixture
def cassandra_store(site, cassandra_node, settings, monkeypatch):
    """This process's rank store. What the last test left is of another journal, and so void."""
    settings.CASSANDRA_URL = f"{cassandra_node.keyspace_url}?timeout=60"
    # So that a few hundred players make a tree of several levels.
    monkeypatch.setattr("rankings.index.cassandra.tree.NODE_BYTES", 500)
    with closing(rank_store().connection):
        yield rank_store()
