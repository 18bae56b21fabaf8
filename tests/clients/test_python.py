"""What only the Python client can get wrong."""

import sys

import pytest

from tests import servers
from tests.client import ok
from tests.clients.toolchains import CLIENTS, run

pytestmark = pytest.mark.stack("sqlite")

RESEND = """
import sys
from rostrum_client import Client, Score

client = Client(sys.argv[1], key=sys.argv[2])
client.submit(Score(board="resent", user_id="ann", points=2, metadata={"lap": 83.456}))
(ann,) = client.top("resent", metadata=True).data
client.submit(Score(board="resent", user_id="bo", points=1, metadata=ann.metadata))
print(client.top("resent", metadata=True).data[1].metadata)
"""


def test_metadata_that_was_read_can_be_sent(own_server, operator):
    ok(operator.put("/v1/boards/resent", {"rule": "best", "period": "none"}))
    env = servers.environment({"PYTHONPATH": str(CLIENTS / "python"), "no_proxy": servers.HOST})
    printed = run(sys.executable, "-c", RESEND, own_server.url, operator.key, env=env)
    assert printed.strip() == "{'lap': Decimal('83.456')}"
