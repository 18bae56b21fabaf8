"""Runs long work as a plan of parts.

The caller is the plan's coordinator: it lists the parts, does those that no other worker takes,
and collects the results. Whoever runs a plan of the same name goes on with the same parts.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import TypeVar

from django.db.models import Count, Max, Q, QuerySet, Sum
from django.utils import timezone
from msgspec import msgpack

from rankings.core.progress import Progress
from rankings.core.refusals import CannotAnswer
from rankings.parts import taking
from rankings.parts.models import Part
from rankings.parts.taking import Work

A = TypeVar("A")
R = TypeVar("R")

# A second or a few of work: little to lose, and much beside the five statements of a lease.
ROWS_IN_A_PART = 50_000
_POLL_SECONDS = 0.1
_RESULTS_IN_A_QUERY = 100
_KEPT_UNTOUCHED = timedelta(days=1)

_scope: ContextVar[str] = ContextVar("scope", default="")
_on_headway: ContextVar[Callable[[], None]] = ContextVar("on_headway", default=lambda: None)


class Withdrawn(CannotAnswer):
    """The plan is forgotten: another coordinator has ended it, or it named an erased player."""

    def __init__(self) -> None:
        super().__init__("another process has ended this work, or an erasure has. Run it again")


def is_split(rows: int) -> bool:
    return rows > ROWS_IN_A_PART


def run(
    name: str,
    work: Work[A, R],
    following: Callable[[A | None], A | None],
    rows: int,
    progress: Progress,
) -> Iterator[R]:
    """Does every part, and gives the results in order. They stay until `forget`.

    `following` gives the part after another, the first after None, and None after the last.
    Work on few `rows` is done here, and nothing is stored.
    """

    def advance(before: int, done: int, _total: int) -> None:
        progress(before + done, max(before + done, rows))

    if not is_split(rows):
        return iter(_do_here(work, following, advance))
    finished_before = _finished_parts(name)
    taking.coordinators.add(threading.current_thread())
    try:
        keys = _list_parts(name, work, following, lambda: advance(_rows_done(name), 0, 0))
        _see_through(name, len(keys), advance)
    finally:
        taking.coordinators.discard(threading.current_thread())
        if _finished_parts(name) > finished_before:
            _on_headway.get()()
    return _results(work, keys)


def _do_here(
    work: Work[A, R], following: Callable[[A | None], A | None], advance: Callable[..., None]
) -> list[R]:
    results, argument, reached = [], None, 0

    def note(before: int, done: int, total: int) -> None:
        nonlocal reached
        reached = before + done
        advance(before, done, total)

    while (argument := following(argument)) is not None:
        results.append(work.function(argument, partial(note, reached)))
    return results


def _list_parts(
    name: str, work: Work[A, R], following: Callable[[A | None], A | None], tick: Callable[[], None]
) -> list[int]:
    """Stores the parts one by one, so that workers start at once, and gives their ids."""
    keys, listed = _mend(name), None
    tick_at = time.monotonic() + taking.HEARTBEAT_SECONDS
    # If some are forgotten meanwhile, it goes on from those that are left.
    while keys != listed:
        for key in _parts_after(name, work, following, keys[-1] if keys else 0):
            keys.append(key)
            if time.monotonic() >= tick_at:
                tick_at = time.monotonic() + taking.HEARTBEAT_SECONDS
                tick()
        keys, listed = _mend(name), keys
    return keys


def _parts_after(
    name: str, work: Work[A, R], following: Callable[[A | None], A | None], key: int
) -> Iterator[int]:
    last = Part.objects.filter(pk=key).first()
    while (argument := following(work.argument_from(last.argument) if last else None)) is not None:
        # Another coordinator's part, if it came first, is the one to go on from.
        last, _ = Part.objects.get_or_create(
            plan=name,
            number=last.number + 1 if last else 0,
            defaults={
                "follows": last.pk if last else 0,
                "work": work.path,
                "argument": msgpack.encode(argument),
            },
        )
        yield last.pk


def _mend(name: str) -> list[int]:
    """Gives the ids of the parts that follow one another from the first, and deletes the rest.

    A part after a hole cannot be kept: those that fill the hole may end elsewhere than it starts.
    """
    chain, strays = [0], list[int]()
    parts = Part.objects.filter(plan=name).order_by("number")
    for key, follows in parts.values_list("pk", "follows"):
        (chain if follows == chain[-1] and not strays else strays).append(key)
    _delete(strays)
    return chain[1:]


def _see_through(name: str, count: int, advance: Callable[[int, int, int], None]) -> None:
    while True:
        while part := taking.claim(taking.free_parts().filter(plan=name)):
            taking.carry_out(part, partial(advance, _rows_done(name) - part.rows_done))
        found = Part.objects.filter(plan=name, number__lt=count).aggregate(
            all=Count("pk"), finished=Count("pk", filter=Q(is_finished=True))
        )
        if found["all"] != count:
            raise Withdrawn
        advance(_rows_done(name), 0, 0)
        if found["finished"] == count:
            return
        time.sleep(_POLL_SECONDS)


def _rows_done(name: str) -> int:
    return Part.objects.filter(plan=name).aggregate(rows=Sum("rows_done"))["rows"] or 0


def _results(work: Work[A, R], keys: list[int]) -> Iterator[R]:
    """By id, since a plan that is listed again has other ranges under the same numbers."""
    for start in range(0, len(keys), _RESULTS_IN_A_QUERY):
        wanted = keys[start : start + _RESULTS_IN_A_QUERY]
        parts = Part.objects.filter(pk__in=wanted, is_finished=True)
        results = parts.order_by("number").values_list("result", flat=True)
        if len(results) != len(wanted):
            raise Withdrawn
        yield from map(work.result_from, results)


def exists(name: str) -> bool:
    return Part.objects.filter(plan=name).exists()


def _under(name: str) -> QuerySet[Part]:
    return Part.objects.filter(Q(plan=name) | Q(plan__startswith=f"{name}/"))


def forget(name: str) -> None:
    """Deletes a plan, and those whose names go on from its name after a slash."""
    _delete(list(_under(name).values_list("pk", flat=True)))


def _delete(keys: list[int]) -> None:
    # By key, since a search would wait for the rows that other plans' workers have locked.
    for start in range(0, len(keys), 500):
        Part.objects.filter(pk__in=keys[start : start + 500]).delete()


def _finished_parts(name: str) -> int:
    return Part.objects.filter(plan=name, is_finished=True).count()


def holding(is_sought: Callable[[str | bytes], bool]) -> set[str]:
    """The plans that have such a value anywhere in a part's argument or result."""
    parts = Part.objects.values_list("plan", "argument", "result").iterator()
    return {
        name
        for name, *stored in parts
        if any(map(is_sought, _strings_in([msgpack.decode(each) for each in stored if each])))
    }


