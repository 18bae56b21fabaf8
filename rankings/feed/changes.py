"""The journal's changes as readers of the feed see them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, get_args

from msgspec import UNSET, Meta, Struct, UnsetType

from rankings.core import catalog, teams, visibility
from rankings.core.chunks import chunks
from rankings.core.visibility import Viewer
from rankings.feed.cursors import Cursor
from rankings.index import journal
from rankings.index.journal import Position
from rankings.models.ledger import given_event_id
from rankings.scoring.players import boards_played
from seasons import clock
from seasons.columns import ShownColumns, shown_columns
from seasons.models import Season
from seasons.points import from_scaled

ChangeType = Literal[
    "score",
    "void",
    "restore",
    "ban",
    "unban",
    "erase",
    "profile",
    "season.archived",
    "season.corrected",
    "season.deleted",
    "board.deleted",
]
# A repair sets a standing as a score does. The journal's other types concern only the rank stores.
_TYPES: dict[str, ChangeType] = {each: each for each in get_args(ChangeType)} | {"repair": "score"}
_PLAYERS_IN_A_QUERY = 900


class Change(Struct, gc=False):
    """One change. That of a standing has the whole of it."""

    id: Annotated[str, Meta(description="Unique. As a cursor, it goes on after this change")]
    type: ChangeType
    at: datetime
    board: str | UnsetType = UNSET
    season: str | UnsetType = UNSET
    group: str | UnsetType = UNSET
    user_id: str | UnsetType = UNSET
    team: Annotated[bool | UnsetType, Meta(description="Present if user_id is a group")] = UNSET
    event_id: str | UnsetType = UNSET
    points: Annotated[Any, Meta(extra_json_schema={"type": "number"})] = UNSET
    score: Annotated[Any, Meta(extra_json_schema={"type": ["number", "null"]})] = UNSET
    columns: ShownColumns = UNSET
    reached_at: datetime | UnsetType | None = UNSET
    ranked: Annotated[
        bool | UnsetType, Meta(description="False with no score, a ban, or too few results")
    ] = UNSET
    revision: Annotated[int | UnsetType, Meta(description="The standing's; it only grows")] = UNSET


class Commit(NamedTuple):
    """A journal entry, less the `skipped` changes at its start that the reader has had."""

    position: Position
    at: int
    changes: Sequence[journal.Change]
    skipped: int = 0


def changes_in(commits: Sequence[Commit], viewer: Viewer) -> Iterator[Change]:
    """Those on the boards that the viewer covers, and those to the players of these boards."""
    view = _View([each for commit in commits for each in commit.changes], viewer)
    for commit in commits:
        entry, at = str(Cursor(commit.position)), clock.to_datetime(commit.at)
        for number, recorded in enumerate(commit.changes, commit.skipped + 1):
            if kind := _TYPES.get(recorded.type):
                change = Change(f"{entry}-{number:x}", kind, at)
                if view.fill_in(change, recorded):
                    yield change


class _View:
    """What a viewer may know of the seasons and the players in some changes."""

    def __init__(self, recorded: Sequence[journal.Change], viewer: Viewer) -> None:
        self._viewer = viewer
        self._seasons = {
            season.pk: season
            for season in catalog.seasons_by_id({each.season_id for each in recorded} - {0})
            if viewer.covers(season.board.slug) and visibility.may_read(season.board, viewer)
        }
        # An erasure is told even if its board has been deleted since.
        of_no_board = {
            each.user_id
            for each in recorded
            if each.type in ("profile", "erase") and each.season_id not in self._seasons
        }
        self._players = _known_to(viewer, of_no_board)

    def fill_in(self, change: Change, recorded: journal.Change) -> bool:
        """False if the viewer is not to have this change."""
        if season := self._seasons.get(recorded.season_id):
            change.board, change.season = season.board.slug, season.slug
            if recorded.user_id:
                _add_standing(change, recorded, season)
            return True
        if recorded.type in ("profile", "erase"):
            change.user_id = recorded.user_id
            return recorded.user_id in self._players and not recorded.user_id.startswith(teams.MARK)
        if recorded.type.endswith(".deleted") and not recorded.season_id:
            change.board, *seasons = recorded.gone
            change.season = seasons[0] if seasons else UNSET
            return self._viewer.covers(change.board)
        return False


def _known_to(viewer: Viewer, user_ids: set[str]) -> set[str]:
    if viewer is visibility.STAFF:
        return user_ids
    return {
        user_id
        for part in chunks(user_ids, _PLAYERS_IN_A_QUERY)
        for user_id, slugs in boards_played(part).items()
        if any(map(viewer.covers, slugs))
    }


def _add_standing(change: Change, recorded: journal.Change, season: Season) -> None:
    board = season.board
    change.user_id = teams.shown_id(recorded.user_id)
    if board.teams_of:
        # Whatever happened to its member, a team is never itself banned or erased.
        change.type, change.team = "score", True
    change.group = recorded.group or UNSET
    change.event_id = given_event_id(recorded.event_id) or UNSET
    if recorded.points is not None:
        change.points = from_scaled(recorded.points, board.decimals)
    change.score = change.reached_at = None
    if recorded.score is not None and recorded.reached_at is not None:
        change.score = from_scaled(recorded.score, board.decimals)
        change.reached_at = clock.to_datetime(recorded.reached_at)
    change.columns = shown_columns(board.columns, recorded.columns)
    change.ranked = recorded.score is not None and not recorded.hidden
    change.revision = recorded.revision
