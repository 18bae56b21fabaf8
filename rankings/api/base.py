"""What every DRF view of the API shares."""

from typing import Any, TypeVar

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from msgspec import Struct
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView

from rankings.api import wire
from rankings.api.access import PUBLIC, allow
from rankings.core.refusals import Refusal

S = TypeVar("S", bound=Struct)


def respond(answer: wire.Answer) -> HttpResponse:
    return HttpResponse(answer.body, status=answer.status, headers=dict(answer.headers))


def ok(content: object, status: int = 200) -> HttpResponse:
    return respond(wire.ok(content, status))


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


def exception_handler(error: Exception, context: dict[str, Any]) -> HttpResponse:
    """DRF's hook: every failure is answered as an RFC 9457 problem."""
    if isinstance(error, MethodNotAllowed):
        error = Refusal(
            "method_not_allowed", f"Use {', '.join(context['view'].allowed_methods)} here."
        )
    return respond(wire.problem(error))


class ApiView(APIView):
    """Each method says who may call it, with `documented` or `allow`."""

    content_negotiation_class = _AlwaysJson

    def perform_authentication(self, request: Request) -> None:
        """Left until a permission asks for the key, since a public route ignores a bad one."""

    @allow(PUBLIC)
    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """Lets pages of any origin read, and write with a token. No cookie counts in the API."""
        headers = {
            "Access-Control-Allow-Origin": "*",
            "Access-Control-Allow-Methods": "GET, POST, PUT",
            "Access-Control-Allow-Headers": "Authorization, *",
            "Access-Control-Max-Age": "86400",
        }
        return HttpResponse(status=204, headers=headers)
