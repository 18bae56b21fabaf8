"""The first half of a write's transaction: one round trip that locks and reads."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from players.models import erasure_key
from rankings import catalog, sql
from rankings.scoring import tables
from rankings.scoring.accounts import accounts_from, boards_played, lock_erasures, select_players
from rankings.scoring.book import Book
from rankings.scoring.claims import Claim
from rankings.scoring.erasures import erased_among
from rankings.scoring.state import Account, HeldStanding, KnownEvent, Outdated
from seasons.models import Season
from seasons.schedule import Schedule

_NOTHING = sql.Statement("")


class Attempt(NamedTuple):
    """How one try at a write's transaction goes about it."""

    now: int
    saving: bool
    # The most seconds to wait for a lock.
    patience: float | None
    # Takes new players for never erased, which spares a round trip. The commit checks that.
    optimistic: bool


def open_book(claims: Sequence[Claim], attempt: Attempt) -> Book:
    patience = attempt.patience
    # Before the transaction, since its first use stores it.
    erasure_key()
    schedules = {claim.schedule for claim in claims}
    seasons = {claim.season.id: claim.season for claim in claims if claim.season}
    wanted = {(claim.season.id, claim.user_id) for claim in claims if claim.season}
    user_ids = {claim.user_id for claim in claims}
    boards = catalog.revisions_of({schedule.board.slug for schedule in schedules})

    _, player_rows, board_rows, standing_rows, event_rows = _run_those_needed(
        sql.BEGIN,
        # Players first, as in every change of state. The rest cannot move while they are held.
        sql.time_capped(select_players(user_ids), patience),
        # Shared, so that closing a season or changing a board waits for the writes in flight.
        sql.time_capped(sql.Statement(boards.text + sql.FOR_SHARE, boards.values), patience),
        _select_standings(wanted),
        _select_events(claims),
    )
    if not catalog.still_hold([schedule.board for schedule in schedules], board_rows):
        raise Outdated

    book = Book(attempt.now)
    book.accounts = accounts_from(user_ids, player_rows)
    _read_standings(book, standing_rows, seasons)
    if event_rows:
        elsewhere = _read_events(book, event_rows, schedules)
        (rows,) = _run_those_needed(_select_standings(elsewhere - wanted))
        _read_standings(book, rows, {each.season.id: each.season for each in book.known.values()})
    if not attempt.optimistic:
        lock_erasures(book.accounts.values(), patience)
    if erased := {user_id for user_id, account in book.accounts.items() if account.was_erased}:
        book.erased = erased_among(
            (claim.schedule.board.id, claim.user_id, claim.event_id)
            for claim in claims
            if claim.may_be_known and claim.user_id in erased
        )
    if limited := {claim.user_id for claim in claims if claim.sets_profile_within_limits}:
        _read_boards_played(book, [claim for claim in claims if claim.user_id in limited])
    return book


def _read_boards_played(book: Book, claims: Sequence[Claim]) -> None:
    """Only of players whose profile may change: games send the same name with every score."""
    stored = set()
    for claim in claims:
        account = book.accounts[claim.user_id]
        if claim.score.applied_to(account.profile) != account.profile:
            book.boards_played[claim.user_id] = set()
            if account.stored_profile is not None:
                stored.add(claim.user_id)
    if stored:
        book.boards_played |= boards_played(stored)


def _run_those_needed(*statements: sql.Statement) -> list[sql.Rows]:
    needed = [statement for statement in statements if statement is not _NOTHING]
    results = iter(sql.run(*needed) if needed else ())
    return [() if statement is _NOTHING else next(results) for statement in statements]


def _select_standings(wanted: Collection[tuple[int | None, str]]) -> sql.Statement:
    keys = [(season_id, user_id) for season_id, user_id in wanted if season_id]
    select = f"SELECT {','.join(tables.STANDING_COLUMNS)} FROM rankings_standing"
    select += sql.using("PRIMARY")
    return sql.select_by_key(select, ("season_id", "user_id"), keys) if keys else _NOTHING


def _select_events(claims: Sequence[Claim]) -> sql.Statement:
    keys = [
        (claim.event_id, claim.schedule.board.id, claim.user_id)
        for claim in claims
        if claim.may_be_known
    ]
    select = "SELECT board_id, user_id, event_id, season_id, points FROM rankings_event"
    select += sql.using("event_once")
    return (
        sql.select_by_key(select, ("event_id", "board_id", "user_id"), keys) if keys else _NOTHING
    )


def _stored_account(book: Book, user_id: bytes) -> Account:
    account = book.accounts[user_id.decode()]
    if account.stored_profile is None:
        # Another transaction added the player after we looked, so we do not hold their lock.
        raise Outdated
    return account


def _read_standings(book: Book, rows: sql.Rows, seasons: dict[int, Season]) -> None:
    for row in rows:
        season, account = seasons[row[0]], _stored_account(book, row[1])
        standing = HeldStanding(season, account, tables.tally_from(row[4:]), row[2], row[3])
        if season.board.score_ranges or season.board.earlier_splits:
            standing.stored_key = standing.sort_key() or b""
        book.standings[season.board_id, season.slug, account.user_id] = standing


def _read_events(book: Book, rows: sql.Rows, schedules: set[Schedule]) -> set[tuple[int, str]]:
    """Returns the standings that these events went to: a duplicate answers from its own season."""
    by_board = {schedule.board.id: schedule for schedule in schedules}
    standings = set()
    for board_id, raw_user_id, event_id, season_id, points in rows:
        user_id = _stored_account(book, raw_user_id).user_id
        season = by_board[board_id].by_id[season_id]
        book.known[board_id, user_id, event_id.decode()] = KnownEvent(season, points)
        standings.add((season_id, user_id))
    return standings
