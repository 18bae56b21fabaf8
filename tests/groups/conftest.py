from tests.history.fixtures import *  # noqa: F403
from tests.index.conftest import memory  # noqa: F401
