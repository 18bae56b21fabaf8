"""Metrics and the audit trail call the store by its name."""

import pytest

from leaderboard_site.monitoring.metrics import Metrics
from rankings.consistency import actions
from tests.consistency.test_actions import trail
from tests.index.model import PlayedBoard

pytestmark = pytest.mark.stack("sqlite")


def test_cassandra_is_named(cassandra_store):
    PlayedBoard().play(5, players=1)
    assert actions.rebuild_now("ada").endswith(": 1 players.")
    assert trail()[-1] == ("rebuild cassandra", "", "")
    values = {sample.name: sample.value for each in Metrics().collect() for sample in each.samples}
    assert (values["rostrum_cassandra_up"], values["rostrum_outbox_rows"]) == (1, 0)
    assert "rostrum_redis_up" not in values
