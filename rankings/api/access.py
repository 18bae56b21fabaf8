"""Who may call a view. These are DRF's defaults, so a view that does not say is closed.

They call `keys.authenticate_bearer` and `Rights`, as the server's fast routes do.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.http import HttpRequest
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from rankings.api import keys
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer

F = TypeVar("F", bound=Callable[..., Any])

# A key needs one of these, and a token `keys.TOKEN`. None asks for no key at all.
Scopes = tuple[str, ...] | None
PUBLIC: Scopes = None
ANY_KEY: Scopes = keys.SCOPES


def allow(scopes: Scopes) -> Callable[[F], F]:
    """Opens one method of a view, to the public or to keys that have one of the scopes."""

    def declare(handler: F) -> F:
        vars(handler)["scopes"] = scopes
        return handler

    return declare


def authorization_of(request: HttpRequest) -> str:
    return str(request.META.get("HTTP_AUTHORIZATION", ""))


def viewer_of(request: HttpRequest) -> Viewer:
    """Who is reading, for `rankings.core.visibility`. It suits any route or page."""
    return keys.viewer_of(authorization_of(request))


def rights_of(request: Request) -> keys.Rights:
    """What the request's key may do. The view must still check the boards that it touches."""
    return cast(keys.Rights, request.auth)


class KeyAuthentication(BaseAuthentication):
    """Sets `request.auth` to the key's or token's `Rights`, or refuses with 401. It has no user."""

    def authenticate(self, request: Request) -> tuple[None, keys.Rights]:
        return None, keys.authenticate_bearer(authorization_of(request))


class HasScope(BasePermission):
    """Admits those whom the method's `allow` names, and nobody if it has none."""

    def has_permission(self, request: Request, view: Any) -> bool:
        method = str(request.method).lower()
        if method not in view.http_method_names or not hasattr(view, method):
            raise MethodNotAllowed(method)
        scopes = getattr(getattr(view, method), "scopes", ())
        if scopes is PUBLIC:
            return True
        rights = rights_of(request)
        if not scopes:
            raise Refusal("forbidden", "This route does not say who may call it, so nobody may.")
        if set(scopes).isdisjoint(rights.scopes):
            rights.require_scope(scopes[0])
        return True
