"""The standings, read from the database in the form that rank stores hold them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from rankings.core import catalog, sort_keys, sql
from rankings.index.journal import Change
from rankings.index.windows import Update, standing_id
from seasons.models import Season

T = TypeVar("T")

ROWS_IN_A_CHUNK = 5000
_PLAYERS_IN_A_QUERY = 900

# For a standing or a final row called `s`. A team's has no player.
PROFILE = "COALESCE(p.user_name, ''), s.country, COALESCE(p.avatar_url, '')"
WITH_PLAYER = "LEFT JOIN players_player p ON p.user_id = s.user_id"

# One statement, so that a revision never comes with an older name than it had. Spider would make a
# round trip for each row of the join, so there the names are read afterwards.
_PROFILE, _WITH_PLAYER = ("'', s.country, ''", "") if sql.SHARDED else (PROFILE, WITH_PLAYER)
_COLUMNS = f"SELECT s.user_id, s.group_id, s.revision, s.sort_key, {_PROFILE}"
_SELECT = f"{_COLUMNS}{{more}} FROM rankings_standing s {_WITH_PLAYER}"


def _fetch(text: str, values: Sequence[sql.Value]) -> sql.Rows:
    """The rows of a statement that starts with _COLUMNS."""
    rows = sql.fetch(text, values)
    if not (rows and sql.SHARDED):
        return rows
    select = f"SELECT user_id, user_name, avatar_url FROM players_player{sql.using('PRIMARY')}"
    found = sql.fetch(f"{select} WHERE user_id IN {sql.marks(len(rows))}", [r[0] for r in rows])
    names, avatars = {row[0]: row[1] for row in found}, {row[0]: row[2] for row in found}
    return [(*r[:4], names.get(r[0], ""), r[5], avatars.get(r[0], ""), *r[7:]) for r in rows]


def _update(
    user_id: bytes,
    group: bytes,
    revision: int,
    key: bytes | None,
    name: str,
    country: str,
    avatar_url: str,
) -> Update:
    member = sort_keys.member(key, name, country, avatar_url) if key else b""
    return Update(user_id.decode(), revision, country, member, None, group.decode())


def whole_season(
    season: Season, after: str = "", users: tuple[bytes, bytes] = (b"", b"\xff")
) -> Iterator[list[Update]]:
    """Every standing `after` a `standing_id`, a chunk at a time, each from its own snapshot.

    `users` narrows it to the ids above the first, up to and with the second.
    """
    text = (
        f"{_SELECT.format(more='')} WHERE s.season_id = %s AND s.user_id >= %s"
        " AND s.user_id <= %s AND (s.user_id > %s OR s.group_id > %s)"
        f" ORDER BY s.user_id, s.group_id LIMIT {ROWS_IN_A_CHUNK}"
    )
    user_id, group = after.encode().partition(b"\0")[::2] if after else (users[0], b"\xff")
    while rows := _fetch(text, [season.pk, user_id, users[1], user_id, group]):
        yield [_update(*row) for row in rows]
        user_id, group = rows[-1][:2]


def best_first(season: Season) -> Iterator[list[Update]]:
    """The ranked standings, a chunk at a time. One that moves meanwhile may come twice or never."""
    text = (
        f"{_COLUMNS} FROM rankings_standing s{sql.using('standing_in_order')} {_WITH_PLAYER}"
        f" WHERE s.season_id = %s AND s.sort_key > %s ORDER BY s.sort_key LIMIT {ROWS_IN_A_CHUNK}"
    )
    key = sort_keys.BELOW_ALL
    while rows := _fetch(text, [season.pk, key]):
        yield [_update(*row) for row in rows]
        key = rows[-1][3]


def of_standings(season_id: int, standing_ids: Collection[str]) -> dict[str, Update]:
    """Those of these standings that a season has, by `standing_id`."""
    select, found = _SELECT.format(more=""), {}
    for part in _in_parts(standing_ids):
        keys = [(season_id, *each.partition(b"\0")[::-2]) for each in part]
        statement = sql.select_by_key(select, ("s.season_id", "s.group_id", "s.user_id"), keys)
        for row in _fetch(*statement):
            update = _update(*row)
            found[update.standing_id] = update
    return found


def of_players(season_id: int, user_ids: Collection[str]) -> Iterator[Update]:
    """The standings that these players have in a season, in any group."""
    select = f"{_SELECT.format(more='')} WHERE s.season_id = %s AND s.user_id IN "
    for part in _in_parts(user_ids):
        for row in _fetch(select + sql.marks(len(part)), [season_id, *part]):
            yield _update(*row)


def updates_for(changes: Sequence[Change]) -> dict[int, list[Update]]:
    """By season id, the standings that these changes touched, as they are now.

    Being absolute, they can be applied twice, or in place of many earlier ones.
    """
    sql.wait_for_commits()
    touched: dict[int, dict[str, int]] = defaultdict(dict)
    for change in changes:
        if change.user_id:
            touched[change.season_id][standing_id(change.user_id, change.group)] = change.revision
    found = _in_live_seasons(touched.pop(0, {}))
    for season_id, revisions in touched.items():
        stored = of_standings(season_id, revisions)
        for each, revision in revisions.items():
            # A player who has no standing any more was erased.
            found[season_id][each] = stored.get(each) or Update.removal(each, revision)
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
        for *row, season_id in _fetch(select + sql.marks(len(part)), part):
            update = _update(*row)
            found[season_id][update.standing_id] = update
    return found


def _in_parts(ids: Collection[str]) -> Iterator[list[bytes]]:
    ordered = sorted(each.encode() for each in ids)
    for start in range(0, len(ordered), _PLAYERS_IN_A_QUERY):
        yield ordered[start : start + _PLAYERS_IN_A_QUERY]
