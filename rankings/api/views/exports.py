from collections.abc import Generator, Iterable
from contextlib import ExitStack
from decimal import Decimal
from itertools import chain
from threading import BoundedSemaphore
from typing import Annotated

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from msgspec import Meta, Struct
from rest_framework.request import Request

from rankings.api.base import ApiView, grant_of, query_of
from rankings.api.schema import documented
from rankings.core.refusals import Refusal
from rankings.files.exporting import Format, export_standings

# A download keeps one of the server's few threads for as long as its client takes.
MOST_DOWNLOADS = 4
# How long a download waits for a table that is out of date.
WAIT_SECONDS = 3
_slots = BoundedSemaphore(MOST_DOWNLOADS)
_CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json"}


class ExportQuery(Struct, frozen=True, forbid_unknown_fields=True):
    top_percent: Annotated[
        Decimal | None, Meta(description="Only the ranks up to ceil(total * top_percent / 100)")
    ] = None
    format: Format = "csv"


def _pieces(pieces: Iterable[str], held: ExitStack) -> Generator[str, None, None]:
    """Starts with an empty piece. Once that is taken, closing this lets go of all that is held."""
    with held:
        yield ""
        yield from pieces


def download(
    board: str, season: str, query: ExportQuery, *, byte_order_mark: bool = False
) -> StreamingHttpResponse:
    """A season's standings as a file. Excel needs the byte-order mark to read CSV as UTF-8.

    A failure later on drops the connection, so that a part cannot pass for the whole.
    """
    if not _slots.acquire(blocking=False):
        raise Refusal("unavailable", "Too many downloads are under way. Try again.")
    with ExitStack() as held:
        held.callback(_slots.release)
        export = held.enter_context(
            export_standings(
                board, season, query.top_percent, query.format, wait_seconds=WAIT_SECONDS
            )
        )
        name = f"{board}-{season}.{query.format}"
        headers = {
            "Content-Type": _CONTENT_TYPES[query.format],
            "Content-Disposition": content_disposition_header(True, name),
            "Access-Control-Allow-Origin": "*",
            "Access-Control-Expose-Headers": "Rostrum-State, Rostrum-Revision",
            "Cache-Control": "no-store",
            "Rostrum-State": export.state,
            "Rostrum-Revision": str(export.revision),
        }
        mark = ["\ufeff"] if byte_order_mark and query.format == "csv" else []
        pieces = _pieces(chain(mark, export.pieces), held.pop_all())
    next(pieces)
    return StreamingHttpResponse(pieces, headers=headers)


class ExportView(ApiView):
    @documented(
        "export_standings",
        "Download a season's standings, as they are at one moment",
        tag="Boards",
        query=ExportQuery,
        answers={200: None},
        scope="",
    )
    def get(self, request: Request, slug: str, season: str) -> StreamingHttpResponse:
        grant_of(request, None).require_board(slug)
        return download(slug, season, query_of(request, ExportQuery))
