"""Runs Django, as WSGI, on a bounded pool of threads."""

import sys
from contextlib import closing, suppress
from functools import partial
from io import BytesIO
from typing import Any

from leaderboard_site.server.exchange import Exchange
from leaderboard_site.server.pool import Pool
from rankings.api import wire


class DjangoPool:
    def __init__(self, application: Any, name: str, *, threads: int) -> None:
        self._application = application
        self._pool = Pool(name, threads=threads)

    def ask(self, exchange: Exchange, body: bytes = b"") -> None:
        """With the body whole, so that a slow client holds no thread."""
        self._pool.run(partial(self._answer, exchange, body), exchange, len(body))

    def _answer(self, exchange: Exchange, body: bytes) -> None:
        start: list[Any] = []
        response = self._application(_environ(exchange, body), lambda *given: start.extend(given))
        with closing(response):
            status, headers = int(start[0][:3]), start[1]
            if exchange.label == "static" and (file := getattr(response, "file_to_stream", None)):
                exchange.send_file(headers, file.name)
            elif response.streaming:
                with suppress(ConnectionError, TimeoutError):
                    exchange.stream(status, headers, response)
            else:
                exchange.answer(wire.Answer(status, response.content, headers))


def _environ(exchange: Exchange, body: bytes) -> dict[str, Any]:
    scope = exchange.scope
    headers: dict[str, str] = {}
    for name, raw_value in scope["headers"]:
        # With underscores, a client's header could pass for one that a proxy has set.
        # Files are small, and are sent whole.
        if b"_" not in name and name != b"range":
            key, value = (
                f"HTTP_{name.decode().upper().replace('-', '_')}",
                raw_value.decode("latin-1"),
            )
            headers[key] = f"{headers[key]},{value}" if key in headers else value
    host, port = scope["server"]
    return headers | {
        "REQUEST_METHOD": scope["method"],
        "RAW_URI": scope["raw_path"].decode(errors="replace"),
        "PATH_INFO": scope["path"].encode().decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "CONTENT_TYPE": headers.get("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(len(body)),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "REMOTE_ADDR": scope["client"][0],
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input": BytesIO(body),
        "wsgi.errors": sys.stderr,
    }
