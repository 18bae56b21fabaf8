"""Boards, and the seasons into which a board's time is divided."""

import secrets
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeVar, get_args

from django.db import models
from django.utils import timezone

from players.fields import ExactTextField
from players.profiles import LONGEST_NAME
from seasons import clock, options
from seasons.calendar import Calendar
from seasons.fields import ColumnsField, ExactDecimalField, LeagueField, RewardsField
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE, Format
from seasons.rules import RULES, Rule
from seasons.splits import Split, parse_ranges

DEFAULT_BOARD = "main"

M = TypeVar("M", bound=models.Model)
State = Literal["upcoming", "open", "closing", "archived"]


def _one_of(values: object) -> "models.CharField[str, str]":
    names = get_args(values)
    return models.CharField(max_length=10, choices=[(n, n) for n in names], default=names[0])


@lru_cache(1024)
def _rule(name: str, *its_options: Any) -> Rule:
    return RULES[name](*its_options)


class _Undeleted(models.Manager[M]):
    """Leaves out a deleted board and its seasons, whose rows stay until a job has their data."""

    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(deleted=False)


class Board(models.Model):
    """A leaderboard. `BoardOptions` describes its options."""

    slug = ExactTextField(max_length=50, unique=True)
    name = models.CharField(max_length=LONGEST_NAME, blank=True)
    rule = _one_of(options.RuleName)
    order = _one_of(options.Order)
    ties = _one_of(options.Ties)
    period = _one_of(options.Period)
    timezone = models.CharField(max_length=64, default="UTC")
    reset = models.CharField(max_length=9, blank=True)
    decimals = models.PositiveSmallIntegerField(default=0)
    rounding = _one_of(options.Rounding)
    format = _one_of(Format)
    columns = ColumnsField(default=tuple)
    counted = models.PositiveSmallIntegerField(null=True, blank=True)
    min_results = models.PositiveIntegerField(null=True, blank=True)
    max_results = models.PositiveIntegerField(null=True, blank=True)
    grouped = models.BooleanField(default=False)
    teams_of = ExactTextField(max_length=50, null=True, blank=True, db_index=True)  # type: ignore[misc]
    league = LeagueField(default=None, blank=True)
    rewards = RewardsField(default=tuple, blank=True)
    visibility = _one_of(options.Visibility)
    writers = _one_of(options.Writers)
    public_metadata = models.BooleanField(default=False)
    grace = models.PositiveIntegerField(default=300)
    min_points = ExactDecimalField(max_digits=25, decimal_places=6, null=True, blank=True)
    max_points = ExactDecimalField(max_digits=25, decimal_places=6, null=True, blank=True)
    keep_events = models.PositiveIntegerField(null=True, blank=True)
    # Set before its first event is pruned, and for good.
    has_pruned = models.BooleanField(db_default=False, default=False, editable=False)
    partitions = models.PositiveSmallIntegerField(default=1)
    score_ranges = models.TextField(blank=True)
    split_id = models.BigIntegerField(default=0, editable=False)
    # Splits that go on serving until the present one is built: id, partitions and score ranges.
    earlier_splits = models.JSONField(default=list, editable=False)
    # Raised by every change to the board or its seasons. Processes keep copies of both, and
    # this one number tells them whether a copy still holds.
    revision = models.BigIntegerField(default=1, editable=False)
    deleted = models.BooleanField(db_default=False, default=False, editable=False)

    objects = _Undeleted["Board"]()

    def __str__(self) -> str:
        return self.name or self.slug

    @property
    def scoring(self) -> Rule:
        """Its rule, with its options."""
        limits = self.min_results, self.max_results
        return _rule(self.rule, self.order, self.columns, self.counted, *limits)

    @property
    def has_groups(self) -> bool:
        """Whether it is a table for each group, which its scores name or its league makes."""
        return self.grouped or self.league is not None

    def named_group(self, stored: str) -> str:
        """The group that a score names to reach this one. In a league it names none."""
        return stored if self.grouped else ""

    def team_boards(self) -> "models.QuerySet[Board]":
        """The boards that rank this one's groups."""
        return Board.objects.filter(teams_of=self.slug).order_by("slug")

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.period, self.timezone, self.reset)

    @property
    def splits(self) -> list[Split]:
        """Oldest first."""
        listed = [*self.earlier_splits, (self.split_id, self.partitions, self.score_ranges)]
        return [Split(id_, partitions, parse_ranges(ranges)) for id_, partitions, ranges in listed]


def new_index_name() -> str:
    return secrets.token_hex(8)


class Season(models.Model):
    """One period of a board, which has its own standings."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="seasons")
    slug = ExactTextField(max_length=50)
    starts_at = models.DateTimeField(null=True)
    ends_at = models.DateTimeField(null=True)
    # When its row was made. Null in rows that are older than this column.
    created_at = models.DateTimeField(null=True, default=timezone.now, editable=False)
    # Names its keys in Redis, which are made before it has an id.
    index_name = models.CharField(max_length=16, default=new_index_name, editable=False)
    # Once frozen, a season takes corrections and imports only, whatever a writer's clock says.
    frozen = models.BooleanField(default=False, editable=False)
    # Counts changes to the standings since it was frozen; a final table is right for one count.
    edits = models.BigIntegerField(default=0, editable=False)
    # Counts the final tables published. Until the first, the rank store serves the season.
    revision = models.PositiveIntegerField(default=0, editable=False)
    # The count of edits that the published table was made from.
    ranked_edits = models.BigIntegerField(null=True, editable=False)
    # The board's tie rule when the season was frozen. Prizes were won under it, so it stays.
    final_ties = models.CharField(max_length=10, blank=True, editable=False)
    # The board's rewards when the season was frozen.
    final_rewards = RewardsField(default=tuple, editable=False)
    # As its board's. A join would make each lock on a season lock the board too.
    deleted = models.BooleanField(db_default=False, default=False, editable=False)

    objects = _Undeleted["Season"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["board", "slug"], name="season_by_slug")]

    def __str__(self) -> str:
        return f"{self.board.slug} {self.slug}"

    @cached_property
    def start(self) -> int:
        return clock.from_datetime(self.starts_at) if self.starts_at else LOWEST_SCORE

    @cached_property
    def end(self) -> int:
        return clock.from_datetime(self.ends_at) if self.ends_at else HIGHEST_SCORE

    @property
    def archived(self) -> bool:
        return self.revision > 0

    @property
    def is_backdated(self) -> bool:
        """Whether its row was made after its grace, as by an import of history."""
        last_chance = self.end + self.board.grace * clock.SECOND
        return bool(self.created_at and clock.from_datetime(self.created_at) > last_chance)

    def freeze(self, board: Board) -> None:
        """Stops it from taking results. Call it within `board_actions.changing`."""
        self.frozen, self.final_ties = True, board.ties
        self.final_rewards = board.rewards
        self.save(update_fields=["frozen", "final_ties", "final_rewards"])

    def takes_results(self, now: int) -> bool:
        return not self.frozen and now < self.end + self.board.grace * clock.SECOND

    def state(self, now: int) -> State:
        # A period in which nobody scored has no row, and nothing to wait for after its grace.
        if self.archived or (self.pk is None and not self.takes_results(now)):
            return "archived"
        if self.frozen or now >= self.end:
            return "closing"
        return "open" if now >= self.start else "upcoming"
