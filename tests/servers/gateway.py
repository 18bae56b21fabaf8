"""Turns requests into the events that a gateway gives a function, and its results into answers."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

import httpx

from tests.servers.lambda_runtime import Instance

HOST = "ranks.example"
CLIENT_ADDRESS = "192.0.2.7"

Event = dict[str, Any]


def rest_api_event(request: httpx.Request) -> Event:
    """Payload 1.0. A REST API passes the path as it came, and decodes the query."""
    path, _, query = request.url.raw_path.decode().partition("?")
    return {
        "httpMethod": request.method,
        "path": path,
        "multiValueQueryStringParameters": parse_qs(query, keep_blank_values=True) or None,
        "multiValueHeaders": {name: request.headers.get_list(name) for name in request.headers},
        "requestContext": {"identity": {"sourceIp": CLIENT_ADDRESS}},
    }


def function_url_event(request: httpx.Request) -> Event:
    """Payload 2.0."""
    path, _, query = request.url.raw_path.decode().partition("?")
    headers = dict(request.headers)
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "cookies": headers.pop("cookie", "").split("; "),
        "headers": headers,
        "requestContext": {
            "http": {"method": request.method, "protocol": "HTTP/1.1", "sourceIp": CLIENT_ADDRESS}
        },
    }


def client(
    instance: Instance, event_for: Callable[[httpx.Request], Event] = rest_api_event
) -> httpx.Client:
    def answer(request: httpx.Request) -> httpx.Response:
        body = {"body": b64encode(request.read()).decode(), "isBase64Encoded": True}
        result = instance.invoke(event_for(request) | body)
        by_name = result.get("multiValueHeaders") or {"set-cookie": result["cookies"]}
        headers = [(name, value) for name, values in by_name.items() for value in values]
        return httpx.Response(
            result["statusCode"],
            headers=[*headers, *result.get("headers", {}).items()],
            content=b64decode(result["body"]) if result["isBase64Encoded"] else result["body"],
        )

    transport = httpx.MockTransport(answer)
    return httpx.Client(transport=transport, base_url=f"https://{HOST}", trust_env=False)
