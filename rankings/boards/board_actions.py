"""Creating and changing boards and their seasons, in step with the rank store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F
from msgspec import UNSET

from rankings.audit import audit_trail
from rankings.boards import team_boards
from rankings.core import catalog, sql
from rankings.core.refusals import Refusal
from rankings.index import journal
from rankings.index.journal import Change, ChangeType
from rankings.index.stores import publish, rank_store
from rankings.models import Standing
from seasons.columns import score_alike
from seasons.models import Board, Season
from seasons.options import FIXED_BY_EVENTS, SLUG, BoardOptions
from seasons.points import LOWEST_SCORE, Number, from_scaled, to_scaled
from seasons.rules import RULES
from seasons.splits import parse_ranges

# An option, with its old and its new value as people read them.
Difference = tuple[str, str, str]


@contextmanager
def changing(slug: str, also: Sequence[Change] = ()) -> Iterator[Board]:
    """A transaction for any change to a board or its seasons. It waits for writes in flight.

    What is in `also` by the end goes into the same journal entry.
    """
    with sql.atomic():
        board = Board.objects.select_for_update().filter(slug=slug).first()
        if board is None:
            raise catalog.unknown_board(slug)
        board.revision += 1
        yield board
        board.save()
        kind: ChangeType = "split" if board.earlier_splits else "board"
        own = Change(kind, board.pk, revision=board.revision)
        entry = journal.append([*also, own, *team_boards.mirror(board)])
    publish(entry)


def create_board(slug: str, options: BoardOptions, actor: str) -> Board:
    _check_slug(slug)
    board = Board(slug=slug, period=RULES[options.rule or "add"].default_period)
    _apply(board, options)
    chosen = [f"{name} {new}" for name, _, new in _differences(Board(period=""), board)]
    try:
        # A team board gets its seasons and its totals as the change to its source ends.
        with changing(board.teams_of) if board.teams_of else transaction.atomic():
            board.save()
            audit_trail.record(actor, "create board", f"{slug}: {', '.join(chosen)}")
    except IntegrityError:
        raise Refusal("board_conflict", f"{slug!r} already exists", "board") from None
    return board


def change_board(slug: str, options: BoardOptions, actor: str, reason: str = "") -> Board:
    """Sets the options that are given. If all stay as they were, the audit trail gets no entry."""
    catalog.current(slug)
    outdated: list[Season] = []
    with changing(slug) as board:
        before = deepcopy(board)
        fixed = [name for name in _apply(board, options) if name in FIXED_BY_EVENTS]
        if "columns" in fixed and score_alike(before.columns, board.columns):
            fixed.remove("columns")
        if fixed and Standing.objects.filter(season__board=board).exists():
            raise Refusal("board_conflict", "cannot change once the board has events", fixed[0])
        if board.calendar != before.calendar and {board.period, before.period} != {"manual"}:
            outdated = list(board.seasons.all())
            board.seasons.all().delete()
        if changes := [f"{name} {old} → {new}" for name, old, new in _differences(before, board)]:
            audit_trail.record(actor, "change board", f"{slug}: {', '.join(changes)}", reason)
    for season in outdated:
        rank_store().drop(season)
    return board


def save_board(slug: str, options: BoardOptions, actor: str) -> Board:
    """Creates or changes a board."""
    _check_slug(slug)
    if not Board.objects.filter(slug=slug).exists():
        try:
            return create_board(slug, options, actor)
        except Refusal as refusal:
            if refusal.code != "board_conflict":
                raise
    return change_board(slug, options, actor)


def preview_changes(board: Board, options: BoardOptions) -> list[Difference]:
    """What `change_board` would change, without changing it."""
    changed = deepcopy(board)
    _apply(changed, options)
    return _differences(board, changed)


def _differences(old: Board, new: Board) -> list[Difference]:
    values = [(n, getattr(old, n), getattr(new, n)) for n in BoardOptions.__struct_fields__]
    return [(name, _shown(was), _shown(now)) for name, was, now in values if was != now]


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        value = " ".join(map(str, value))
    return "none" if value in (None, "") else str(value)


def _check_slug(slug: str) -> None:
    if not SLUG.fullmatch(slug):
        raise Refusal("invalid", "must be 1 to 50 of a-z, 0-9, _ and -", "slug")


def _apply(board: Board, options: BoardOptions) -> list[str]:
    """Sets the options on the board in memory, and returns the names of those that changed."""
    names = BoardOptions.__struct_fields__
    given = {name: value for name in names if (value := getattr(options, name)) is not UNSET}
    split_before = [board.split_id, board.partitions, board.score_ranges]
    changed = [name for name, value in given.items() if value != getattr(board, name)]
    if "teams_of" in changed and board.pk:
        raise Refusal("board_conflict", "can be set only when a board is created", "teams_of")
    for name in changed:
        setattr(board, name, given[name])
    _apply_grouping(board, options)
    for name in ("min_points", "max_points"):
        if (bound := getattr(board, name)) is not None:
            setattr(board, name, _as_score(board, bound, name))
    _apply_split(board, split_before)
    try:
        board.scoring.check()
        board.calendar.check()
    except ValueError as error:
        option, _, reason = str(error).partition(" ")
        raise Refusal("invalid", reason, option) from None
    if "decimals" in changed:
        # Their boundaries may no longer fit, and a board with no events has nothing to serve.
        board.earlier_splits = []
    low, high = board.min_points, board.max_points
    if low is not None and high is not None and low > high:
        raise Refusal("invalid", "must not be above max_points", "min_points")
    if board.rewards and board.period == "none":
        raise Refusal("invalid", "need seasons that end, so the period must not be none", "rewards")
    if board.writers == "players" and None in (low, high):
        raise Refusal("invalid", "can be players only with min_points and max_points", "writers")
    return changed


def _apply_grouping(board: Board, options: BoardOptions) -> None:
    if board.teams_of:
        team_boards.follow(board, options)
    if board.league and board.grouped:
        raise Refusal("invalid", "must be false in a league, which makes its own groups", "grouped")
    if board.league and board.period == "none":
        raise Refusal("invalid", "must not be none in a league, which needs seasons", "period")
    if board.league and options.grace not in (UNSET, 0):
        raise Refusal("invalid", "must be 0 in a league, whose seats cannot wait", "grace")
    if board.league and {"tier", "zone"} & {column.name.lower() for column in board.columns}:
        raise Refusal("invalid", "cannot be named tier or zone in a league", "columns")
    if board.league:
        board.grace = 0
    if board.has_groups and board.score_ranges:
        raise Refusal("invalid", "would divide the board's groups; use partitions", "score_ranges")


def _as_score(board: Board, number: Number, field: str) -> Number:
    try:
        return from_scaled(to_scaled(number, board.decimals), board.decimals)
    except (ValueError, OverflowError):
        fit = f"must fit a 64-bit score with at most {board.decimals} decimals"
        raise Refusal("invalid", fit, field) from None


def _apply_split(board: Board, before: list[Any]) -> None:
    """The old split goes on serving until the new one is built."""
    given: Any = board.score_ranges or ""
    try:
        boundaries = parse_ranges(given if isinstance(given, str) else ",".join(map(str, given)))
    except ValueError as error:
        raise Refusal("invalid", str(error)) from None
    board.score_ranges = ",".join(str(_as_score(board, b, "score_ranges")) for b in boundaries)
    if boundaries and to_scaled(boundaries[0], board.decimals) == LOWEST_SCORE:
        raise Refusal("invalid", "must start above the lowest possible score", "score_ranges")
    if boundaries and board.partitions > 1:
        raise Refusal("invalid", "must be 1 on a board that has score_ranges", "partitions")
    if board.pk and [board.partitions, board.score_ranges] != before[1:]:
        board.split_id = board.revision
        if rank_store().is_shared and board.seasons.filter(revision=0).exists():
            board.earlier_splits.append(before)


def open_season(*planned: Season) -> None:
    """Gives calendar seasons their rows, unless they have one by now or the board has changed.

    All in one transaction, since hundreds of weekly boards may roll over in a single batch.
    """
    seasons = [
        Season(board=board, slug=each.slug, starts_at=each.starts_at, ends_at=each.ends_at)
        for each in planned
        for board in (each.board, *(each.board.team_boards() if each.board.grouped else ()))
    ]
    rank_store().create(seasons)
    slugs = {season.board.slug for season in seasons}
    with sql.atomic():
        # Sources before their team boards, as in every transaction that locks both.
        held = Board.objects.filter(slug__in=slugs).order_by("slug")
        locked = list(held.filter(teams_of=None).select_for_update())
        rest = slugs.difference(board.slug for board in locked)
        locked += held.filter(slug__in=rest).select_for_update()
        calendars = {(board.pk, *board.calendar) for board in locked}
        among = Season.objects.filter(board__slug__in=slugs, slug__in={s.slug for s in seasons})
        opened = set(among.values_list("board", "slug"))
        new = [
            each
            for each in seasons
            if (each.board_id, *each.board.calendar) in calendars
            and (each.board_id, each.slug) not in opened
        ]
        Season.objects.bulk_create(new)
        for board in locked:
            if board.grouped:
                team_boards.mirror(board)
        # It needs no journal entry: a reader that lacks the season asks the database anyway.
        held.update(revision=F("revision") + 1)
    in_use = {season.index_name for season in new}
    for season in seasons:
        if season.index_name not in in_use:
            rank_store().drop(season)
    catalog.refresh(slugs)
