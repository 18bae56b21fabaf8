"""The parts of a ranking that can be asked for, and the slices of members that answer them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from rankings.index.ties import RankCounter
from seasons.models import Season

# Finding a place in the order costs about as much as reading this many members from it.
_FINDING_WORK = 10
# Yet it fits the four bytes that a query to Redis has for an offset.
_PAST_ANY_END = 4_000_000_000


def standing_id(user_id: str, group: str) -> str:
    """What tells a season's standings apart. A player may have one in each group."""
    return f"{user_id}\0{group}" if group else user_id


class Page(Struct, frozen=True, gc=False):
    """Up to `limit` players, after the best `offset`."""

    offset: int
    limit: int
    country: str = ""
    # In every window: its offsets, ranks, positions and total are within this group.
    group: str = ""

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
    group: str = ""
    # From a writer, who needs only the slice's rank: the member that it has just sent.
    written: bytes = b""

    @property
    def work(self) -> int:
        return 2 * (_FINDING_WORK + self.span)


class Friends(Struct, frozen=True, gc=False):
    """Those of these players who are ranked, wherever they stand."""

    user_ids: frozenset[str]
    country: str = ""
    group: str = ""

    @property
    def work(self) -> int:
        return 2 * _FINDING_WORK * len(self.user_ids)

    def one_by_one(self) -> list[Around]:
        return [Around(user_id, 0, self.country, self.group) for user_id in self.user_ids]


Contiguous = Page | Around
Window = Contiguous | Friends


class Slice(Struct, gc=False):
    """Neighbouring members, with the position and the rank of the first."""

    total: int
    position: int = 0
    rank: int = 0
    members: Sequence[bytes] = ()
    # From Redis, around a player: the revision of what it holds of them.
    revision: int = 0
    # On a board with groups, the queries add which was read, and in which country.
    group: str = ""
    country: str = ""

    def places(self, tie_bytes: int) -> tuple[Sequence[int], Sequence[int]]:
        """The members' ranks, and their positions."""
        first, members = self.position, self.members
        prefix = members[0][:tie_bytes] if members else b""
        ranks = RankCounter(tie_bytes, first - 1, self.rank, prefix).count(members)
        return ranks, range(first, first + len(members))


class ScatteredSlice(Slice, gc=False):
    """Members in order who need not be neighbours, so that each has a rank and a position."""

    ranks: Sequence[int] = ()
    positions: Sequence[int] = ()

    @classmethod
    def of(cls, total: int, found: Iterable[tuple[int, int, bytes]]) -> "ScatteredSlice":
        """From each player's rank, position and member, in any order."""
        rows = sorted(found, key=lambda row: row[2])
        ranks, positions, members = zip(*rows, strict=True) if rows else ((), (), ())
        return cls(total, members=members, ranks=ranks, positions=positions)

    def places(self, tie_bytes: int) -> tuple[Sequence[int], Sequence[int]]:
        return self.ranks, self.positions


class Update(Struct, gc=False):
    """All that a rank store holds of one standing, so that repeats and reordering do no harm."""

    user_id: str
    revision: int
    country: str = ""
    # Empty for a player who is not ranked.
    member: bytes = b""
    # Says which score range to take them from. Empty if they were in none; None if not known.
    previous_key: bytes | None = None
    group: str = ""

    @property
    def standing_id(self) -> str:
        return standing_id(self.user_id, self.group) if self.group else self.user_id

    @classmethod
    def removal(cls, standing_id: str, revision: int) -> "Update":
        """For a standing that no longer exists."""
        user_id, _, group = standing_id.partition("\0")
        return cls(user_id, revision, group=group)


class RankReader(Protocol):
    """Reads ranks from the database."""

    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        """One slice for each window, all from one snapshot."""


def contiguous_parts(windows: Sequence[Window]) -> list[Contiguous]:
    """Each once, for a reader that looks friends up one by one. `assemble` undoes it."""
    parts = (window.one_by_one() if isinstance(window, Friends) else [window] for window in windows)
    return list(dict.fromkeys(each for part in parts for each in part))


def assemble(windows: Sequence[Window], found: Mapping[Contiguous, Slice]) -> list[Slice]:
    """A slice for each window, from those of their `contiguous_parts`."""

    def scattered(friends: Friends) -> Slice:
        own = [found[each] for each in friends.one_by_one()]
        rows = ((each.rank, each.position, each.members[0]) for each in own if each.members)
        return ScatteredSlice.of(own[0].total, rows)

    return [scattered(each) if isinstance(each, Friends) else found[each] for each in windows]


def read_by_ranking(
    windows: Sequence[Window], read: Callable[[str, str, list[Contiguous]], list[Slice]]
) -> list[Slice]:
    """A slice for each window, from one call of `read` for each group and country they name."""
    by_ranking: dict[tuple[str, str], list[Contiguous]] = {}
    for window in contiguous_parts(windows):
        by_ranking.setdefault((window.group, window.country), []).append(window)
    found: dict[Contiguous, Slice] = {}
    for (group, country), wanted in by_ranking.items():
        found.update(zip(wanted, read(group, country, wanted), strict=True))
    return assemble(windows, found)
