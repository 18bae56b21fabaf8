"""What every view of the site shares: its query, its headers, and its error pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from rankings.api.base import query_of, respond
from rankings.api.wire import Headers, problem
from rankings.core import sql
from rankings.core.refusals import Refusal
from rankings.pages.address_errors import address_error
from rankings.pages.links import PageQuery

View = Callable[..., HttpResponse]

_ERROR_TEMPLATE = "pages/error.html"


def brand(request: HttpRequest) -> dict[str, Any]:
    return {"brand": settings.BRAND}


def wants_json(request: HttpRequest) -> bool:
    try:
        return request.get_preferred_type(["text/html", "application/json"]) == "application/json"
    except ValueError:
        # An Accept header that cannot be parsed states no preference.
        return False


def page_view(
    caching: Headers = (("cache-control", "no-cache"),), error_template: str = _ERROR_TEMPLATE
) -> Callable[[View], View]:
    """Passes the view its decoded query, and answers a refusal with a page."""

    def decorate(view: View) -> View:
        # Or a POST would be told of a missing token, when no token would do.
        @csrf_exempt
        @require_safe
        @wraps(view)
        def answer(request: HttpRequest, **path: str) -> HttpResponse:
            try:
                response = view(request, query_of(request, PageQuery), **path)
            except (Refusal, *sql.OUTAGES) as error:
                response = refused(request, error, error_template)
            if response.status_code < 500:
                for name, value in caching:
                    response[name] = value
            return response

        return answer

    return decorate


def refused(
    request: HttpRequest, error: Exception, template: str = _ERROR_TEMPLATE
) -> HttpResponse:
    answer = problem(error)
    if wants_json(request) or request.path.startswith("/v1/"):
        return respond(answer)
    refusal = error if isinstance(error, Refusal) else None
    theme = request.GET.get("theme")
    context = {
        "status": answer.status,
        "refusal": refusal,
        "mistake": address_error(request, refusal) if refusal and answer.status == 400 else None,
        "query": {"theme": theme if theme in ("light", "dark") else ""},
    }
    response = render(request, template, context, status=answer.status)
    if answer.status == 503:
        response["Retry-After"] = "1"
    return response
