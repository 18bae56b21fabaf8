"""The standings, read from the database in the form that rank stores hold them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from rankings.core import catalog, sort_keys, sql
from rankings.index.journal import Change
from rankings.index.windows import Update
from seasons.models import Season

T = TypeVar("T")

ROWS_IN_A_CHUNK = 5000
_PLAYERS_IN_A_QUERY = 900

# One statement, so that a revision always comes with the name that it had.
_SELECT = (
    "SELECT s.user_id, s.revision, s.sort_key, p.user_name, s.country, p.avatar_url{more}"
    f" FROM rankings_standing s {sql.ORDERED_JOIN} players_player p ON p.user_id = s.user_id"
)


def _update(
    user_id: bytes, revision: int, key: bytes | None, name: str, country: str, avatar_url: str
) -> Update:
    member = sort_keys.member(key, name, country, avatar_url) if key else b""
    return Update(user_id.decode(), revision, country, member)


def whole_season(season: Season) -> Iterator[list[Update]]:
    """Every standing, a chunk at a time. Each chunk is read from a snapshot of its own."""
    text = (
        f"{_SELECT.format(more='')} WHERE s.season_id = %s AND s.user_id > %s"
        f" ORDER BY s.user_id LIMIT {ROWS_IN_A_CHUNK}"
    )
    after = b""
    while rows := sql.fetch(text, [season.pk, after]):
        yield [_update(*row) for row in rows]
        after = rows[-1][0]


def of_players_in(season_id: int, user_ids: Collection[str]) -> dict[str, Update]:
    """The standings that these players have in a season, by user id."""
    select = f"{_SELECT.format(more='')} WHERE s.season_id = %s AND s.user_id IN "
    updates = (
        _update(*row)
        for part in _in_parts(user_ids)
        for row in sql.fetch(select + sql.marks(len(part)), [season_id, *part])
    )
    return {update.user_id: update for update in updates}


def updates_for(changes: Sequence[Change]) -> dict[int, list[Update]]:
    """By season id, the standings that these changes touched, as they are now.

    Being absolute, they can be applied twice, or in place of many earlier ones.
    """
    touched: dict[int, dict[str, int]] = defaultdict(dict)
    for change in changes:
        if change.user_id:
            touched[change.season_id][change.user_id] = change.revision
    found = _in_live_seasons(touched.pop(0, {}))
    for season_id, revisions in touched.items():
        stored = of_players_in(season_id, revisions)
        for user_id, revision in revisions.items():
            # A player who has no standing any more was erased.
            found[season_id][user_id] = stored.get(user_id) or Update(user_id, revision)
    return {season_id: list(updates.values()) for season_id, updates in found.items()}


def by_live_season(by_id: Mapping[int, T]) -> dict[Season, T]:
    """The same values by season, for the seasons that are not archived."""
    return {each: by_id[each.pk] for each in catalog.seasons_by_id(by_id) if not each.archived}


def _in_live_seasons(user_ids: Collection[str]) -> dict[int, dict[str, Update]]:
    # A season's revision is 0 until it is archived.
    select = (
        f"{_SELECT.format(more=', s.season_id')} {sql.ORDERED_JOIN} seasons_season n"
        " ON n.id = s.season_id WHERE n.revision = 0 AND s.user_id IN "
    )
    found: dict[int, dict[str, Update]] = defaultdict(dict)
    for part in _in_parts(user_ids):
        for *row, season_id in sql.fetch(select + sql.marks(len(part)), part):
            update = _update(*row)
            found[season_id][update.user_id] = update
    return found


def _in_parts(user_ids: Collection[str]) -> Iterator[list[bytes]]:
    ordered = sorted(user_id.encode() for user_id in user_ids)
    for start in range(0, len(ordered), _PLAYERS_IN_A_QUERY):
        yield ordered[start : start + _PLAYERS_IN_A_QUERY]
