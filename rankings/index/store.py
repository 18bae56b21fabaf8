"""What every store of live ranks does. `stores.py` picks the one in use."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from rankings.core.progress import Progress
from rankings.core.refusals import CannotAnswer
from rankings.index.journal import JournalEntry
from rankings.index.windows import Slice, Update, Window
from seasons.models import Season

SeasonWindows = tuple[Season, Sequence[Window]]
Updates = Mapping[Season, Sequence[Update]]
# By season and `standing_id`. A player who is not ranked has 0.
Ranks = dict[Season, dict[str, int]]
# Takes a season, what differs in it, and the user id if that is about one player.
Report = Callable[[Season, str, str], None]


def takes_ranks(season: Season) -> bool:
    """Whether a write's receipts show ranks in this season. No score is sent to a team board."""
    return not season.board.teams_of


class Health(NamedTuple):
    state: Literal["ready", "catching up", "unreachable"]
    # The id of the journal entry up to which it has everything; None if it has nothing to follow.
    position: int | None = None


class Stretch(NamedTuple):
    """Some of what a store holds of a season: in one partition, from `low` to just below `high`."""

    season_id: int
    partition: int
    country: str
    low: bytes
    high: bytes
    size: int


class Comparison(Protocol):
    """A store's share in one part of a check. It reports what differs."""

    def compare(self, chunk: Updates) -> None:
        """Looks for standings that are known to be right."""

    def finish(self) -> None:
        """Waits for the last chunk."""

    def suspect_stretches(self, season: Season, ranked: Mapping[str, int]) -> list[Stretch]:
        """Where it may hold more than the `ranked` standings of each country that it was given."""

    def look_for_extra_members(self, season: Season, stretch: Stretch) -> None: ...


class RankStore(Protocol):
    """A copy of the live standings, in order. It gives a right answer or none."""

    name: str
    # Whether one copy serves every process. Only such a store is split, checked or rebuilt.
    is_shared: bool

    def read(
        self, wanted: Sequence[SeasonWindows], *, may_lag: bool = False
    ) -> Sequence[list[Slice] | CannotAnswer]:
        """A slice for each window. It gives none for a season whose board has since changed.

        With `may_lag`, a replica may answer, at most two seconds behind.
        """

    def write(self, entry: JournalEntry, updates: Updates, *, ranked: bool = False) -> Ranks:
        """Applies a committed entry. With `ranked`, returns players' ranks afterwards, if it can.

        If it fails, the store will get the entry from the journal.
        """

    def note_undelivered(self, entry: JournalEntry) -> None:
        """Stops the store answering until it has an entry that could not be written to it."""

    def create(self, seasons: Sequence[Season]) -> None:
        """Starts empty tables for seasons whose rows are about to be saved."""

    def drop(self, season: Season) -> None:
        """Frees the table of a season that is archived or deleted."""

    def start_serving(self) -> None:
        """Says that this process answers requests, and should be ready for them."""

    def catch_up(self, *, overdue_only: bool = False) -> None:
        """Applies the journal's entries that it lacks.

        With `overdue_only`, it skips entries newer than the last call: their writers send them.
        """

    def repair(self) -> None:
        """Builds the tables that are missing and frees those not needed. Cheap if all is well."""

    def rebuild(self, season: Season, progress: Progress) -> int:
        """Makes a season's table afresh, while the old one serves. Returns its size."""

    def comparison(self, report: Report) -> Comparison:
        """Starts the store's part of `check_index`."""

    def health(self) -> Health:
        """For /readyz and the metrics."""

    def states(self, seasons: Sequence[Season]) -> list[str]:
        """For each season, "ready" or a few words on why the store does not answer for it."""

    def unfit_reason(self) -> str | None:
        """Why the store, as it is set up, must not be used."""
