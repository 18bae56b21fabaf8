"""Runs scenarios.yaml, whose head describes it, with each client."""

import base64
import json
import re
import secrets
from datetime import UTC, datetime, timedelta
from functools import reduce
from itertools import pairwise
from pathlib import Path

import pytest
import standardwebhooks
import yaml

from tests import servers
from tests.client import ok
from tests.clients.proxy import Proxy, serving

pytestmark = pytest.mark.stack("sqlite")

SCENARIOS = yaml.safe_load(Path(__file__).with_name("scenarios.yaml").read_text())
ANYTHING = "..."
_VARIABLE = re.compile(r"\$(\w+(?:\.[\w-]+)*)")


@pytest.fixture(scope="module")
def proxy(own_server):
    with serving(Proxy(own_server.port)) as proxy:
        yield proxy


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(driver, name, proxy, operator):
    run = Run(driver, proxy, operator)
    for step in SCENARIOS[name]:
        run.take(step)


class Run:
    """One scenario's variables, and what each kind of step does."""

    def __init__(self, driver, proxy, operator):
        self.driver, self.proxy, self.operator = driver, proxy, operator
        self.variables = {
            "board": f"b{secrets.token_hex(6)}",
            "key": operator.key,
            "secret": f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}",
            "yesterday": (datetime.now(UTC) - timedelta(days=1)).isoformat(),
        }

    def take(self, step):
        step = self.filled(step)
        (kind,) = step.keys() & {"call", "http", "sign"}
        result = getattr(self, kind)(step)
        self.variables[step.get("save")] = result

    def call(self, step):
        options = {"url": self.proxy.url, "attempts": 20, "backoff_ms": 1, "timeout_ms": 60_000}
        client = options | step.get("client", {"key": self.operator.key})
        args = step.get("args", {})
        if "times" in step:
            args = {"scores": args["scores"] * step["times"]}
        self.proxy.expect(step.get("faults"))
        answer = self.driver({"client": client, "call": step["call"], "args": args})
        assert ("error" in answer) == ("error" in step), answer
        outcome = answer.get("error") or answer["result"]
        assert_matches(outcome, step.get("error") or step.get("expect", ANYTHING))
        self.check_requests(step)
        return outcome

    def check_requests(self, step):
        seen = self.proxy.seen
        if "requests" in step:
            assert len(seen) == step["requests"]
        if "dropped" in step:
            assert sum(each.fault == "drop" for each in seen) >= step["dropped"]
        if "sent" in step:
            (body,) = {each.body for each in seen}
            assert_matches(json.loads(body), step["sent"])
        if "pauses" in step:
            for (one, other), least in zip(pairwise(seen), step["pauses"], strict=True):
                assert other.at - one.at >= least

    def http(self, step):
        method, path = step["http"].split()

        def ask():
            content = ok(self.operator.write(method, path, step.get("body", b"")))
            assert_matches(content, step.get("expect", ANYTHING))
            return content

        if step.get("eventually"):
            return servers.wait_until(ask, f"{path} is as expected", despite=(AssertionError,))
        return ask()

    def sign(self, step):
        """The headers with which Rostrum would send this body."""
        at = datetime.now(UTC) - timedelta(seconds=step.get("age", 0))
        signer = standardwebhooks.Webhook(self.variables["secret"])
        return {
            "Webhook-Id": "msg_1",
            "Webhook-Timestamp": str(int(at.timestamp())),
            "Webhook-Signature": signer.sign("msg_1", at, step["sign"]),
        }

    def filled(self, value):
        if isinstance(value, dict):
            return {name: self.filled(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self.filled(each) for each in value]
        if not isinstance(value, str):
            return value
        if whole := _VARIABLE.fullmatch(value):
            return self.look_up(whole)
        return _VARIABLE.sub(lambda found: str(self.look_up(found)), value)

    def look_up(self, found):
        def within(value, name):
            return value[int(name) if isinstance(value, list) else name]

        return reduce(within, found[1].split("."), self.variables)


def assert_matches(actual, expected, where="the answer"):
    """Numbers are compared by their digits, and a field that is absent counts as null."""
    if isinstance(expected, dict):
        assert isinstance(actual, dict), where
        for name, each in expected.items():
            assert_matches(actual.get(name), each, f"{where}.{name}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), f"{where}: {actual}"
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_matches(*pair, f"{where}.{index}")
    elif expected == ANYTHING:
        assert actual is not None, where
    else:
        assert str(actual) == str(expected), where
