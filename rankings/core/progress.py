"""How long work reports its progress."""

from collections.abc import Callable

# Takes how much is done, and the total.
Progress = Callable[[int, int], None]


def no_progress(done: int, total: int) -> None:
    pass
