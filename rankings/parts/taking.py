"""Claims parts and carries them out. A worker whose lease lapses loses its part to another."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Generic, TypeVar, get_type_hints

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from msgspec import msgpack

from rankings.core import sql
from rankings.core.periodic import repeat
from rankings.core.progress import Progress
from rankings.parts.models import Part

logger = logging.getLogger(__name__)

A = TypeVar("A")
R = TypeVar("R")

LEASE_TIME = timedelta(seconds=8)
HEARTBEAT_SECONDS = 1
# After this many, or one error, a part is left to its coordinator, who has someone to report to.
_MOST_ATTEMPTS = 3


class Work(Generic[A, R]):
    """Decorates a function that does one part, and is safe to run twice, even at once.

    Its argument and its result are stored, as the types that it is annotated with.
    """

    def __init__(self, function: Callable[[A, Progress], R]) -> None:
        self.function = function
        self.path = f"{function.__module__}.{function.__name__}"
        argument, _, result = get_type_hints(function).values()
        self.argument_from: Callable[[Any], A] = msgpack.Decoder(argument).decode
        self.result_from: Callable[[Any], R] = msgpack.Decoder(result).decode


@contextmanager
def sending_heartbeats(renew_lease: Callable[[], None]) -> Iterator[None]:
    over = threading.Event()
    thread = repeat(renew_lease, HEARTBEAT_SECONDS, over, "renew a lease")
    try:
        yield
    finally:
        over.set()
        thread.join()


def free_parts() -> QuerySet[Part]:
    # `is_finished=False` would be NOT is_finished, which uses no index.
    return Part.objects.filter(is_finished__in=[False], held_until__lte=timezone.now())


def claim(parts: QuerySet[Part]) -> Part | None:
    """Takes the lease on the first of these free parts that nobody else gets first."""
    while part := parts.order_by("pk").first():
        lease = {"attempts": part.attempts + 1, "held_until": timezone.now() + LEASE_TIME}
        if free_parts().filter(pk=part.pk, attempts=part.attempts).update(**lease):
            part.attempts += 1
            return part
    return None


def carry_out(part: Part, progress: Progress) -> None:
    """Does a claimed part and saves its result. If anything is raised, it hands the part back."""
    unfinished = Part.objects.filter(pk=part.pk, is_finished=False)
    ours = unfinished.filter(attempts=part.attempts)

    def advance(done: int, total: int) -> None:
        part.rows_done = done
        progress(done, total)

    def renew_lease() -> None:
        ours.update(held_until=timezone.now() + LEASE_TIME, rows_done=part.rows_done)

    try:
        with sending_heartbeats(renew_lease):
            work: Work[Any, Any] = import_string(part.work)
            result = work.function(work.argument_from(part.argument), advance)
    except sql.OUTAGES:
        raise
    except Exception:
        ours.update(held_until=timezone.now(), attempts=part.attempts + _MOST_ATTEMPTS)
        raise
    except BaseException:
        ours.update(held_until=timezone.now())
        raise
    unfinished.update(is_finished=True, result=msgpack.encode(result), rows_done=part.rows_done)


def _open_to_all() -> QuerySet[Part]:
    return free_parts().filter(attempts__lt=_MOST_ATTEMPTS)


# The threads of this process that coordinate a plan. One more taker would only share their GIL.
coordinators: set[threading.Thread] = set()


def is_any_free() -> bool:
    return _open_to_all().exists()


def take_free_parts(progress: Progress) -> None:
    """Does the parts of any plan until none is free. `progress` may raise to stop it."""
    while not coordinators and (part := claim(_open_to_all())):
        try:
            carry_out(part, progress)
        except sql.OUTAGES:
            raise
        except Exception as error:
            logger.warning("Left %s to its coordinator: %r", part, error)
        progress(0, 0)
