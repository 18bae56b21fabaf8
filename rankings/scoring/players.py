"""Locks and reads players."""

from collections.abc import Collection, Iterable, Iterator

from players.profiles import Profile
from rankings.core import sql
from rankings.scoring import erasures, tables
from rankings.scoring.state import NEVER, LockedPlayer, Outdated

_SELECT = (
    "SELECT user_id, user_name, country, avatar_url, banned, erased_at"
    f" FROM players_player{sql.using('PRIMARY')}"
)


def select_players(user_ids: Collection[str]) -> sql.Statement:
    """Locks the players who exist. A new one is kept single by the insert that adds them."""
    groups = sql.by_partition(_SELECT, [user_id.encode() for user_id in user_ids], bytes)
    return sql.union([_select_locking(group) for group in groups])


def _select_locking(user_ids: list[bytes]) -> sql.Statement:
    """A shard is not sent the ORDER BY, but walks its primary key in that order."""
    among = f"user_id IN {sql.marks(len(user_ids))}"
    return sql.Statement(f"{_SELECT} WHERE {among} ORDER BY user_id{sql.FOR_UPDATE}", user_ids)


def players_from(user_ids: Collection[str], player_rows: sql.Rows) -> dict[str, LockedPlayer]:
    players = {}
    for raw_id, name, country, avatar_url, banned, erased_at in player_rows:
        user_id, profile = raw_id.decode(), Profile(name, country, avatar_url)
        players[user_id] = LockedPlayer(user_id, profile, profile, bool(banned), erased_at or NEVER)
    for user_id in user_ids:
        if user_id not in players:
            players[user_id] = LockedPlayer(user_id, Profile(user_id))
    return players


def lock_erasures(players: Iterable[LockedPlayer], lock_timeout: float | None = None) -> None:
    """Locks and reads the erasures of those who have no row: an erasure is its player's lock."""
    unstored = {each.user_id: each for each in players if each.stored_profile is None}
    if not unstored:
        return
    by_digest = erasures.player_digests(unstored)
    select = erasures.select_erasures(by_digest)
    locking = sql.Statement(select.text + sql.FOR_UPDATE, select.values)
    for digest, erased_at, banned in sql.fetch(*sql.time_capped(locking, lock_timeout)):
        player = unstored[by_digest[digest]]
        player.erased_at, player.banned = erased_at, bool(banned)


def lock_players(user_ids: Collection[str]) -> dict[str, LockedPlayer]:
    """These players as they are, and as they stay until the commit, erased ones too."""
    players = players_from(user_ids, sql.fetch(*select_players(user_ids)))
    lock_erasures(players.values())
    sql.wait_for_commits()
    erased = [p.user_id for p in players.values() if p.was_erased and p.stored_profile is None]
    # Whoever held an erasure before us may have brought its player back.
    if erased and sql.fetch(*select_players(erased)):
        raise Outdated
    return players


def add_players(players: Collection[LockedPlayer]) -> Iterator[sql.Statement]:
    """Inserts players, and loses a race if one has been added or erased since we looked."""
    yield from tables.add_players(players)
    yield from erasures.require_never_erased([p.user_id for p in players if not p.was_erased])


def boards_played(user_ids: Collection[str]) -> dict[str, set[str]]:
    """The slugs of the boards on which each player has a standing, in any season.

    It holds for as long as the players are locked. A void standing counts, as it can be restored.
    """
    played: dict[str, set[str]] = {user_id: set() for user_id in user_ids}
    rows = sql.fetch(
        "SELECT DISTINCT s.user_id, b.slug"
        f" FROM rankings_standing s{sql.using('standing_by_player')}"
        f" {sql.ORDERED_JOIN} seasons_season n ON n.id = s.season_id"
        f" {sql.ORDERED_JOIN} seasons_board b ON b.id = n.board_id"
        f" WHERE NOT b.deleted AND s.user_id IN {sql.marks(len(user_ids))}",
        [user_id.encode() for user_id in user_ids],
    )
    for user_id, slug in rows:
        played[user_id.decode()].add(slug.decode())
    return played
