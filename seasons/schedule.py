"""Finds a board's season for a time or a name, without a query."""

from copy import copy

from seasons import calendar, clock
from seasons.models import Board, Season

PREVIOUS = "previous"


class Schedule:
    """A board and all its seasons, as they were at one revision of the board.

    A calendar season has no row until its first score; until then its `pk` is None. A frozen
    season's `board` has the tie rule and the rewards that the season ended under.
    """

    def __init__(self, board: Board) -> None:
        self.board = board
        self.scoring = board.scoring
        self.seasons = sorted(board.seasons.all(), key=lambda season: season.start)
        for season in self.seasons:
            final = season.final_ties or board.ties, season.final_rewards
            if season.frozen and final != (board.ties, board.rewards):
                season.board = copy(board)
                season.board.ties, season.board.rewards = final
        self.live_seasons = [season for season in self.seasons if not season.archived]
        self.by_id = {season.pk: season for season in self.seasons}
        self._by_slug = {season.slug: season for season in self.seasons}
        self._last_found: Season | None = None
        # The slugs of the boards that rank its groups.
        self.team_boards = [each.slug for each in board.team_boards()] if board.grouped else []

    def season_at(self, at: int) -> Season | None:
        """The season at a time. None only on a manual board, between its seasons."""
        season = self._last_found
        if season is None or not season.start <= at < season.end:
            season = self._last_found = self._find(at)
        return season

    def league_season(self, now: int) -> Season | None:
        """The season in which a league counts a live score.

        Another server's clock may be ahead, and have shut the season or begun the next already.
        """
        season = self.season_at(now)
        if season and season.frozen:
            season = self._find(season.end)
        if season and self.board.period != "manual" and self.seasons:
            season = max(season, self.seasons[-1], key=lambda each: each.start)
        return season

    def current(self, now: int) -> Season | None:
        """The season to show: between manual ones, the one just played, or else the first."""
        if season := self.season_at(now):
            return season
        begun = [season for season in self.seasons if season.start <= now]
        return begun[-1] if begun else next(iter(self.seasons), None)

    def previous(self, now: int) -> Season | None:
        """The season that ended last."""
        current = self.season_at(now)
        if self.board.period != "manual" and current and current.starts_at:
            return self._find(current.start - 1)
        return next((season for season in reversed(self.seasons) if season.end <= now), None)

    def newest_first(self, now: int) -> list[Season]:
        """Every season that has a row, and the current one even if it has none."""
        current = self.season_at(now)
        seasons = [*self.seasons, current] if current and current.pk is None else self.seasons
        return sorted(seasons, key=lambda season: season.start, reverse=True)

    def named(self, slug: str) -> Season | None:
        if slug in self._by_slug or self.board.period == "manual":
            return self._by_slug.get(slug)
        span = self.board.calendar.span_named(slug)
        return self._of_span(span) if span else None

    def _find(self, at: int) -> Season | None:
        if self.board.period == "manual":
            return next((each for each in self.seasons if each.start <= at < each.end), None)
        return self._of_span(self.board.calendar.span_at(clock.to_datetime(at)))

    def _of_span(self, span: calendar.Span) -> Season:
        return self._by_slug.get(span.slug) or Season(board=self.board, **span._asdict())
