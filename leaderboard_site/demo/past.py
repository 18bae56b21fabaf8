"""Plays the months before the demo began."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from django.db.models import F

from leaderboard_site.demo.football import MATCHES_IN_A_ROUND
from leaderboard_site.demo.world import BOARDS, CLANS, World
from rankings.audit.audit_trail import COMMAND_LINE
from rankings.boards.board_actions import save_board
from rankings.boards.group_actions import name_group
from rankings.core.refusals import Refusal
from rankings.files.models import Import
from rankings.history.archive import archive_due
from rankings.history.manual_seasons import close_season, move_season, schedule_season
from rankings.pages.samples import sample_ranks
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from seasons import clock
from seasons.models import Season

DAYS = 100
BUSY_DAYS = 21
ARENA_SEASONS = 6

Game = Callable[[datetime], list[Score]]


def play_the_past(world: World) -> None:
    for slug, options in BOARDS.items():
        save_board(slug, options, COMMAND_LINE)
    for group, name in CLANS.items():
        name_group("raids", group, name, COMMAND_LINE)
    # Only an import may fill seasons that have ended.
    record = Import.objects.create(
        name="generated results", digest=b"", boards=list(BOARDS), rows=0, started_at=clock.now()
    )
    now = datetime.now(UTC)
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    wins = partial(world.wins, most=6)
    games: dict[Game, int]
    for days_ago in range(DAYS, BUSY_DAYS, -1):
        start = today - timedelta(days_ago)
        _play(record, {wins: 30, world.match: 4}, start, start + timedelta(1))
    for days_ago in range(BUSY_DAYS, 0, -1):
        start, end = today - timedelta(days_ago), today - timedelta(days_ago - 1)
        games = {wins: 200, world.chess: 70, world.lap: 80, world.match: 4, world.attempt: 50}
        _play(record, games | {world.raid: 40}, start, end)
        sample_ranks(clock.from_datetime(end) - 1)
    # Whatever the date, the seasons that have only just begun have full tables.
    games = {wins: 500, world.chess: 70, world.lap: 400, world.attempt: 600, world.raid: 600}
    _play(record, games | {world.match: 6 * MATCHES_IN_A_ROUND}, today, now)
    _play_the_arena(world, record, today, now)
    record.ended_at = clock.now()
    record.save()
    archive_due()
    # Or the server would begin by starting a job for it.
    sample_ranks(clock.now())


def _play_the_arena(world: World, record: Import, today: datetime, now: datetime) -> None:
    """A league seats players only in its current season, so each is current while it is played."""
    week = timedelta(7)
    for number in range(1, ARENA_SEASONS + 1):
        season, start = f"season-{number}", today - (ARENA_SEASONS - number) * week
        schedule_season("arena", season, start, today + week, COMMAND_LINE)
        _play(record, {world.duel: 700}, start, min(start + week, now))
        if number < ARENA_SEASONS:
            move_season("arena", season, None, start + week, COMMAND_LINE)
            close_season("arena", season, COMMAND_LINE, skip_grace=True)


def _play(record: Import, games: dict[Game, int], start: datetime, end: datetime) -> None:
    scores = [
        score
        for game, times in games.items()
        for number in range(times)
        for score in game(start + (end - start) * number / times)
    ]
    (outcome,) = submit_scores([Submission(scores, import_id=record.pk)], ranked=False)
    if isinstance(outcome, Refusal):
        raise outcome
    record.rows += len(scores)
    # As if they had been played live, or their grants would be held.
    Season.objects.filter(board__slug__in=BOARDS).update(created_at=F("starts_at"))
