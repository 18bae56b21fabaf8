"""What the write path knows of erased players, so that what was sent before stays out."""

from collections.abc import Collection, Iterable, Sequence

from players.models import erasure_digest, erasure_key
from rankings.core import catalog, sql
from rankings.models import ErasedEvent
from rankings.scoring import pruned_ids
from rankings.scoring.state import EventKey

_EVENTS_IN_A_CHUNK = 5000


def player_digests(user_ids: Iterable[str]) -> dict[bytes, str]:
    key = erasure_key()
    return {erasure_digest(user_id, key): user_id for user_id in user_ids}


def select_erasures(digests: Collection[bytes]) -> sql.Statement:
    select = "SELECT digest, erased_at, banned FROM players_erasure WHERE digest IN "
    return sql.Statement(select + sql.marks(len(digests)), [*digests])


def erasure_times(user_ids: Iterable[str]) -> dict[str, int]:
    """When each of these players was last erased. Those who never were are left out."""
    by_digest = player_digests(user_ids)
    rows = sql.fetch(*select_erasures(by_digest))
    return {by_digest[digest]: erased_at for digest, erased_at, _ in rows}


def require_never_erased(user_ids: Sequence[str]) -> list[sql.Statement]:
    """Follows the insert of these players, and fails as a lost race does if one has been erased.

    A look before the insert would not do: with no row to lock, others can add and erase a player
    in between. It fails by inserting one of them a second time, which waits for nobody's lock.
    """
    if not (user_ids and sql.MYSQL):
        return []
    erasures = select_erasures(player_digests(user_ids))
    insert_again = "INSERT INTO players_player SELECT * FROM players_player WHERE user_id = %s"
    text = f"{insert_again} AND EXISTS ({erasures.text})"
    return [sql.Statement(text, [user_ids[0].encode(), *erasures.values])]


def _event_digest(event: EventKey) -> bytes:
    """Without a group, it is of the other three alone."""
    return erasure_digest("\n".join(map(str, event)).removesuffix("\n"), erasure_key())


def remember_events(user_id: str) -> None:
    """Stores a hash of each of a locked player's events, before an erasure deletes them."""
    of_player = f"FROM rankings_event{sql.using('event_by_player')} WHERE user_id = %s"
    played = sql.fetch(f"SELECT DISTINCT season_id {of_player}", [user_id.encode()])
    for season in catalog.seasons_by_id([season_id for (season_id,) in played]):
        last_id, board = 0, season.board
        while rows := sql.fetch(
            f"SELECT id, event_id, group_id {of_player} AND season_id = %s"
            " AND id > %s ORDER BY id LIMIT %s",
            [user_id.encode(), season.id, last_id, _EVENTS_IN_A_CHUNK],
        ):
            last_id = rows[-1][0]
            digests = (
                _event_digest((board.id, user_id, each.decode(), board.named_group(group.decode())))
                for _, each, group in rows
            )
            _remember(digests)
    for pruned in pruned_ids.digests_of(user_id):
        _remember(pruned)


def _remember(digests: Iterable[bytes]) -> None:
    events = [ErasedEvent(digest) for digest in sorted(digests)]
    ErasedEvent.objects.bulk_create(events, ignore_conflicts=True)


def erased_among(events: Iterable[EventKey]) -> set[EventKey]:
    """Those of these events that an erasure has deleted, from the ledger or once pruned."""
    hashes = _event_digest, pruned_ids.id_digest
    by_digest = {digest_of(event): event for event in events for digest_of in hashes}
    if not by_digest:
        return set()
    select = f"SELECT digest FROM rankings_erasedevent WHERE digest IN {sql.marks(len(by_digest))}"
    return {by_digest[digest] for (digest,) in sql.fetch(select, [*by_digest])}
