"""What every DRF view of the API shares."""

from typing import Any, TypeVar

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from msgspec import Struct
from rest_framework import exceptions
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView

from rankings.api import keys, wire
from rankings.core.refusals import Refusal

S = TypeVar("S", bound=Struct)


def respond(answer: wire.Answer) -> HttpResponse:
    return HttpResponse(answer.body, status=answer.status, headers=dict(answer.headers))


def ok(content: object, status: int = 200) -> HttpResponse:
    return respond(wire.ok(content, status))


def authorization_of(request: HttpRequest) -> str:
    return str(request.META.get("HTTP_AUTHORIZATION", ""))


def grant_of(request: HttpRequest, scope: str | None) -> keys.Grant:
    grant = keys.authenticate(authorization_of(request))
    if scope:
        grant.require_scope(scope)
    return grant


def raw_body_of(request: HttpRequest) -> bytes:
    try:
        return request.body
    except RequestDataTooBig:
        raise wire.too_large() from None


def body_of(request: HttpRequest, kind: type[S]) -> S:
    return wire.decode_body(raw_body_of(request), kind)


def raw_query_of(request: HttpRequest) -> str:
    # WSGI hands over the bytes as Latin-1.
    return str(request.META.get("QUERY_STRING", "")).encode("latin-1").decode(errors="replace")


def query_of(request: HttpRequest, kind: type[S]) -> S:
    return wire.decode_query(raw_query_of(request), kind)


class _AlwaysJson(BaseContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ApiView(APIView):
    content_negotiation_class = _AlwaysJson

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, exceptions.MethodNotAllowed):
            exc = Refusal("method_not_allowed", f"Use {', '.join(self.allowed_methods)} here.")
        return respond(wire.problem(exc))

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """Lets pages of any origin read. Writes are for game servers, which can keep a secret."""
        headers = {
            "Access-Control-Allow-Origin": "*",
            "Access-Control-Allow-Methods": "GET",
            "Access-Control-Allow-Headers": "Authorization, *",
            "Access-Control-Max-Age": "86400",
        }
        return HttpResponse(status=204, headers=headers)
