from tests.cassandra.fixtures import cassandra_node, cassandra_store  # noqa: F401
from tests.history.fixtures import *  # noqa: F403
