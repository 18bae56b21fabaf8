"""RankResult the database as it is now, or as it was at one moment, while this thread writes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Protocol, TypeVar

from django.db import connections

from rankings.core import sql

T = TypeVar("T")


class Moment(Protocol):
    def __call__(self, query: Callable[[], T]) -> T: ...


def now(query: Callable[[], T]) -> T:
    return query()


@contextmanager
def frozen() -> Iterator[Moment]:
    """The snapshot needs a connection of its own, and Django has one for each thread."""
    with ThreadPoolExecutor(1, "snapshot") as thread:

        def then(query: Callable[[], T]) -> T:
            return thread.submit(query).result()

        held = ExitStack()
        held.callback(connections.close_all)
        try:
            then(lambda: held.enter_context(sql.snapshot()))
            yield then
        finally:
            then(held.close)
