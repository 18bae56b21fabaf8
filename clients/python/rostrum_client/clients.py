"""The blocking client and the asyncio one. They differ only in how they send a call."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx

from rostrum_client import calls
from rostrum_client.attempts import Attempts, content_of
from rostrum_client.calls import Call, Page, without_nulls
from rostrum_client.errors import RostrumError
from rostrum_client.models import Receipt, Score

P = ParamSpec("P")
T = TypeVar("T")

_JSON = {"Content-Type": "application/json"}


class _Base:
    def __init__(
        self,
        url: str,
        *,
        key: str | None = None,
        token: str | None = None,
        attempts: int = 8,
        timeout: float = 10,
        backoff: float = 0.25,
    ) -> None:
        """Give a server's `key`, a player's `token`, or neither to read.

        `timeout` is for each attempt, and `backoff` is the first pause; both are in seconds.
        """
        if not url.startswith(("http://", "https://")):
            raise ValueError("url must start with http:// or https://.")
        if key and token:
            raise ValueError("Give a key or a token, not both.")
        bearer = (key or token or "").strip()
        headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
        self._options: dict[str, Any] = {"base_url": url, "headers": headers, "timeout": timeout}
        self._dated = bool(key)
        self._attempts = attempts
        self._backoff = backoff

    def _prepare(self, call: Call[Any]) -> tuple[dict[str, Any], Attempts]:
        request: dict[str, Any] = {"method": "GET", "params": without_nulls(call.query)}
        if call.body is not None:
            # Metadata that was read has a Decimal for each fraction.
            body = json.dumps(without_nulls(call.body), default=float)
            request = {"method": "POST", "content": body, "headers": _JSON}
        attempts = Attempts(self._attempts, self._backoff, call.scores)
        return {"url": f"/v1/{call.path}", **request}, attempts


def _method(operation: Callable[P, Call[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._send(operation(*args, **kwargs))

    return _named(method, operation)


def _iterator(
    operation: Callable[P, Call[Page[T]]],
) -> Callable[Concatenate["Client", P], Iterator[T]]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        call: Call[Page[T]] | None = operation(*args, **kwargs)
        while call:
            items, call = self._send(call)
            yield from items

    return _named(method, operation)


def _async_method(
    operation: Callable[P, Call[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._send(operation(*args, **kwargs))

    return _named(method, operation)


def _async_iterator(
    operation: Callable[P, Call[Page[T]]],
) -> Callable[Concatenate["AsyncClient", P], AsyncIterator[T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        call: Call[Page[T]] | None = operation(*args, **kwargs)
        while call:
            items, call = await self._send(call)
            for item in items:
                yield item

    return _named(method, operation)


def _named(method: T, operation: Callable[..., Any]) -> T:
    """Gives the method its operation's name and docstring."""
    for name in ("__name__", "__doc__"):
        setattr(method, name, getattr(operation, name))
    return method


class Client(_Base):
    """A blocking client. Make one, and share it among threads."""

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(**self._options)

    def submit(self, score: Score) -> Receipt:
        """Sends a score, which counts once however many attempts it takes."""
        return self._send(calls.submit(score, dated=self._dated))

    def submit_batch(self, scores: Iterable[Score]) -> list[Receipt]:
        """Sends up to 1,000 scores, of which all count or none."""
        return self._send(calls.submit_batch(scores, dated=self._dated))

    top = _method(calls.top)
    entries = _iterator(calls.entries)
    standing = _method(calls.standing)
    around = _method(calls.around)
    friends = _method(calls.friends)
    boards = _iterator(calls.boards)
    create_guest = _method(calls.create_guest)
    create_token = _method(calls.create_token)
    grants = _iterator(calls.grants)
    claim = _method(calls.claim)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, call: Call[T]) -> T:
        request, attempts = self._prepare(call)
        while True:
            try:
                return call.parse(content_of(self._http.request(**request)))
            except (RostrumError, httpx.RequestError) as failure:
                time.sleep(attempts.pause_after(failure))


class AsyncClient(_Base):
    """`Client` for asyncio."""

    @cached_property
    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(**self._options)

    async def submit(self, score: Score) -> Receipt:
        """Sends a score, which counts once however many attempts it takes."""
        return await self._send(calls.submit(score, dated=self._dated))

    async def submit_batch(self, scores: Iterable[Score]) -> list[Receipt]:
        """Sends up to 1,000 scores, of which all count or none."""
        return await self._send(calls.submit_batch(scores, dated=self._dated))

    top = _async_method(calls.top)
    entries = _async_iterator(calls.entries)
    standing = _async_method(calls.standing)
    around = _async_method(calls.around)
    friends = _async_method(calls.friends)
    boards = _async_iterator(calls.boards)
    create_guest = _async_method(calls.create_guest)
    create_token = _async_method(calls.create_token)
    grants = _async_iterator(calls.grants)
    claim = _async_method(calls.claim)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _send(self, call: Call[T]) -> T:
        request, attempts = self._prepare(call)
        while True:
            try:
                return call.parse(content_of(await self._http.request(**request)))
            except (RostrumError, httpx.RequestError) as failure:
                await asyncio.sleep(attempts.pause_after(failure))
