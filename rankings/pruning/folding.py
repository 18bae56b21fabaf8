"""Takes events out of the ledger, and stores what a standing, a repeat and a void need of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import msgspec

from rankings.core import sql
from rankings.files import pruned_rows
from rankings.files.scratch import kind_of
from rankings.models import PrunedCount
from rankings.models.ledger import TOKEN_PREFIX, given_event_id
from rankings.models.pruned_tallies import metadata_from
from rankings.models.tallies import TALLY_COLUMNS, overflowing_field, tally_from, tally_row
from rankings.scoring import pruned_ids
from rankings.scoring.state import EventKey
from rankings.scoring.tables import RESULT_COLUMNS, result_from
from seasons.models import Board, Season
from seasons.rules import Result, Tally

_STANDING = "user_id", "season_id", "group_id"
_TALLY = (*_STANDING, "first_at", "last_at", "metadata", *TALLY_COLUMNS)
_SENDER = "season_id", "import_id", "key_id", "by_token"
_COUNT = (*_SENDER, "events", "first_received_at", "last_received_at")
_StandingKey = tuple[bytes, int, bytes]


class _Event(NamedTuple):
    pk: int
    user_id: bytes
    season_id: int
    group: bytes
    event_id: bytes
    import_id: int | None
    key_id: int | None
    received_at: int
    metadata: bytes | None
    result: Result

    @property
    def by_token(self) -> bool:
        return self.event_id.startswith(TOKEN_PREFIX.encode())

    def may_come_again(self) -> bool:
        """With a sender's id, or the one that a queued score gets again if it is redelivered."""
        is_queued = not (self.key_id or self.import_id or self.by_token)
        return is_queued or given_event_id(self.event_id.decode()) is not None

    def key(self, board: Board) -> EventKey:
        group = board.named_group(self.group.decode())
        return board.pk, self.user_id.decode(), self.event_id.decode(), group


@dataclass
class _Folded:
    """A standing's pruned events so far."""

    tally: Tally | None = None
    times: list[int] = field(default_factory=list)
    metadata: dict[str, msgspec.Raw] = field(default_factory=dict)

    def add(self, board: Board, events: list[_Event]) -> bool:
        """False if their sum does not fit, as a part of a sum that fits may not."""
        tally = reduce(board.scoring.fold, [each.result for each in events], self.tally)
        if tally is None or overflowing_field(board, tally):
            return False
        self.tally = tally
        self.times += [each.result.at for each in events]
        self.metadata |= {e.result.event_id: msgspec.Raw(e.metadata) for e in events if e.metadata}
        deciding = {result.event_id for result in (tally.decider, *tally.best)}
        self.metadata = {id_: each for id_, each in self.metadata.items() if id_ in deciding}
        return True

    def row(self) -> tuple[sql.Value, ...]:
        metadata = msgspec.json.encode(self.metadata).decode() if self.metadata else ""
        return min(self.times), max(self.times), metadata, *tally_row(self.tally)


def fold_away(ids: Collection[int], user_ids: Collection[bytes], seasons: dict[int, Season]) -> int:
    """Prunes those of these events that no void covers, and counts them.

    The caller holds the pruning lock, the players and the seasons.
    """
    by_standing: dict[_StandingKey, list[_Event]] = defaultdict(list)
    for event in _not_void(ids, user_ids):
        by_standing[event.user_id, event.season_id, event.group].append(event)
    if not by_standing:
        return 0
    folded = _folded_so_far(by_standing)
    pruned = {
        key: events
        for key, events in sorted(by_standing.items())
        if folded[key].add(seasons[key[1]].board, events)
    }
    events = [event for each in pruned.values() for event in each]
    pruned_ids.add(
        {
            event.key(seasons[event.season_id].board): _pruned_id(event)
            for event in events
            if event.may_come_again()
        }
    )
    tallies = [(*key, *folded[key].row()) for key in pruned]
    sql.run(
        *sql.insert("rankings_prunedtally", _TALLY, tallies, replacing_by=len(_STANDING)),
        *sql.insert("rankings_prunedrows", pruned_rows.COLUMNS, [*_imported(pruned, seasons)]),
        *sql.insert("rankings_prunedcount", _COUNT, _counts(events), replacing_by=len(_SENDER)),
        _by_id("DELETE FROM rankings_event", [event.pk for event in events]),
    )
    return len(events)


def _by_id(text: str, ids: Collection[int]) -> sql.Statement:
    return sql.Statement(f"{text} WHERE id IN {sql.marks(len(ids))}", [*ids])


def _not_void(ids: Collection[int], user_ids: Collection[bytes]) -> list[_Event]:
    """A void lists its events before it marks them, so its list is what is asked."""
    columns = f"id, {','.join(_STANDING)}, event_id, import_id, key_id, received_at, metadata"
    rows, covered = sql.run(
        _by_id(f"SELECT {columns}, {RESULT_COLUMNS} FROM rankings_event", ids),
        sql.Statement(
            f"SELECT ledger_id FROM history_voidedevent{sql.using('voided_by_player')}"
            f" WHERE user_id IN {sql.marks(len(user_ids))} AND ledger_id BETWEEN %s AND %s",
            [*user_ids, min(ids, default=0), max(ids, default=0)],
        ),
    )
    void = {ledger_id for (ledger_id,) in covered}
    return [_Event._make((*row[:-6], result_from(row[-6:]))) for row in rows if row[0] not in void]


def _folded_so_far(keys: Collection[_StandingKey]) -> dict[_StandingKey, _Folded]:
    select = f"SELECT {','.join(_TALLY)} FROM rankings_prunedtally"
    folded: dict[_StandingKey, _Folded] = defaultdict(_Folded)
    for row in sql.fetch(*sql.select_by_key(select, _STANDING, list(keys))):
        folded[row[:3]] = _Folded(tally_from(row[6:]), [*row[3:5]], metadata_from(row[5]))
    return folded


def _pruned_id(event: _Event) -> pruned_ids.PrunedId:
    result = pruned_ids.result_digest(event.result.points, event.result.columns)
    return pruned_ids.PrunedId(event.season_id, result)


def _imported(
    pruned: dict[_StandingKey, list[_Event]], seasons: dict[int, Season]
) -> Iterator[tuple[Any, ...]]:
    for key, events in pruned.items():
        board = seasons[key[1]].board
        rows = [
            pruned_rows.PrunedRow(
                event.pk,
                event.import_id,
                kind_of(event.event_id),
                event.result.at,
                event.result.points,
                event.result.columns,
                pruned_ids.id_digest(event.key(board)) if event.may_come_again() else b"",
            )
            for event in events
            if event.import_id
        ]
        if rows:
            yield pruned_rows.stored(*key, rows)


def _counts(events: list[_Event]) -> list[tuple[int, ...]]:
    """For _COUNT, with what was counted before."""
    received: dict[tuple[int, int, int, bool], list[int]] = defaultdict(list)
    for each in events:
        sender = each.season_id, each.import_id or 0, each.key_id or 0, each.by_token
        received[sender].append(each.received_at)
    stored = PrunedCount.objects.filter(season__in={event.season_id for event in events})
    before = {row[:4]: row[4:] for row in stored.values_list(*_COUNT)}
    rows: list[tuple[int, ...]] = []
    for sender, times in received.items():
        count, *span = before.get(sender, (0,))
        rows.append((*sender, count + len(times), min(times + span), max(times + span)))
    return rows
