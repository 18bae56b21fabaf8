"""Cuts items into lists of a size that one statement or one call can take."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """As `itertools.batched`, which Python 3.11 lacks."""
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk
