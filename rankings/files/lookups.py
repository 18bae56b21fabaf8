"""What an import reads from the database: earlier events, standings and profiles."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import BinaryField, Q, QuerySet
from django.db.models.functions import Left, Right

from players.profiles import Profile
from rankings.core import sql
from rankings.files import pruned_rows
from rankings.files.models import Import
from rankings.files.scratch import OWN_ID_START, ROWS_IN_A_CHUNK, UNDATED, WITH_ID, Row, kind_of
from rankings.models import Event, PrunedCount, Standing
from rankings.models.ledger import pack_columns
from rankings.models.pruned_tallies import SELECT_PRUNED
from rankings.moderation.models import Void
from rankings.queries.groups import seats_of
from rankings.scoring.changes import fold
from rankings.scoring.tables import RESULT_COLUMNS
from seasons.models import Season
from seasons.rules import Tally

# The actor of the void that undoes an import which was cut short.
AUTOMATIC = "Rostrum"
# Season id and user id. On a grouped board, they find a standing in each of the player's groups.
PlayerKey = tuple[int, str]
# With the group as it is stored, which in a league is the player's seat.
StandingKey = tuple[int, str, str]
_STANDING = "season_id", "user_id"
_GROUPED_STANDING = "season_id", "user_id", "group_id"

_KEYS_IN_A_QUERY = 2000
_EVENTS = (
    "SELECT board_id, user_id, event_id, season_id, points, columns, at, import_id, void_id, id,"
    " group_id FROM rankings_event"
)
_BY_PLAYER = sql.using("event_by_player")


class StoredEvent(NamedTuple):
    board_id: int
    user_id: bytes
    event_id: bytes
    season_id: int
    points: int
    columns: bytes | None
    at: int
    import_id: int | None
    void_id: int | None
    pk: int
    group: bytes

    @property
    def kind(self) -> str:
        return kind_of(self.event_id)

    @property
    def standing(self) -> StandingKey:
        return _decoded(self.season_id, self.user_id, self.group)


def import_voids() -> QuerySet[Void]:
    """The voids that undid or replaced imports. All others are moderators'."""
    undoing, replacing = Import.objects.values("void"), Import.objects.values("replacing_void")
    return Void.objects.filter(Q(pk__in=undoing) | Q(pk__in=replacing) | Q(actor=AUTOMATIC))


def in_pages(rows: QuerySet[Any], key: str, *fields: str) -> Iterator[list[tuple[Any, ...]]]:
    """A unique key and these fields of each row, in the key's order and in bounded memory."""
    ordered = rest = rows.order_by(key).values_list(key, *fields)
    while page := list(rest[:ROWS_IN_A_CHUNK]):
        yield page
        rest = ordered.filter(**{f"{key}__gt": page[-1][0]})


def covered_by(replaced: Collection[Import]) -> Iterator[QuerySet[Event]]:
    """The events that these imports cover, in parts that each follow an index."""
    for record in replaced:
        yield record.events()
        yield Event.objects.filter(pk__in=record.earlier_events.values("ledger_id"))


def is_covered_by(replaced: Collection[Import]) -> str:
    """The same events as `covered_by`, as an SQL condition on `rankings_event`."""
    ids = ",".join(str(int(each.pk)) for each in replaced)
    if not ids:
        return "FALSE"
    return (
        f"(import_id IS NOT NULL AND (import_id IN ({ids}) OR EXISTS (SELECT 1 FROM"
        f" files_earlierevent WHERE record_id IN ({ids}) AND ledger_id = rankings_event.id)))"
    )


def undated_seasons(earlier: Collection[Import], board: str) -> set[str]:
    """The seasons of these imports' undated rows on a board, or failing those, of all their rows.

    In the ledger, an undated row with an event id looks like a dated one.
    """
    every: set[int] = set()
    undated: set[int] = set()
    for events in covered_by(earlier):
        seasons = events.filter(board__slug=board).values_list("season", flat=True).distinct()
        every.update(seasons)
        ends = seasons.alias(
            first=Left("event_id", len(OWN_ID_START), output_field=BinaryField()),
            last=Right("event_id", 1, output_field=BinaryField()),
        )
        undated.update(ends.filter(first=OWN_ID_START.encode(), last=UNDATED.encode()))
    return set(Season.objects.filter(pk__in=undated or every).values_list("slug", flat=True))


def events_by_id(keys: Iterable[tuple[bytes, int, bytes]]) -> Iterator[StoredEvent]:
    """By event id, board id and user id."""
    rows = _by_key(_EVENTS + sql.using("event_once"), ("event_id", "board_id", "user_id"), keys)
    return map(StoredEvent._make, rows)


def imported(keys: Collection[PlayerKey], *, with_ids: bool) -> Iterator[StoredEvent]:
    """The imported events of these standings. Those whose rows had event ids are optional."""
    start = OWN_ID_START.encode()
    condition = "import_id IS NOT NULL AND (%s OR SUBSTR(event_id, 1, 2) = %s)"
    rows = _by_key(_EVENTS + _BY_PLAYER, _STANDING, keys, condition, with_ids, start)
    yield from map(StoredEvent._make, rows)
    yield from (each for _, each in pruned(keys) if with_ids or each.kind != WITH_ID)


