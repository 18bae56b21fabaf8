"""Makes the calls on standard input with the generated package `client`, and prints the answers."""

import json
import sys
from enum import Enum
from importlib import import_module
from inspect import signature
from typing import get_args

from client import AuthenticatedClient


def as_declared(kind, value):
    """Bodies are models, and a parameter with a few values is an Enum."""
    for each in (kind, *get_args(kind)):
        if hasattr(each, "from_dict"):
            return each.from_dict(value)
        if isinstance(each, type) and issubclass(each, Enum):
            return each(value)
    return value


def make(call, client):
    function = import_module(f"client.api.{call['tag'].lower()}.{call['call']}").sync_detailed
    # A name that Python has a use for gets an underscore.
    declared = {name.rstrip("_"): each for name, each in signature(function).parameters.items()}
    given = call.get("path", {}) | call.get("query", {})
    given |= {"body": call["body"]} if "body" in call else {}
    arguments = {declared[n].name: as_declared(declared[n].annotation, v) for n, v in given.items()}
    response = function(client=client, **arguments)
    answer = response.parsed.to_dict() if hasattr(response.parsed, "to_dict") else response.parsed
    if call.get("query", {}).get("format") == "json":
        answer = json.loads(answer)
    return response.status_code, answer


url, key = sys.argv[1:]
with AuthenticatedClient(url, key, httpx_args={"trust_env": False}) as client:
    print(json.dumps([make(call, client) for call in json.load(sys.stdin)]))
