"""/healthz and /readyz, for load balancers."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from leaderboard_site.monitoring.write_check import write_check
from rankings.api.base import respond
from rankings.api.wire import problem
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.index.stores import rank_store


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    """Ready whenever it can take writes: losing Redis must not take every server out of service."""
    try:
        sql.fetch("SELECT 1 FROM seasons_board LIMIT 1")
        if fault := write_check.fault():
            return respond(problem(Refusal("unavailable", f"Writes fail: {fault}.")))
        return JsonResponse({"status": "ok", "index": rank_store().health().state})
    except sql.OUTAGES as error:
        return respond(problem(error))
