"""What stays of imported rows that have been pruned, so that a later file is still matched."""

from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from django.db.models import Exists, OuterRef, Sum
from msgspec import Struct

from rankings.core.refusals import Refusal
from rankings.files.models import Import
from rankings.models import Event, PrunedCount
from seasons.models import Board
from seasons.points import from_scaled

COLUMNS = "user_id", "season_id", "ledger_id", "group_id", "imported"
SELECT = "SELECT user_id, season_id, group_id, imported FROM rankings_prunedrows"


class PrunedRow(Struct, array_like=True, gc=False):
    """All that a file's row is compared with. It is stored, so the order of its fields is fixed."""

    ledger_id: int
    import_id: int
    kind: str
    at: int
    points: int
    columns: tuple[int, ...]
    # Empty unless the row had an event id.
    id_digest: bytes


_decode = msgspec.json.Decoder(list[PrunedRow]).decode


def stored(user_id: bytes, season_id: int, group: bytes, rows: list[PrunedRow]) -> tuple[Any, ...]:
    """For COLUMNS."""
    return user_id, season_id, rows[0].ledger_id, group, msgspec.json.encode(rows).decode()


def rows_from(found: Iterator[tuple[Any, ...]]) -> Iterator[tuple[bytes, int, bytes, PrunedRow]]:
    """From SELECT: each row, after its user id, season id and group."""
    for user_id, season_id, group, imported in found:
        for row in _decode(imported):
            yield user_id, season_id, group, row


def pruned_boards() -> set[int]:
    """Ask after reading the ledger: a board is marked before its first event goes."""
    return set(Board.objects.filter(has_pruned=True).values_list("pk", flat=True))


def count_pruned(record: Import) -> int:
    counts = PrunedCount.objects.filter(import_id=record.pk, season__deleted=False)
    return int(counts.aggregate(events=Sum("events", default=0))["events"])


def require_undoable(record: Import) -> None:
    if pruned := count_pruned(record):
        reason = f"{pruned:,} of the results of {record} have been pruned, so it cannot be undone"
        raise Refusal("events_pruned", f"{reason} or replaced. Send corrections instead.")


def require_replaceable(replaced: Collection[Import]) -> None:
    """Replacing an import voids its own results, and those of earlier imports that it repeated."""
    for record in replaced:
        require_undoable(record)
        if _repeats_pruned(record):
            reason = f"{record} repeats results that have been pruned, so it cannot be replaced"
            advice = "Undo it and then import again, or send corrections"
            raise Refusal("events_pruned", f"{reason}. {advice}.")


def is_replaceable(record: Import) -> bool:
    return not (count_pruned(record) or _repeats_pruned(record))


def _repeats_pruned(record: Import) -> bool:
    earlier = PrunedCount.objects.filter(
        import_id__range=(1, record.pk), season__board__slug__in=record.boards
    )
    in_ledger = Exists(Event.objects.filter(pk=OuterRef("ledger_id")))
    return earlier.exists() and record.earlier_events.exclude(in_ledger).exists()


def how_to_correct(points: int, decimals: int) -> str:
    """A clause for a row that changes a pruned one, which had these points."""
    return (
        f"put the row back as it was, with {from_scaled(points, decimals)} as its points,"
        " import again, and send a correction"
    )
