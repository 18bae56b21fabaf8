"""What every rank index answers."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from seasons.models import Season

# Finding a place in the order costs about as much as reading this many members from it.
_FINDING_WORK = 10
# Yet it fits the four bytes that a probe has for it.
_PAST_ANY_END = 4_000_000_000


class Page(Struct, frozen=True, gc=False):
    offset: int
    limit: int
    country: str = ""

    @classmethod
    def numbered(cls, page: int, limit: int, country: str = "") -> "Page":
        return cls(min((page - 1) * limit, _PAST_ANY_END), limit, country)

    @property
    def work(self) -> int:
        return _FINDING_WORK + self.limit


class Around(Struct, frozen=True, gc=False):
    """A player, and up to `span` others on each side."""

    user_id: str
    span: int = 0
    country: str = ""
    # From a writer, who needs only the run's rank: the member that it has just sent.
    written: bytes = b""

    @property
    def work(self) -> int:
        return 2 * (_FINDING_WORK + self.span)


Window = Page | Around


class Slice(Struct, gc=False):
    """Neighbouring members, with the position and the rank of the first."""

    total: int
    position: int = 0
    rank: int = 0
    members: Sequence[bytes] = ()
    # From Redis, around a player: the revision of what it holds of them.
    revision: int = 0


class Update(Struct, gc=False):
    """All that the index holds of one standing, so that repeats and reordering do no harm."""

    user_id: str
    revision: int
    country: str = ""
    # Empty for a player who is not ranked.
    member: bytes = b""
    # Says which score range to take them from. Empty if they were in none; None if not known.
    previous_key: bytes | None = None


class RankReader(Protocol):
    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        """One run for each window, all as of one moment."""
