"""Lets a rank store take one chunk while the database reads the next."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def overlapping(send: Callable[[T], None]) -> Iterator[Callable[[T], None]]:
    """Gives a `send` that runs on another thread, and waits only for the call before it."""
    under_way: list[Future[None]] = []

    def wait() -> None:
        if under_way:
            under_way.pop().result()

    def start(chunk: T) -> None:
        wait()
        under_way.append(sender.submit(send, chunk))

    with ThreadPoolExecutor(1, "send to the rank store") as sender:
        yield start
    wait()