def _strings_in(value: object) -> Iterator[str | bytes]:
    if isinstance(value, str | bytes):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)


def abandoned() -> list[str]:
    """The plans that nobody has worked on for a day."""
    plans = Part.objects.values("plan").annotate(touched=Max("held_until"))
    old = plans.filter(touched__lt=timezone.now() - _KEPT_UNTOUCHED)
    return [each["plan"] for each in old]


@contextmanager
def resumable_as(name: str) -> Iterator[None]:
    """Goes around each attempt at a job, so that it finds the plans of the attempts before."""
    token = _scope.set(name)
    try:
        yield
    finally:
        _scope.reset(token)


@contextmanager
def noting_headway(note: Callable[[], None]) -> Iterator[None]:
    """Calls `note` if parts of any plan that the block runs are finished meanwhile."""
    token = _on_headway.set(note)
    try:
        yield
    finally:
        _on_headway.reset(token)


@contextmanager
def private(label: str) -> Iterator[str]:
    """Names a plan of the caller's own. It lasts as long as the job, if any, or else the block."""
    scope = _scope.get()
    name = f"{scope or secrets.token_hex(8)}/{label}"
    try:
        with resumable_as(name if scope else ""):
            yield name
    finally:
        if not scope:
            forget(name)


def once(label: str, kind: type[R], step: Callable[[], R]) -> R:
    """Does a step of a job, unless an earlier attempt has. The step's private plans are its own."""
    if not _scope.get():
        return step()
    with private(label) as name:
        if stored := Part.objects.filter(plan=name).values_list("result", flat=True).first():
            return msgpack.decode(stored, type=kind)
        result = step()
    fields = {"is_finished": True, "result": msgpack.encode(result), "argument": b""}
    Part.objects.get_or_create(plan=name, number=0, defaults=fields)
    _on_headway.get()()
    return result
