"""The first half of a write's transaction: one round trip that locks and reads."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

from players.models import erasure_key
from rankings.core import catalog, sql
from rankings.models.ledger import unpack_columns
from rankings.models.tallies import SELECT_STANDINGS, tally_from
from rankings.scoring import pruned_ids
from rankings.scoring.batch import WriteBatch
from rankings.scoring.erasures import erased_among
from rankings.scoring.pending import PendingScore
from rankings.scoring.players import boards_played, lock_erasures, players_from, select_players
from rankings.scoring.state import KnownEvent, LockedPlayer, LockedStanding, Outdated, PrunedEvent
from rankings.scoring.teams import teams_to_lock
from seasons.models import Season
from seasons.schedule import Schedule

_NOTHING = sql.Statement("")


class WriteAttempt(NamedTuple):
    """The settings of one try at a write's transaction."""

    now: int
    saving: bool
    # The most seconds to wait for a lock.
    lock_timeout: float | None
    # Assumes that new players were never erased, to spare a round trip. The commit checks that.
    optimistic: bool


def load_batch(scores: Sequence[PendingScore], attempt: WriteAttempt) -> WriteBatch:
    """Begins the transaction, locks the scores' players, and reads all that decides the outcome."""
    lock_timeout = attempt.lock_timeout
    # Creates the key before the transaction, so that a rollback cannot lose it.
    erasure_key()
    schedules = {pending.schedule for pending in scores}
    seasons = {pending.season.id: pending.season for pending in scores if pending.season}
    wanted = {(each.season.id, each.group, each.user_id) for each in scores if each.season}
    user_ids = {pending.user_id for pending in scores}
    boards = catalog.locked_revisions_of({schedule.board.slug for schedule in schedules})
    teams = teams_to_lock(schedules, ((s.season, s.group) for s in scores if s.group and s.season))

    _, player_rows, board_rows, standing_rows, group_rows, event_rows, *team_rows = (
        _run_those_needed(
            sql.BEGIN,
            # Players first, as in every change of state. The rest cannot move while they are held.
            sql.time_capped(select_players(user_ids), lock_timeout),
            sql.time_capped(boards, lock_timeout),
            *_select_standings(wanted),
            _select_events(scores),
            *(sql.time_capped(statement, lock_timeout) for statement in teams.statements()),
        )
    )
    if not catalog.still_hold([schedule.board for schedule in schedules], board_rows):
        raise Outdated
    teams.read(team_rows)

    batch = WriteBatch(attempt.now, teams)
    batch.players = players_from(user_ids, player_rows)
    _read_standings(batch, [*standing_rows, *group_rows], seasons)
    elsewhere = _read_events(batch, event_rows, schedules) if event_rows else set()
    if any(schedule.board.has_pruned for schedule in schedules):
        elsewhere |= _read_pruned_events(batch, scores)
    if elsewhere:
        rows = list(chain(*_run_those_needed(*_select_standings(elsewhere - wanted))))
        _read_standings(batch, rows, {each.season.id: each.season for each in batch.known.values()})
    if not attempt.optimistic:
        lock_erasures(batch.players.values(), lock_timeout)
    if erased := {user_id for user_id, player in batch.players.items() if player.was_erased}:
        batch.erased = erased_among(
            (pending.schedule.board.id, pending.user_id, pending.event_id, pending.group)
            for pending in scores
            if pending.may_be_known and pending.user_id in erased
        )
    if limited := {pending.user_id for pending in scores if pending.sets_profile_within_limits}:
        _read_boards_played(batch, [pending for pending in scores if pending.user_id in limited])
    return batch


def _read_boards_played(batch: WriteBatch, scores: Sequence[PendingScore]) -> None:
    """Only of players whose profile may change: games send the same name with every score."""
    stored = set()
    for pending in scores:
        player = batch.players[pending.user_id]
        if pending.score.applied_to(player.profile) != player.profile:
            batch.boards_played[pending.user_id] = set()
            if player.stored_profile is not None:
                stored.add(pending.user_id)
    if stored:
        batch.boards_played |= boards_played(stored)


