"""Middleware that marks cookies as secure when the request came over HTTPS."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]


def secure_over_https(get_response: View) -> View:
    """Django's own setting is all or nothing, and would break logins on plain loopback."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        for cookie in response.cookies.values():
            cookie["secure"] = cookie["secure"] or request.is_secure()
        return response

    return middleware
