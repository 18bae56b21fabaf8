"""/healthz and /readyz for load balancers, and /metrics for Prometheus."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from leaderboard_site.monitoring.metrics import Metrics
from leaderboard_site.monitoring.write_check import write_check
from rankings.api.base import respond
from rankings.api.wire import problem
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.index.stores import rank_store


def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    """200 while writes work. The rank store is only reported: all servers would fail with it."""
    try:
        sql.fetch("SELECT 1 FROM seasons_board LIMIT 1")
        if fault := write_check.fault():
            return respond(problem(Refusal("unavailable", f"Writes fail: {fault}.")))
        return JsonResponse({"status": "ok", "index": rank_store().health().state})
    except sql.OUTAGES as error:
        return respond(problem(error))


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    # No address is let in without the token: behind a proxy, everybody comes from loopback.
    token, given = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
    if not (token and constant_time_compare(given, f"Bearer {token}")):
        advice = "Set ROSTRUM_METRICS_TOKEN, and send it as Authorization: Bearer TOKEN."
        return respond(problem(Refusal("unauthorized", advice)))
    return HttpResponse(generate_latest(Metrics()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
