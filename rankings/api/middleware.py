"""Keeps what was read with a key or a token out of every cache."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from rankings.api.access import authorization_of
from rankings.api.wire import NO_STORE

Handler = Callable[[HttpRequest], HttpResponse]


def no_store_with_credentials(get_response: Handler) -> Handler:
    """Only a credential opens a private board, so no view need say which boards it showed."""

    def answer(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if authorization_of(request):
            response["Cache-Control"] = NO_STORE
        return response

    return answer
