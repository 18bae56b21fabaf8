import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from leaderboard_site.monitoring.write_check import write_check
from rankings import catalog
from rankings.api.base import respond
from rankings.api.wire import problem
from rankings.index.interface import CannotAnswer
from rankings.index.tending import tend
from rankings.refusals import Refusal
from rankings.sql import OUTAGES
from seasons.models import Season

T = TypeVar("T")

_LONGEST_REUSE_SECONDS = 2.0


class SharedAnswer(Generic[T]):
    """Reuses an answer for nine times as long as it took: a cheap one is fresh, a dear one rare."""

    def __init__(self, find: Callable[[], T]) -> None:
        self._find = find
        self._lock = threading.Lock()
        self._good_until = -math.inf

    def get(self) -> T:
        with self._lock:
            if (started := time.monotonic()) >= self._good_until:
                self._answer = self._find()
                now = time.monotonic()
                self._good_until = now + min(9 * (now - started), _LONGEST_REUSE_SECONDS)
            return self._answer


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    """Ready whenever it can take writes: losing Redis must not take every server out of service."""
    try:
        index = _index_state.get()
    except OUTAGES as error:
        return respond(problem(error))
    if fault := write_check.fault():
        return respond(problem(Refusal("unavailable", f"Writes fail: {fault}.")))
    return JsonResponse({"status": "ok", "index": index})


@SharedAnswer
def _index_state() -> str:
    """Shared, since anyone may ask and its cost grows with the boards."""
    seasons = catalog.live_seasons()
    if not settings.REDIS_URL:
        return "sql"
    if (states := index_states(seasons)) is None:
        return "unreachable"
    return "ready" if set(states) <= {"ready"} else "catching up"


def index_states(seasons: Sequence[Season]) -> list[str] | None:
    """None while Redis cannot be reached."""
    try:
        states = tend(seasons)
    except CannotAnswer:
        return None
    return None if "unreachable" in states else states
