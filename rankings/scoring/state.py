"""Players, standings and events as a transaction holds them in memory."""

from msgspec import Struct

from players.profiles import Profile
from rankings.core import sort_keys
from rankings.index.journal import Change, ChangeType
from rankings.index.windows import Update
from seasons.models import Season
from seasons.points import LOWEST_SCORE
from seasons.rules import Tally

# In both keys the group is `Board.named_group`, so in a league it is empty.
# Board id, user id, event id, group.
EventKey = tuple[int, str, str, str]
# Board id, season slug, user id, group: a season has no id until its first score is accepted.
StandingKey = tuple[int, str, str, str]
# Earlier than any time.
NEVER = LOWEST_SCORE


class Outdated(Exception):
    """Something that the transaction relied on has changed, and it must start again."""


class LockedPlayer(Struct, gc=False):
    """A player. One who is not stored yet has no `stored_profile`."""

    user_id: str
    profile: Profile
    stored_profile: Profile | None = None
    banned: bool = False
    erased_at: int = NEVER
    # What the transaction has done to their standings and teams, for the journal. Not scores.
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


class PrunedEvent(Struct, gc=False):
    """The same, once only a digest of its points and columns is left."""

    season: Season
    result_digest: bytes


class LockedStanding(Struct, gc=False):
    """A player's standing in one season. One that is not stored yet has the revision 0."""

    season: Season
    player: LockedPlayer
    tally: Tally | None = None
    country: str = ""
    revision: int = 0
    # Its sort key before the transaction: empty if it had none, and None if that is not known.
    stored_key: bytes | None = None
    # In a league, it is empty until the player has a seat.
    group: str = ""
    # The last sort key made, with the tally that it is for. The commit and the store both need it.
    _made: tuple[Tally, bytes] | None = None

    @property
    def key(self) -> StandingKey:
        season = self.season
        group = self.group and season.board.named_group(self.group)
        return season.board_id, season.slug, self.player.user_id, group

    def if_ranked(self, tally: Tally | None) -> Tally | None:
        """The tally, if the player would be ranked with it."""
        if tally is None or self.player.banned:
            return None
        board = self.season.board
        return None if board.min_results and board.scoring.results_needed(tally.results) else tally

    def sort_key(self) -> bytes | None:
        """None while the player is not ranked."""
        if self._made and self._made[0] is self.tally:
            return self._made[1]
        if (tally := self.if_ranked(self.tally)) is None:
            return None
        board, user_id = self.season.board, self.player.user_id
        key = sort_keys.sort_key(
            board, tally.score, tally.decider.at, user_id, tally.columns, self.group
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
        columns = tally.columns if tally else ()
        hidden = self.if_ranked(tally) is not tally
        return Change(kind, *whose, score, at, points, event_id, columns, self.group, hidden)

    def update(self) -> Update:
        """The standing as a rank store takes it."""
        key, (name, _, avatar_url) = self.sort_key(), self.player.profile
        member = sort_keys.member(key, name, self.country, avatar_url) if key else b""
        return Update(
            self.player.user_id, self.revision, self.country, member, self.stored_key, self.group
        )
