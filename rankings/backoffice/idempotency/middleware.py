"""Makes every admin form act once, and answers a repeat with the first outcome.

A browser drops the answer to the first click of a double click, so refusing the second would
hide what happened. No page or form has to opt in.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import MessageDecoder, MessageEncoder
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, StreamingHttpResponse
from django.http.response import HttpResponseBase

from rankings.backoffice.idempotency.store import Outcome, SentForm, already_sent
from rankings.backoffice.site import site
from rankings.core.refusals import Refusal


def changed_nothing(response: HttpResponse) -> HttpResponse:
    """Marks an answer, such as a preview, that a repeat of the form should get afresh."""
    vars(response)["changed_nothing"] = True
    return response


class ActOnceMiddleware:
    """Goes outside the session and CSRF middleware, so that an outcome includes their cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if claimed := getattr(request, "claimed_form", None):
            _settle(claimed, request, response)
        for cookie in getattr(response, "replayed_cookies", ()):
            response.cookies.pop(cookie.partition("=")[0], None)
            response.cookies.load(cookie)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if not _is_admin_form(request):
            return None
        form = SentForm(request)
        try:
            if first := form.claim():
                return _replay(first, request)
        except Refusal as refusal:
            return site.refuse(request, refusal)
        vars(request)["claimed_form"] = form
        return None


def _is_admin_form(request: HttpRequest) -> bool:
    match = request.resolver_match
    in_admin = match is not None and match.app_name == "admin"
    return in_admin and request.method == "POST" and "csrfmiddlewaretoken" in request.POST


class _Download:
    """A response's pieces. Django calls `close` after it has closed their source."""

    def __init__(self, pieces: Any, close: Callable[[], None]) -> None:
        self._pieces: Iterator[bytes] = pieces
        self.close = close

    def __iter__(self) -> Iterator[bytes]:
        return self._pieces


def _settle(form: SentForm, request: HttpRequest, response: HttpResponseBase) -> None:
    if isinstance(response, StreamingHttpResponse):
        # A download is not kept, so a repeat makes it again. Until it ends, it has the
        # database connection in a read-only transaction.
        response.streaming_content = _Download(response.streaming_content, form.release)
    elif hasattr(response, "changed_nothing") or not request.user.is_authenticated:
        # A stranger can change nothing, and gets no way to fill the table.
        form.release()
    else:
        form.record(_outcome_of(request, cast(HttpResponse, response)))


def _outcome_of(request: HttpRequest, response: HttpResponse) -> Outcome:
    left_for_next_page = list(messages.get_messages(request)) if "Location" in response else []
    return Outcome(
        status=response.status_code,
        headers=dict(response.headers),
        body=response.content,
        cookies=[cookie.OutputString() for cookie in response.cookies.values()],
        messages=json.dumps(left_for_next_page, cls=MessageEncoder),
        sessions=[_session_sent(request), request.session.session_key],
    )


def _replay(first: Outcome, request: HttpRequest) -> HttpResponse:
    if _session_sent(request) not in first.sessions:
        raise already_sent()
    if request.user.is_authenticated:
        # The page that showed them may have been fetched, and then dropped for the second click.
        waiting = messages.get_messages(request)
        for each in json.loads(first.messages, cls=MessageDecoder):
            if each not in waiting:
                messages.add_message(request, each.level, each.message)
    answer: dict[str, Any] = {
        "content": first.body,
        "status": first.status,
        "headers": first.headers,
    }
    url = first.headers.get("Location")
    response = HttpResponseRedirect(url, **answer) if url else HttpResponse(**answer)
    vars(response)["replayed_cookies"] = first.cookies
    return response


def _session_sent(request: HttpRequest) -> str | None:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME)
