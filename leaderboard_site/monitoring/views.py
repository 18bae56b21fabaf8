"""GET /metrics, for Prometheus."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from leaderboard_site.monitoring.metrics import Metrics
from rankings.api.base import respond
from rankings.api.wire import problem
from rankings.core.refusals import Refusal


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    # No address is let in without the token: behind a proxy, everybody comes from loopback.
    token, given = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
    if not (token and constant_time_compare(given, f"Bearer {token}")):
        advice = "Set ROSTRUM_METRICS_TOKEN, and send it as Authorization: Bearer TOKEN."
        return respond(problem(Refusal("unauthorized", advice)))
    return HttpResponse(generate_latest(Metrics()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
