"""The list of boards, in pages."""

from rankings.core import catalog, visibility
from rankings.core.visibility import Viewer
from seasons.models import Board
from seasons.schedule import Schedule

# Sorts after every character of a slug.
_LAST = "\x7f"


def page_of_boards(
    viewer: Viewer, prefix: str = "", cursor: str = "", limit: int | None = None
) -> tuple[list[Schedule], str | None]:
    """The boards that the viewer may find, by slug, and the next page's cursor if there is one."""
    boards = Board.objects.filter(slug__gt=cursor, slug__gte=prefix, slug__lt=prefix + _LAST)
    in_order = boards.filter(visibility.listed(viewer)).order_by("slug")
    found = catalog.current_among(in_order[: limit and limit + 1])
    page = found[:limit]
    return page, page[-1].board.slug if len(found) > len(page) else None
