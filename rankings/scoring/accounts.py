"""Locks and reads players."""

from collections.abc import Collection

from players.models import erasure_digest, erasure_key
from players.profiles import Profile
from rankings import sql
from rankings.scoring.state import Account


def select_players(user_ids: Collection[str]) -> sql.Statement:
    """Locks those who exist. A new one is kept single by the insert that adds them."""
    return sql.Statement(
        "SELECT user_id, user_name, country, avatar_url, banned FROM players_player"
        f"{sql.using('PRIMARY')} WHERE user_id IN {sql.marks(len(user_ids))}"
        f" ORDER BY user_id{sql.FOR_UPDATE}",
        [user_id.encode() for user_id in user_ids],
    )


def accounts_from(user_ids: Collection[str], player_rows: sql.Rows) -> dict[str, Account]:
    accounts = {}
    for raw_id, name, country, avatar_url, banned in player_rows:
        user_id, profile = raw_id.decode(), Profile(name, country, avatar_url)
        accounts[user_id] = Account(user_id, profile, profile, bool(banned))
    for user_id in user_ids:
        if user_id not in accounts:
            accounts[user_id] = Account(user_id, Profile(user_id))
    return accounts


def add_erasures(accounts: Collection[Account], key: bytes) -> None:
    if not accounts:
        return
    by_digest = {erasure_digest(account.user_id, key): account for account in accounts}
    select = "SELECT digest, erased_at, banned FROM players_erasure WHERE digest IN "
    for digest, erased_at, banned in sql.fetch(select + sql.marks(len(by_digest)), [*by_digest]):
        account = by_digest[digest]
        account.erased_at = erased_at
        if account.stored_profile is None:
            account.banned = bool(banned)


def lock_accounts(user_ids: Collection[str]) -> dict[str, Account]:
    accounts = accounts_from(user_ids, sql.fetch(*select_players(user_ids)))
    add_erasures(accounts.values(), erasure_key())
    return accounts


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
        f" WHERE s.user_id IN {sql.marks(len(user_ids))}",
        [user_id.encode() for user_id in user_ids],
    )
    for user_id, slug in rows:
        played[user_id.decode()].add(slug.decode())
    return played