def pruned(keys: Collection[PlayerKey]) -> Iterator[tuple[bytes, StoredEvent]]:
    """The pruned rows of these standings as events, each after the digest of its event id."""
    seasons = Season.objects.filter(pk__in={pk for pk, _ in keys}, board__has_pruned=True)
    boards = dict(seasons.values_list("pk", "board"))
    found = _by_key(pruned_rows.SELECT, _STANDING, (key for key in keys if key[0] in boards))
    for user_id, season_id, group, row in pruned_rows.rows_from(found):
        whose = boards[season_id], user_id, (OWN_ID_START + row.kind).encode(), season_id
        result = row.points, pack_columns(row.columns), row.at
        yield row.id_digest, StoredEvent(*whose, *result, row.import_id, None, row.ledger_id, group)


def pruned_by_import(record: Import) -> Iterator[StoredEvent]:
    """Its pruned rows. They are stored by player, so it goes through their seasons' players."""
    counts = PrunedCount.objects.filter(import_id=record.pk, season__deleted=False)
    for season_id in counts.values_list("season", flat=True):
        players = Standing.objects.filter(season=season_id).distinct()
        for page in in_pages(players, "player_id"):
            found = pruned([(season_id, user_id) for (user_id,) in page])
            yield from (event for _, event in found if event.import_id == record.pk)


def voids_of(events: Iterable[StoredEvent]) -> dict[int, set[int]]:
    """By ledger id, all the voids that cover each void event. The event names only the first."""
    keys = [(event.user_id, event.pk) for event in events if event.void_id]
    select, voids = "SELECT ledger_id, void_id FROM history_voidedevent", defaultdict(set)
    for ledger_id, void_id in _by_key(select, ("user_id", "ledger_id"), keys):
        voids[ledger_id].add(void_id)
    return voids


def covered_among(events: Iterable[StoredEvent], replaced: Collection[Import]) -> set[int]:
    """The ledger ids of those of the events that the imports being replaced cover."""
    keys = [(event.pk,) for event in events] if replaced else []
    rows = _by_key("SELECT id FROM rankings_event", ["id"], keys, is_covered_by(replaced))
    return {pk for (pk,) in rows}


def live_events_covered(
    keys: Iterable[PlayerKey], replaced: Collection[Import]
) -> Iterator[StoredEvent]:
    condition = f"void_id IS NULL AND {is_covered_by(replaced)}"
    rows = _by_key(_EVENTS + _BY_PLAYER, _STANDING, keys if replaced else (), condition)
    return map(StoredEvent._make, rows)


def tallies(
    keys: Collection[StandingKey], seasons: dict[int, Season], replaced: Collection[Import]
) -> dict[StandingKey, Tally]:
    """These standings, and their players' in other groups, without the imports being replaced."""
    select = f"SELECT {','.join(_GROUPED_STANDING)}, {RESULT_COLUMNS} FROM rankings_event"
    condition = f"void_id IS NULL AND NOT {is_covered_by(replaced)}"
    # The index has no group, so asking for each would read a player's events once for each.
    players = {key[:2] for key in keys}
    with sql.snapshot(brief=True):
        events = list(_by_key(select + _BY_PLAYER, _STANDING, players, condition))
        folded = list(_by_key(SELECT_PRUNED, _STANDING, players))
    return {_decoded(*key): tally for key, tally in fold(events, seasons, folded).items()}


def profiles(user_ids: Iterable[str]) -> Iterator[tuple[str, Profile]]:
    select = "SELECT user_id, user_name, country, avatar_url FROM players_player"
    select += sql.using("PRIMARY")
    for user_id, *fields in _by_key(select, ["user_id"], zip(user_ids)):
        yield user_id.decode(), Profile(*fields)


def scores(keys: Iterable[StandingKey], *, ranked_only: bool = False) -> dict[StandingKey, int]:
    select = f"SELECT {','.join(_GROUPED_STANDING)}, score FROM rankings_standing"
    condition = f"{'sort_key' if ranked_only else 'score'} IS NOT NULL"
    rows = _by_key(select + sql.using("PRIMARY"), _GROUPED_STANDING, keys, condition)
    return {_decoded(*row[:3]): row[3] for row in rows}


def standings_of(
    rows: Sequence[Row], seasons: Mapping[tuple[str, str], Season]
) -> list[StandingKey]:
    """Each row's standing. A season with no row yet has the id 0, and a newcomer no group."""
    seats = {}
    for key, season in seasons.items():
        if season.board.league:
            user_ids = {row.user_id for row in rows if (row.board, row.season) == key}
            seats[season.id] = seats_of(season, user_ids)
    keys = [(seasons[row.board, row.season].id or 0, row.user_id, row.group) for row in rows]
    if not seats:
        return keys
    return [(pk, user, seats.get(pk, {}).get(user, group)) for pk, user, group in keys]


def _decoded(season_id: int, user_id: bytes, group: bytes) -> StandingKey:
    return season_id, user_id.decode(), group.decode()


def _by_key(
    select: str,
    columns: Sequence[str],
    keys: Iterable[Sequence[sql.Value]],
    condition: str = "TRUE",
    *values: sql.Value,
) -> Iterator[tuple[Any, ...]]:
    wanted = list(set(keys))
    for start in range(0, len(wanted), _KEYS_IN_A_QUERY):
        part, where = wanted[start : start + _KEYS_IN_A_QUERY], sql.Statement(condition, values)
        yield from sql.fetch(*sql.select_by_key(select, columns, part, where))
