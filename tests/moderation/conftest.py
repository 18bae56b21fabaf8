from tests.history.fixtures import *  # noqa: F403
