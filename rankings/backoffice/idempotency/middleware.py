"""Makes every admin form act once, and answers a repeat with the first outcome.

A browser drops the answer to the first click of a double click, so refusing the second would
hide what happened. No page or form has to opt in.
"""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import MessageDecoder, MessageEncoder
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string

from rankings.audit import audit_trail
from rankings.backoffice.idempotency.store import AlreadySent, Outcome, SentForm
from rankings.backoffice.site import site
from rankings.core import sql

logger = logging.getLogger(__name__)
# Where a request keeps the form that it alone may act on, or the outcome that it repeats.
_ACQUIRED, _REPEATED = "rostrum.acquired_form", "rostrum.repeated_outcome"
_DATABASE_AWAY = (
    "The database is busy, read-only or out of reach. Try again in a moment."
    " A form that has already taken effect will not act twice."
)


class UnchangedResponse(HttpResponse):
    """An answer that changed nothing, such as a preview. A repeat of its form is run afresh."""


class ActOnceMiddleware:
    """Goes outside the session and CSRF middleware, so that an outcome includes their cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if form := request.META.get(_ACQUIRED):
            _record_or_release(form, request, response)
        if first := request.META.get(_REPEATED):
            for cookie in first.cookies:
                response.cookies.pop(cookie.partition("=")[0], None)
                response.cookies.load(cookie)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if not _is_admin(request) or "csrfmiddlewaretoken" not in request.POST:
            return None
        form = SentForm(request)
        try:
            if first := form.acquire():
                return _replay(first, request)
        except AlreadySent as why:
            return site.explain(request, str(why), 409)
        except sql.OUTAGES as error:
            return self.process_exception(request, error)
        request.META[_ACQUIRED] = form
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """Answers a database outage with 503. The page has no menu, which would need a query."""
        if not _is_admin(request) or not isinstance(error, sql.OUTAGES):
            return None
        logger.warning("The database failed an admin's request: %s", error)
        sql.disconnect()
        names = {"site_title": site.site_title, "site_header": site.site_header}
        context = names | {"title": "Cannot do that just now", "why": _DATABASE_AWAY}
        return HttpResponse(render_to_string("admin/rostrum/refused.html", context), status=503)


def _is_admin(request: HttpRequest) -> bool:
    return request.resolver_match is not None and request.resolver_match.app_name == "admin"


class _Download:
    """A response's pieces. Django calls `close` after it has closed their source."""

    def __init__(self, pieces: Any, close: Callable[[], None]) -> None:
        self._pieces: Iterator[bytes] = pieces
        self.close = close

    def __iter__(self) -> Iterator[bytes]:
        return self._pieces


def _record_or_release(form: SentForm, request: HttpRequest, response: HttpResponseBase) -> None:
    if isinstance(response, StreamingHttpResponse):
        # A download is not kept, so a repeat makes it again. Until it ends, it has the
        # database connection in a read-only transaction.
        response.streaming_content = _Download(response.streaming_content, form.release)
    elif response.status_code >= 500:
        # A failure is no outcome. If the action may have committed, a repeat finds the form
        # unanswered, and is sent to the audit trail.
        with suppress(*sql.OUTAGES):
            if not form.may_have_acted(audit_trail.admin_actor(request.user.get_username())):
                form.release()
    elif isinstance(response, UnchangedResponse) or not request.user.is_authenticated:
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
        raise AlreadySent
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
    request.META[_REPEATED] = first
    return HttpResponseRedirect(url, **answer) if url else HttpResponse(**answer)


def _session_sent(request: HttpRequest) -> str | None:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME)
