"""The handler for API Gateway: the API, the pages, the admin and their files."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote, unquote

from apig_wsgi import make_lambda_handler
from django.conf import settings
from django.core.management import CommandError

from leaderboard_site.aws_lambda import calls
from leaderboard_site.wsgi import application
from rankings.api import wire
from rankings.core import sql
from rankings.core.refusals import CannotAnswer, Refusal
from rankings.jobs.running import Interrupted

logger = logging.getLogger(__name__)

# Lambda's limit, on the answer as JSON with its headers.
LARGEST_RESULT = 6 * 1024 * 1024
# The rest of a backlog is left to later calls.
CATCH_UP_SECONDS = 2
_NEED_NO_DATABASE = (settings.STATIC_URL, "/healthz")

Message = dict[str, Any]


def handler(event: Message, context: calls.Context) -> Message:
    with calls.leaving_no_thread(context):
        try:
            result = _to_django(event, context)
            _check_size(len(json.dumps(result)))
        except Refusal as refusal:
            return _refused(refusal, event, context)
    return result


def _site(environ: Message, start_response: Any) -> Iterator[bytes]:
    environ = _as_sent(environ)
    if not environ["PATH_INFO"].startswith(_NEED_NO_DATABASE):
        _prepare()
    response: Any = application(environ, start_response)
    size = 0
    with closing(response):
        for piece in response:
            _check_size(size := size + len(piece))
            yield piece


_to_django = make_lambda_handler(_site, binary_support=True)


def _as_sent(environ: Message) -> Message:
    """Adds the path as the client spelled it, and its address and scheme as the gateway knows them.

    apig-wsgi decodes the `%2F` in an id, and believes an X-Forwarded-For that anyone can send.
    """
    event, request = environ["apig_wsgi.full_event"], environ["apig_wsgi.request_context"]
    path = quote(event.get("rawPath") or event["path"], safe="/%")
    # Files are small, and a part of a text might end within a character.
    environ.pop("HTTP_RANGE", None)
    return environ | {
        "RAW_URI": path,
        "PATH_INFO": unquote(path, "latin-1"),
        "REMOTE_ADDR": (request.get("http") or request["identity"])["sourceIp"],
        "wsgi.url_scheme": "https",
    }


def _prepare() -> None:
    """If Redis cannot catch up, SQL gives the ranks. Without the database, nothing can tell."""
    try:
        calls.check_schema()
        with suppress(Interrupted):
            calls.catch_up(calls.Deadline(CATCH_UP_SECONDS))
    except CannotAnswer as reason:
        logger.warning("Cannot follow the journal: %s", reason)
    except CommandError as error:
        raise Refusal("unavailable", str(error)) from None
    except sql.OUTAGES as error:
        logger.warning("The database cannot answer: %s", error)
        sql.disconnect()
        raise wire.database_away() from None


def _check_size(size: int) -> None:
    if size > LARGEST_RESULT:
        advice = "Ask for a part, or export it with the `rostrum` command."
        raise Refusal("too_large", f"The answer is over Lambda's limit of 6 MiB. {advice}")


def _refused(refusal: Refusal, event: Message, context: calls.Context) -> Message:
    def refuse(_environ: Message, start_response: Any) -> list[bytes]:
        answer = wire.problem(refusal)
        start_response(str(answer.status), answer.headers)
        return [answer.body]

    return make_lambda_handler(refuse)(event, context)
