"""All that is stored about one player, for a privacy request, as a stream of JSON."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import or_
from typing import Annotated, Any

from django.db.models import Model, Q, QuerySet
from msgspec import UNSET, Meta, Struct

from players.models import Player
from rankings.audit import audit_trail
from rankings.core import sql
from rankings.models import Event, Standing
from rankings.models.tallies import TALLY_COLUMNS, tally_from
from rankings.moderation.ledger import LedgerEvent, all_events, ledger_events, seasons_by_id
from rankings.privacy.personal_data import lock_player, rows_about
from rankings.queries.careers import finishes_of, unknown_player
from rankings.queries.entries import ShownGroup
from rankings.scoring.scores import encode_json
from seasons.columns import ShownColumns, shown_columns
from seasons.points import from_scaled

ROWS_IN_A_CHUNK = 2000


class PlayerSeason(Struct):
    board: str
    season: str
    score: Annotated[Any, Meta(extra_json_schema={"type": ["number", "null"]})]
    rank: Annotated[int | None, Meta(description="Null if they are not ranked")]
    country: str | None
    columns: ShownColumns = UNSET
    group: ShownGroup = UNSET


class _Summary(Struct):
    user_id: str
    user_name: str
    country: str | None
    avatar_url: str | None
    banned: bool
    standings: list[PlayerSeason]


class PlayerExport(_Summary):
    events: list[LedgerEvent]
    records: Annotated[
        dict[str, list[dict[str, Any]]], Meta(description="Every other row about them, by table")
    ]


def export_player(user_id: str, actor: str, reason: str = "") -> Iterator[bytes]:
    """The pieces of a PlayerExport. Any refusal is raised, and the export recorded, at once.

    It holds no transaction while the client reads. So it fails at its end if the player has been
    erased meanwhile, rather than pass a part off as the whole.
    """
    standings = _standings(user_id)
    with sql.atomic():
        player = lock_player(user_id)
        if player is None:
            raise unknown_player(user_id)
        audit_trail.record(actor, "export", reason=reason, user_id=user_id)
    name, country, avatar_url = player.profile
    return _pieces(
        _Summary(user_id, name, country or None, avatar_url or None, player.banned, standings)
    )


def _standings(user_id: str) -> list[PlayerSeason]:
    ranks = {(f.season.pk, f.entry.group or ""): f.entry.rank for f in finishes_of(user_id)}
    standings = Standing.objects.filter(player=user_id).order_by("season", "group")
    rows = list(standings.values_list("season", "group", "country", *TALLY_COLUMNS))
    seasons = {season.pk: season for season in seasons_by_id({row[0] for row in rows})}
    shown = []
    for season_id, group, country, *stored in (row for row in rows if row[0] in seasons):
        season, tally = seasons[season_id], tally_from(stored)
        board = season.board
        points = from_scaled(tally.score, board.decimals) if tally else None
        columns = shown_columns(board.columns, tally.columns if tally else ())
        rank = ranks.get((season_id, group))
        shown.append(
            PlayerSeason(
                board.slug, season.slug, points, rank, country or None, columns, group or UNSET
            )
        )
    return shown


def _pieces(summary: _Summary) -> Iterator[bytes]:
    user_id = summary.user_id
    yield encode_json(summary).removesuffix(b"}") + b',"events":'
    events = _in_chunks(all_events().filter(player=user_id), "player")
    yield from _json_list(ledger_events(Event(**row) for row in chunk) for chunk in events)
    yield b',"records":{'
    separator = b""
    for link, rows in rows_about(user_id):
        chunks = _in_chunks(rows, link.field.name)
        if rows.model not in (Event, Standing) and (first := next(chunks, None)):
            yield separator + encode_json(rows.model._meta.label) + b":"
            yield from _json_list(chain([first], chunks))
            separator = b","
    if not Player.objects.filter(pk=user_id).exists():
        raise unknown_player(user_id)
    yield b"}}"


def _json_list(chunks: Iterable[Sequence[object]]) -> Iterator[bytes]:
    yield b"["
    for number, chunk in enumerate(filter(None, chunks)):
        yield (b"," if number else b"") + encode_json(chunk)[1:-1]
    yield b"]"


def _in_chunks(rows: QuerySet[Any], link: str) -> Iterator[list[dict[str, Any]]]:
    """Pages through rows by keyset. With `iterator()`, MySQL's driver would hold them all."""
    key = _key_after(rows.model, link)
    remaining = rows
    while chunk := list(remaining.order_by(*key).values()[:ROWS_IN_A_CHUNK]):
        yield chunk
        last = [(name, chunk[-1][name]) for name in key]
        later = [Q(*last[:n], (f"{name}__gt", value)) for n, (name, value) in enumerate(last)]
        remaining = rows.filter(reduce(or_, later))


def _key_after(model: type[Model], link: str) -> list[str]:
    """Columns that put one player's rows in the order of an index, and tell them apart."""
    meta: Any = model._meta
    indexes = [index.fields for index in meta.indexes if index.fields[0] == link]
    fields = [*map(meta.get_field, chain(*indexes[:1])), *meta.pk_fields]
    return list(dict.fromkeys(each.attname for each in fields if each.name != link)) or [
        meta.pk.attname
    ]
