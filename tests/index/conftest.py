import pytest

from rankings.index.stores import rank_store
from tests.cassandra.fixtures import cassandra_node, cassandra_store  # noqa: F401
from tests.servers import topologies


@pytest.fixture(scope="package")
def running_cluster(tmp_path_factory):
    with topologies.cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster, settings):
    for node in running_cluster.primaries():
        topologies.client(node).flushall()
    settings.REDIS_URL = running_cluster.url
    return running_cluster


@pytest.fixture
def memory(site, settings):
    """The store that a server has when there is no Redis, on either database."""
    settings.REDIS_URL = ""
    rank_store().start_serving()
    return rank_store()
