"""This process's copies of the boards and their seasons.

A copy is never trusted on its own: whatever uses one compares the board's revision with the
database's, or with the one stamped on the rank store, in a call that it makes anyway.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from django.db.models import QuerySet

from players.models import erasure_key
from rankings.core import sql
from rankings.core.chunks import chunks
from rankings.core.refusals import Refusal
from seasons.models import Board, Season
from seasons.options import SLUG
from seasons.schedule import PREVIOUS, Schedule

_schedules: dict[str, Schedule] = {}


def unknown_board(slug: str) -> Refusal:
    """Also the refusal of a private board, which must not be told from one that does not exist."""
    return Refusal("unknown_board", f"{slug[:60]!r} does not exist", "board")


def remembers(slug: str) -> bool:
    return slug in _schedules


def remembered(slug: str) -> Schedule:
    """This process's copy of a board and its seasons, which may be behind the database."""
    schedule = _schedules.get(slug)
    if schedule is None:
        board = Board.objects.filter(slug=slug).first() if SLUG.fullmatch(slug) else None
        if board is None:
            raise unknown_board(slug)
        schedule = _schedules[slug] = Schedule(board)
    return schedule


def current(slug: str) -> Schedule:
    """A board and its seasons as the database has them now."""
    refresh([slug])
    return remembered(slug)


def all_current() -> list[Schedule]:
    revisions = _drop_outdated(list(_schedules), sql.fetch(f"{_REVISIONS} WHERE NOT deleted"))
    return _those_left(sorted(revisions))


def current_among(boards: QuerySet[Board]) -> list[Schedule]:
    """As `current`, for each board that the query finds, in its order."""
    rows = list(boards.values_list("slug", "pk", "revision"))
    slugs = [slug for slug, _, _ in rows]
    _drop_outdated(slugs, [(slug.encode(), pk, revision) for slug, pk, revision in rows])
    return _those_left(slugs)


def current_season(season: Season) -> Season | None:
    """A season as the database has it now. None once it, or its board, has been deleted."""
    refresh([season.board.slug])
    return next((each.by_id.get(season.pk) for each in _those_left([season.board.slug])), None)


@contextmanager
def unless_deleted(season: Season) -> Iterator[None]:
    """Goes around a job's work on a season, which may fail in any way once its board is deleted."""
    try:
        yield
    except Exception:
        if current_season(season):
            raise


def remembered_together(slugs: Sequence[str]) -> list[Schedule]:
    """As `remembered`, with two queries for each thousand boards that have no copy yet."""
    _those_left(slugs)
    return [remembered(slug) for slug in slugs]


def _those_left(slugs: Sequence[str]) -> list[Schedule]:
    """The copies of these boards, but for any that has been deleted since its slug was read."""
    found = {slug: _schedules.get(slug) for slug in slugs}
    missing = [slug for slug, schedule in found.items() if schedule is None]
    for part in chunks(missing, 1000):
        for board in Board.objects.filter(slug__in=part).prefetch_related("seasons"):
            found[board.slug] = _schedules[board.slug] = Schedule(board)
    return [schedule for schedule in found.values() if schedule]


def seasons_by_id(season_ids: Collection[int]) -> list[Season]:
    """Current copies of those that exist."""
    if not season_ids:
        return []
    rows = sql.fetch(
        "SELECT b.slug, b.id, b.revision, n.id FROM seasons_season n JOIN seasons_board b"
        f" ON b.id = n.board_id WHERE NOT b.deleted AND n.id IN {sql.marks(len(season_ids))}",
        [*season_ids],
    )
    slugs = [row[0].decode() for row in rows]
    _drop_outdated(slugs, [row[:3] for row in rows])
    by_board = {schedule.board.pk: schedule.by_id for schedule in _those_left(slugs)}
    return [by_board[board][pk] for _, board, _, pk in rows if pk in by_board.get(board, ())]


def live_seasons() -> list[Season]:
    """The seasons that the rank store serves."""
    return [season for each in all_current() for season in each.live_seasons]


def find_season(schedule: Schedule, slug: str | None, now: int) -> Season:
    """The season that a user names: by its slug, as `previous`, or with None the current one."""
    season = schedule.current(now) if slug is None else schedule.named(slug)
    if season is None and slug == PREVIOUS:
        season = schedule.previous(now)
    if season is None:
        which = "has not been scheduled" if slug is None else f"{slug[:60]!r} does not exist"
        which += ", as none has ended" if slug == PREVIOUS else ""
        raise Refusal("unknown_season", f"{which} on board {schedule.board.slug!r}", "season")
    return season


_REVISIONS = "SELECT slug, id, revision FROM seasons_board"


def revisions_of(slugs: Collection[str]) -> sql.Statement:
    values = [slug.encode() for slug in slugs]
    return sql.Statement(f"{_REVISIONS} WHERE slug IN {sql.marks(len(values))}", values)


def locked_revisions_of(slugs: Collection[str]) -> sql.Statement:
    """With a shared lock, so that freezing a season or changing a board waits for the commit."""
    text, values = revisions_of(slugs)
    return sql.Statement(text + sql.FOR_SHARE, values)


def refresh(slugs: Collection[str]) -> None:
    """Drops the copies of those of these boards that have changed."""
    if cached := [slug for slug in slugs if slug in _schedules]:
        _drop_outdated(cached, sql.fetch(*revisions_of(cached)))


def still_hold(boards: Collection[Board], rows: sql.Rows) -> bool:
    """Whether these boards are as `revisions_of` has just found them."""
    revisions = _drop_outdated([board.slug for board in boards], rows)
    return all(revisions.get(board.slug) == (board.pk, board.revision) for board in boards)


def _drop_outdated(slugs: Collection[str], rows: sql.Rows) -> dict[str, tuple[int, int]]:
    revisions = {slug.decode(): (pk, revision) for slug, pk, revision in rows}
    for slug in slugs:
        cached = _schedules.get(slug)
        if cached and revisions.get(slug) != (cached.board.pk, cached.board.revision):
            _schedules.pop(slug, None)
    return revisions


def forget() -> None:
    """Drops every copy, for when the whole database has been replaced."""
    _schedules.clear()
    erasure_key.cache_clear()
