"""Who may read a board, and who may find it. Every read for the API and the pages is decided here.

A caller that names no viewer gets the public's answer. A private board is refused in the very
words of one that does not exist. The API and the pages get their viewer from
`rankings.api.access.viewer_of`, and no answer to a request with a credential is cached.
"""

from collections.abc import Callable
from typing import NamedTuple

from django.db.models import Q

from players.models import HiddenPlayer
from rankings.core import catalog
from seasons.models import Board
from seasons.schedule import Schedule


class Viewer(NamedTuple):
    """Whoever is reading. Each test takes a slug, and a public board needs neither of them."""

    # Whether they may read this board if it is private.
    covers: Callable[[str], bool]
    # Whether lists and careers show them this board if it is unlisted or private.
    finds: Callable[[str], bool]


ANONYMOUS = Viewer(covers=lambda slug: False, finds=lambda slug: False)
# The admin, commands and jobs.
STAFF = Viewer(covers=lambda slug: True, finds=lambda slug: True)


def may_read(board: Board, viewer: Viewer = ANONYMOUS) -> bool:
    """The board must be current: just read, or vouched for by the rank store's answer."""
    return board.visibility != "private" or viewer.covers(board.slug)


def is_listed(board: Board, viewer: Viewer = ANONYMOUS) -> bool:
    """Whether a list, a search or a career may show the board."""
    return board.visibility == "public" or viewer.finds(board.slug)


def require_readable(board: Board, viewer: Viewer = ANONYMOUS) -> None:
    if not may_read(board, viewer):
        raise catalog.unknown_board(board.slug)


def readable(slug: str, viewer: Viewer = ANONYMOUS) -> Schedule:
    """As `catalog.current`, for a board that the viewer may read."""
    schedule = catalog.current(slug)
    require_readable(schedule.board, viewer)
    return schedule


def listed(viewer: Viewer = ANONYMOUS, through: str = "") -> Q:
    """`is_listed` as a filter of boards, or of rows that reach one `through` a path: `board__`."""
    public = Q((f"{through}visibility", "public"), (f"{through}deleted", False))
    if viewer is ANONYMOUS:
        return public
    others = Board.objects.exclude(visibility="public").values_list("pk", "slug")
    found = [pk for pk, slug in others if viewer.finds(slug)]
    return public | Q((f"{through}pk__in", found))


def knows_player(user_id: str, viewer: Viewer = ANONYMOUS) -> bool:
    """False for a player who has scored only on boards that the viewer may not read."""
    # Deleted boards too: until their standings are gone, those say what the public has seen.
    played = Board._base_manager.filter(seasons__standings__player=user_id)
    if played.exclude(visibility="private").exists():
        return True
    private = set(played.values_list("slug", flat=True).distinct())
    if not private and HiddenPlayer.objects.filter(pk=user_id).exists():
        # No board has this slug, so it takes a key for every board.
        private = {"~"}
    return not private or any(map(viewer.covers, private))
