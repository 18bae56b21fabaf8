"""Django's handlers for 400, 404 and 500."""

from django.core.exceptions import BadRequest, DisallowedHost
from django.http import HttpRequest, HttpResponse

from rankings.api.base import respond
from rankings.api.wire import problem
from rankings.core.refusals import Refusal
from rankings.pages.responses import refused


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request cannot be understood."
    if isinstance(exception, DisallowedHost):
        detail = "The Host header is not one of the names in the setting ALLOWED_HOSTS."
    elif type(exception) is BadRequest:
        detail = str(exception)
    return respond(problem(Refusal("invalid", detail)))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refused(request, Refusal("not_found", "There is no such page."))


def server_error(request: HttpRequest) -> HttpResponse:
    return refused(request, Refusal("internal", "The server failed. Its log has the cause."))
