"""Downloads of standings and of a player's data, of which only a few may run at once."""

from collections.abc import Generator, Iterable
from contextlib import ExitStack
from itertools import chain
from threading import BoundedSemaphore

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework.request import Request

from rankings.api.access import ANY_KEY, rights_of
from rankings.api.base import ApiView, query_of
from rankings.api.schema import Download, documented
from rankings.core.refusals import Refusal
from rankings.core.visibility import Viewer
from rankings.feed import cursors
from rankings.files.exporting import ExportedRow, ExportQuery, export_standings
from rankings.moderation.exports import export_player

# A download keeps one of the server's few threads for as long as its client takes.
MOST_DOWNLOADS = 4
# How long a download waits for a table that is out of date.
WAIT_SECONDS = 3
_slots = BoundedSemaphore(MOST_DOWNLOADS)
_CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json"}
_EXPORT_HEADERS = {
    "Rostrum-State": "The season's state. Pay prizes only from archived",
    "Rostrum-Revision": "Counts the season's final tables",
    "Rostrum-Cursor": "Where to go on in the feed",
}


def _take_slot() -> ExitStack:
    if not _slots.acquire(blocking=False):
        raise Refusal("unavailable", "Too many downloads are under way. Try again.")
    held = ExitStack()
    held.callback(_slots.release)
    return held


def _stream(
    pieces: Iterable[str | bytes], headers: dict[str, str], held: ExitStack
) -> StreamingHttpResponse:
    """A response that releases `held` when it is closed, whether or not it has been read."""

    def content() -> Generator[str | bytes, None, None]:
        with held:
            yield ""
            yield from pieces

    # Closing a generator that has not started would skip its `with`.
    next(started := content())
    return StreamingHttpResponse(started, headers=headers)


def download(
    board: str, season: str, query: ExportQuery, viewer: Viewer, *, byte_order_mark: bool = False
) -> StreamingHttpResponse:
    """A season's standings as a file. Excel needs the byte-order mark to read CSV as UTF-8.

    A failure later on drops the connection, so that a part cannot pass for the whole.
    """
    with _take_slot() as held:
        # Before the snapshot, so that the feed from here on has all that the file lacks.
        cursor = cursors.newest()
        export = held.enter_context(
            export_standings(board, season, query, viewer=viewer, wait_seconds=WAIT_SECONDS)
        )
        name = f"{board}-{export.season.slug}.{query.format}"
        headers = {
            "Content-Type": _CONTENT_TYPES[query.format],
            "Content-Disposition": str(content_disposition_header(True, name)),
            "Access-Control-Allow-Origin": "*",
            "Access-Control-Expose-Headers": "Rostrum-State, Rostrum-Revision, Rostrum-Cursor",
            "Cache-Control": "no-store",
            "Rostrum-State": export.state,
            "Rostrum-Revision": str(export.revision),
            "Rostrum-Cursor": str(cursor),
        }
        mark = ["\ufeff"] if byte_order_mark and query.format == "csv" else []
        return _stream(chain(mark, export.pieces), headers, held.pop_all())


def download_player(user_id: str, actor: str, reason: str) -> StreamingHttpResponse:
    """All that is stored about one player, as JSON."""
    headers = {"Content-Type": "application/json", "Cache-Control": "no-store"}
    with _take_slot() as held:
        return _stream(export_player(user_id, actor, reason), headers, held.pop_all())


class ExportView(ApiView):
    @documented(
        "export_standings",
        "Download a season's standings, as they are at one moment",
        tag="Boards",
        query=ExportQuery,
        answers={200: Download(ExportedRow, _EXPORT_HEADERS)},
        scopes=ANY_KEY,
    )
    def get(self, request: Request, slug: str, season: str) -> StreamingHttpResponse:
        key = rights_of(request)
        key.require_board(slug)
        return download(slug, season, query_of(request, ExportQuery), key.viewer)
