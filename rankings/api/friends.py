"""POST /v1/friends: more ids than an address can hold, ranked among themselves too."""

from collections.abc import Sequence
from typing import Annotated
from urllib.parse import parse_qs

from msgspec import Meta
from msgspec.structs import astuple, force_setattr

from players.profiles import clean_id
from rankings.api import keys
from rankings.api.reads import Listing, SeasonQuery, listing
from rankings.api.wire import Answer, Call, decode_body, ok, problem
from rankings.core.refusals import Refusal
from rankings.index.windows import Friends, Page
from rankings.queries.entries import Entry
from rankings.queries.ranks import RankQuery, read_standings
from rankings.scoring.scores import Id

MOST_FRIENDS = 1000


class FriendsQuery(SeasonQuery, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Whose ranks to read, and where."""

    user_ids: Annotated[tuple[Id, ...], Meta(max_length=MOST_FRIENDS)] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        force_setattr(self, "user_ids", tuple(clean_id(each, "user_ids") for each in self.user_ids))


class FriendEntry(Entry, kw_only=True, gc=False):
    rank_among: Annotated[int, Meta(description="The rank among the players in this list")]


class FriendsListing(Listing, gc=False):
    data: list[FriendEntry]  # type: ignore[assignment]


def answer_friends(calls: Sequence[Call]) -> list[Answer]:
    return [_answer(call) for call in calls]


def _answer(call: Call) -> Answer:
    try:
        _check_query(call.query)
        query = decode_body(call.body, FriendsQuery)
        ids = frozenset(map(str, query.user_ids))
        window = Friends(ids, query.country) if ids else Page(0, 0, query.country)
        viewer = keys.viewer_of(call.authorization)
        wanted = RankQuery(query.board, query.season or None, [window], query.group, viewer)
        found = FriendsListing(*astuple(listing(read_standings(wanted))))
        found.data = _ranked(found.data)
        return ok(found)
    except Exception as error:
        return problem(error)


def _check_query(query: str) -> None:
    """Ignoring `?board=cup` would answer with the ranks of `main`."""
    for name in parse_qs(query, keep_blank_values=True):
        if name.lower() in (*FriendsQuery.__struct_fields__, "user_id"):
            reason = f"{name} is not a parameter. This route takes all its fields in the body."
            raise Refusal("invalid", f"In the query: {reason}")


def _ranked(entries: Sequence[Entry]) -> list[FriendEntry]:
    """Those who share a rank on the board share one here, whatever the season's rule for ties."""
    first_with: dict[int, int] = {}
    return [
        FriendEntry(*astuple(entry), rank_among=first_with.setdefault(entry.rank, place))
        for place, entry in enumerate(entries, 1)
    ]
