"""Goes through the ledger from its oldest event, in short transactions so that games go on.

The ledger is indexed by the time of receipt and not by board. So each board has a cursor, and
the boards that are equally far share one pass. Any step may be killed and repeated.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from django.db import Error
from django.db.models import Min

from players.models import erasure_key
from rankings.boards import board_actions
from rankings.core import sql
from rankings.core.pacing import let_writers_in
from rankings.core.progress import Progress, no_progress
from rankings.core.refusals import Refusal
from rankings.files.models import Import
from rankings.index import retention
from rankings.models import Event, PruningCursor
from rankings.moderation.pruned_events import lock_for_pruning
from rankings.pruning.folding import fold_away
from rankings.scoring.changes import lock_seasons
from rankings.scoring.players import lock_players
from rankings.scoring.state import Outdated
from seasons import clock
from seasons.models import Board, Season

EVENTS_IN_A_STEP = 500
# How many events, of any board, are looked through before the cursors move.
EVENTS_SEARCHED = 20_000
_DAY = 24 * 3600 * clock.SECOND


class _Pass(NamedTuple):
    """Boards that keep their events for as long, and the times of receipt left to go through."""

    board_ids: list[int]
    days: int
    start: int
    end: int


class _Old(NamedTuple):
    """An event that is old enough."""

    user_id: bytes
    pk: int
    season_id: int
    board_id: int


def is_due() -> bool:
    return any(
        Event.objects.filter(received_at__gte=each.start, received_at__lt=each.end).exists()
        for each in _passes(clock.now(), None)
    )


def prune(board: str | None = None, progress: Progress = no_progress) -> int:
    """Prunes all that is old enough, on one board or on all, and returns the number of events."""
    # Creates the key before any transaction, so that a rollback cannot lose it.
    erasure_key()
    now, done = clock.now(), 0
    while passes := list(_passes(now, board)):
        try:
            for pruned in _go_through(passes[0]):
                done += pruned
                progress(done, 0)
                let_writers_in()
        except Outdated:
            pass
        except Error as error:
            if not sql.lost_a_race(error):
                raise
    return done


def why_held_back(board: str | None = None) -> list[str]:
    """The reasons for which events that are old enough cannot be pruned yet."""
    now, days_by_board = clock.now(), _days_by_board(board)
    return [
        reason
        for reason, since in _holds().items()
        if any(
            Event.objects.filter(
                board=pk, received_at__gte=since, received_at__lt=now - days * _DAY
            ).exists()
            for pk, days in days_by_board.items()
        )
    ]


def _days_by_board(slug: str | None) -> dict[int, int]:
    boards = Board.objects.filter(slug=slug) if slug else Board.objects.all()
    return {pk: days for pk, days in boards.values_list("pk", "keep_events") if days}


def _passes(now: int, slug: str | None) -> Iterator[_Pass]:
    if not (days_by_board := _days_by_board(slug)):
        return
    reached = dict(PruningCursor.objects.values_list("board", "reached"))
    alike = defaultdict(list)
    for pk, days in days_by_board.items():
        alike[days, reached[pk] if pk in reached else _before_any_event(pk, now)].append(pk)
    needed_from = min([now, *_holds().values()])
    for (days, start), board_ids in alike.items():
        if start < (end := min(now - days * _DAY, needed_from)):
            yield _Pass(board_ids, days, start, end)


def _before_any_event(board_id: int, now: int) -> int:
    """Where a board's first pass starts, so that it skips the ledger of the time before the board.

    A season's row is made no later than its first event is stored. A day allows for the wait
    between receiving and storing, and for clocks that differ.
    """
    made = Season.objects.filter(board=board_id).values_list("created_at", flat=True)
    return min((clock.from_datetime(at) - _DAY if at else 0 for at in made), default=now)


def _holds() -> dict[str, int]:
    """From when on events stay, whatever their boards say, by the reason.

    An erasure finds a player's journal entries by their events, and an import that has not
    ended may yet have to be undone.
    """
    importing = Import.objects.unfinished().aggregate(since=Min("started_at"))["since"]
    holds = {
        "their entries are still in the journal": retention.first_received(),
        "an import is unfinished": importing,
    }
    return {reason: since for reason, since in holds.items() if since}


def _go_through(rest: _Pass) -> Iterator[int]:
    """Yields the number of events that each step prunes."""
    while rest.start < rest.end:
        old, reached = _next_events(rest)
        _mark_as_pruned({event.board_id for event in old})
        steps = [old[n : n + EVENTS_IN_A_STEP] for n in range(0, len(old), EVENTS_IN_A_STEP)]
        for events in steps[:-1]:
            yield _step(rest, events, rest.start)
        yield _step(rest, steps[-1] if steps else [], reached)
        rest = rest._replace(start=reached)


def _next_events(rest: _Pass) -> tuple[list[_Old], int]:
    """The oldest events of the pass, void ones too, and the time before which there are no more.

    They are sorted by player, so that each step has few to lock.
    """
    between = f"FROM rankings_event{sql.using('event_by_receipt')} WHERE received_at"
    between += " BETWEEN %s AND %s"
    nth = f"SELECT received_at {between} ORDER BY received_at LIMIT 1 OFFSET {EVENTS_SEARCHED - 1}"
    last = next((at for (at,) in sql.fetch(nth, [rest.start, rest.end - 1])), rest.end - 1)
    rows = sql.fetch(
        f"SELECT user_id, id, season_id, board_id {between}"
        f" AND board_id IN ({','.join(map(str, rest.board_ids))})",
        [rest.start, last],
    )
    return sorted(map(_Old._make, rows)), last + 1


def _mark_as_pruned(board_ids: set[int]) -> None:
    """From then on, every write to these boards looks among the digests too."""
    unmarked = Board.objects.filter(pk__in=board_ids, has_pruned=False)
    for slug in unmarked.values_list("slug", flat=True):
        # It may have been deleted just now.
        with suppress(Refusal), board_actions.changing(slug) as board:
            board.has_pruned = True


def _step(rest: _Pass, events: list[_Old], reached: int) -> int:
    user_ids = {event.user_id for event in events}
    with sql.atomic():
        lock_for_pruning()
        if not events:
            _move_cursors(rest, reached)
            return 0
        lock_players({user_id.decode() for user_id in user_ids})
        seasons = lock_seasons({event.season_id for event in events})
        # Last, as in a restore, which takes a cursor back.
        _move_cursors(rest, reached)
        if any(each.board.keep_events != rest.days for each in seasons.values()):
            raise Outdated
        # The other seasons are a deleted board's.
        ids = [event.pk for event in events if event.season_id in seasons]
        return fold_away(ids, user_ids, seasons)


def _move_cursors(rest: _Pass, reached: int) -> None:
    """Raises Outdated if another process has moved one, forward or back."""
    cursors = PruningCursor.objects.select_for_update().filter(board__in=rest.board_ids)
    stored = dict(cursors.order_by("pk").values_list("board", "reached"))
    if any(each != rest.start for each in stored.values()):
        raise Outdated
    rows = [(pk, reached) for pk in rest.board_ids]
    sql.run(*sql.insert("rankings_pruningcursor", ("board_id", "reached"), rows, replacing_by=1))
