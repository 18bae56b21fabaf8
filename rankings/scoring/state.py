"""Players, standings and events as a transaction holds them in memory."""

from msgspec import Struct

from players.profiles import Profile
from rankings.core import sort_keys
from rankings.index.journal import Change, ChangeType
from rankings.index.windows import Update
from seasons.models import Board, Season
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE
from seasons.rules import Tally

# Board id, user id, event id.
EventKey = tuple[int, str, str]
# Board id, season slug, user id: a season has no id until its first score is accepted.
StandingKey = tuple[int, str, str]
# Earlier than any time.
NEVER = LOWEST_SCORE


class Outdated(Exception):
    """Something that the transaction relied on has changed, and it must start again."""


def overflowing_field(board: Board, tally: Tally) -> str | None:
    """The field of a score whose sum does not fit in 64 bits, if there is one."""
    for number, value in enumerate(tally.columns):
        if not LOWEST_SCORE <= value <= HIGHEST_SCORE:
            return f"columns.{board.columns[number].name}"
    return None if LOWEST_SCORE <= tally.score <= HIGHEST_SCORE else "points"


class LockedPlayer(Struct, gc=False):
    """A player. One who is not stored yet has no `stored_profile`."""

    user_id: str
    profile: Profile
    stored_profile: Profile | None = None
    banned: bool = False
    erased_at: int = NEVER
    # What the transaction has done to their standings, for the journal. Scores are not listed here.
    changes: tuple[Change, ...] = ()

    @property
    def has_new_profile(self) -> bool:
        return self.stored_profile not in (None, self.profile)

    @property
    def was_erased(self) -> bool:
        return self.erased_at != NEVER


class KnownEvent(Struct, gc=False):
    """An event that is in the ledger already, against which a repeat is compared."""

    season: Season
    points: int
    columns: tuple[int, ...]


class LockedStanding(Struct, gc=False):
    """A player's standing in one season. One that is not stored yet has the revision 0."""

    season: Season
    player: LockedPlayer
    tally: Tally | None = None
    country: str = ""
    revision: int = 0
    # Its sort key before the transaction: empty if it had none, and None if that is not known.
    stored_key: bytes | None = None
    # The last sort key made, with the tally that it is for. The commit and the store both need it.
    _made: tuple[Tally, bytes] | None = None

    def sort_key(self) -> bytes | None:
        """None while the player is not ranked."""
        tally, player = self.tally, self.player
        if tally is None or player.banned:
            return None
        if self._made and self._made[0] is tally:
            return self._made[1]
        board = self.season.board
        if tally.results < (board.min_results or 0):
            return None
        key = sort_keys.sort_key(
            board, tally.score, tally.decider.at, player.user_id, tally.columns
        )
        self._made = tally, key
        return key

    def revise(self, now: int) -> None:
        """Gives it a new revision, and the player's country unless the season is frozen."""
        if not (self.season.frozen and self.revision):
            self.country = self.player.profile.country
        # Starting from the clock puts a standing above whatever Redis remembers of an earlier
        # one, such as from before the player was erased.
        self.revision = max(self.revision + 1, self.player.erased_at + 1, now)

    def change(self, kind: ChangeType, points: int | None = None, event_id: str = "") -> Change:
        """The standing as the journal records it."""
        season, tally, user_id = self.season, self.tally, self.player.user_id
        score, at = (tally.score, tally.decider.at) if tally else (None, None)
        whose = season.board_id, season.id, user_id, self.revision
        return Change(kind, *whose, score, at, points, event_id, tally.columns if tally else ())

    def update(self) -> Update:
        """The standing as a rank store takes it."""
        key, (name, _, avatar_url) = self.sort_key(), self.player.profile
        member = sort_keys.member(key, name, self.country, avatar_url) if key else b""
        return Update(self.player.user_id, self.revision, self.country, member, self.stored_key)
