from collections.abc import Sequence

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


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    """Ready whenever it can take writes: losing Redis must not take every server out of service."""
    try:
        seasons = catalog.live_seasons()
    except OUTAGES as error:
        return respond(problem(error))
    if fault := write_check.fault():
        return respond(problem(Refusal("unavailable", f"Writes fail: {fault}.")))
    index = "sql"
    if settings.REDIS_URL:
        states = index_states(seasons)
        if states is None:
            index = "unreachable"
        else:
            index = "ready" if set(states) <= {"ready"} else "catching up"
    return JsonResponse({"status": "ok", "index": index})


def index_states(seasons: Sequence[Season]) -> list[str] | None:
    """None while Redis cannot be reached."""
    try:
        states = tend(seasons)
    except CannotAnswer:
        return None
    return None if "unreachable" in states else states
