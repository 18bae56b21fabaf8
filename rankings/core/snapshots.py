"""Reads the database as it is now, or in a snapshot, while this thread goes on writing."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Protocol, TypeVar

from django.db import connections

from rankings.core import sql

T = TypeVar("T")


class Reader(Protocol):
    """Runs a query against one view of the database."""

    def __call__(self, query: Callable[[], T]) -> T: ...


def now(query: Callable[[], T]) -> T:
    return query()


@contextmanager
def opened() -> Iterator[Reader]:
    """Opens a snapshot. It has a thread of its own, as Django has one connection for each."""
    with ThreadPoolExecutor(1, "snapshot") as thread:

        def in_snapshot(query: Callable[[], T]) -> T:
            return thread.submit(query).result()

        cleanup = ExitStack()
        cleanup.callback(connections.close_all)
        try:
            in_snapshot(lambda: cleanup.enter_context(sql.snapshot()))
            yield in_snapshot
        finally:
            in_snapshot(cleanup.close)
