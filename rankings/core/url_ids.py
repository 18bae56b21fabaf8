"""Ids in URL paths, where `%2F` is part of an id and only a bare `/` separates.

WSGI decodes a path before Django matches it, which would make the player `x%2Fban` a ban of `x`.
So the raw path is decoded here, segment by segment, and a slash within a segment is kept as a
control character that no id has. Django's own quoting carries that character unharmed through
`reverse()`, redirects and the login's `next`, whereas it would quote `%2F` a second time.
"""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.urls.converters import StringConverter

# In place of an id, this says that the query has it: /v1/players/-?user_id=Ann/Bo.
ID_IN_QUERY = "-"
_ID_PARAMETERS = ("user_id", "event_id", "group")
_SLASH_IN_ID = "\x1c"


def quote_id(text: str) -> str:
    """An id as one segment of a URL."""
    return quote(text, safe="")


def decode_path(raw_path: str) -> str:
    """The path as routes match it. `id_from` gives the id in one of its segments."""
    if "%" not in raw_path:
        return raw_path
    return "/".join([unquote(each).replace("/", _SLASH_IN_ID) for each in raw_path.split("/")])


def id_from(segment: str) -> str:
    return segment.replace(_SLASH_IN_ID, "/")


class IdConverter(StringConverter):
    """`<id:user_id>` in a route."""

    def to_python(self, value: str) -> str:
        return id_from(value)

    def to_url(self, value: str) -> str:
        return str(value).replace("/", _SLASH_IN_ID)


class IdsInPaths:
    """Middleware that routes by the raw path, and takes an id from the query where told to."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # WSGI has no name for it. These are Gunicorn's, and that of uWSGI and mod_wsgi.
        target = request.META.get("RAW_URI") or request.META.get("REQUEST_URI", "")
        raw_path = target.partition("?")[0]
        if "%2f" in raw_path.lower():
            prefix = request.path.removesuffix(request.path_info)
            request.path = decode_path(raw_path if raw_path[0] == "/" else urlsplit(raw_path).path)
            request.path_info = request.path.removeprefix(prefix)
        return self._get_response(request)

    def process_view(
        self, request: HttpRequest, view: object, args: object, path: dict[str, Any]
    ) -> None:
        for name in _ID_PARAMETERS:
            if path.get(name) == ID_IN_QUERY and name in request.GET:
                rest = request.GET.copy()
                path[name], *others = rest.pop(name)
                if others:
                    raise BadRequest(f"In the query: this route takes only one {name}.")
                request.META["QUERY_STRING"] = rest.urlencode()