def _run_those_needed(*statements: sql.Statement) -> list[sql.Rows]:
    needed = [statement for statement in statements if statement is not _NOTHING]
    results = iter(sql.run(*needed) if needed else ())
    return [() if statement is _NOTHING else next(results) for statement in statements]


def _select_standings(
    wanted: Collection[tuple[int | None, str, str]],
) -> tuple[sql.Statement, sql.Statement]:
    """Of season id, group and user id: those that name no group, and those that do."""
    plain = [(season, user_id) for season, group, user_id in wanted if season and not group]
    grouped = [key for key in wanted if key[0] and key[1]]
    return (
        sql.select_by_key(SELECT_STANDINGS, ("season_id", "user_id"), plain) if plain else _NOTHING,
        sql.select_by_key(SELECT_STANDINGS, ("season_id", "group_id", "user_id"), grouped)
        if grouped
        else _NOTHING,
    )


def _select_events(scores: Sequence[PendingScore]) -> sql.Statement:
    keys = [
        (pending.event_id, pending.schedule.board.id, pending.user_id)
        for pending in scores
        if pending.may_be_known
    ]
    select = "SELECT board_id, user_id, event_id, group_id, season_id, points, columns"
    select += f" FROM rankings_event{sql.using('event_once')}"
    return (
        sql.select_by_key(select, ("event_id", "board_id", "user_id"), keys) if keys else _NOTHING
    )


def _stored_player(batch: WriteBatch, user_id: bytes) -> LockedPlayer:
    player = batch.players[user_id.decode()]
    if player.stored_profile is None:
        # Another transaction added the player after we looked, so we do not hold their lock.
        raise Outdated
    return player


def _read_standings(batch: WriteBatch, rows: sql.Rows, seasons: dict[int, Season]) -> None:
    by_range = {
        pk for pk, each in seasons.items() if each.board.score_ranges or each.board.earlier_splits
    }
    for row in rows:
        season, player = seasons[row[0]], _stored_player(batch, row[1])
        group = row[2].decode()
        standing = LockedStanding(season, player, tally_from(row[5:]), row[3], row[4], None, group)
        if season.id in by_range:
            standing.stored_key = standing.sort_key() or b""
        batch.standings[standing.key] = standing


def _read_events(
    batch: WriteBatch, rows: sql.Rows, schedules: set[Schedule]
) -> set[tuple[int, str, str]]:
    """Returns the standings that these events went to: a duplicate answers from its own season."""
    by_board = {schedule.board.id: schedule for schedule in schedules}
    standings = set()
    for board_id, raw_user_id, event_id, group, season_id, points, columns in rows:
        user_id = _stored_player(batch, raw_user_id).user_id
        season = by_board[board_id].by_id[season_id]
        known = KnownEvent(season, points, unpack_columns(columns))
        named = season.board.named_group(group.decode())
        batch.known[board_id, user_id, event_id.decode(), named] = known
        standings.add((season_id, named, user_id))
    return standings


def _read_pruned_events(
    batch: WriteBatch, scores: Sequence[PendingScore]
) -> set[tuple[int, str, str]]:
    """As `_read_events`, for the ids that the ledger lacks."""
    wanted = {
        (each.schedule.board.id, each.user_id, each.event_id, each.group): each.schedule
        for each in scores
        if each.may_be_known and each.schedule.board.has_pruned
    }
    standings = set()
    for key, (season_id, digest) in pruned_ids.find(wanted.keys() - batch.known.keys()).items():
        _, user_id, _, group = key
        _stored_player(batch, user_id.encode())
        batch.known[key] = PrunedEvent(wanted[key].by_id[season_id], digest)
        standings.add((season_id, group, user_id))
    return standings
