"""Reads of standings: finds each one's season, and the store or table that can answer for it."""

from collections.abc import Sequence

from msgspec import Struct

from rankings.core import catalog, sql
from rankings.core.refusals import CannotAnswer, Refusal
from rankings.core.visibility import ANONYMOUS, Viewer, require_readable
from rankings.history.final_ranks import FinalRanks
from rankings.index.sql_ranks import SqlFallback
from rankings.index.stores import rank_store
from rankings.index.windows import RankReader, Slice, Window
from rankings.queries import locating
from seasons import clock
from seasons.models import Season

# Keeps one script call, during which Redis does nothing else, to a few milliseconds.
_WORK_IN_A_CALL = 5000


class RankQuery(Struct, gc=False):
    """Windows that are read from one snapshot. No season means the current one."""

    board: str
    season: str | None
    windows: Sequence[Window]
    # Needed on a board with groups, unless each window has one or is around a player in a league.
    group: str = ""
    # To anyone who may not read it, a private board is an unknown one.
    viewer: Viewer = ANONYMOUS


class RankResult(Struct, gc=False):
    season: Season
    slices: Sequence[Slice]


Outcome = RankResult | Refusal


def read_standings(query: RankQuery) -> RankResult:
    """One query's result. It raises the refusal that `read_many` would return."""
    (outcome,) = read_many([query])
    if isinstance(outcome, Refusal):
        raise outcome
    return outcome


def read_many(queries: Sequence[RankQuery], *, may_lag: bool = False) -> list[Outcome]:
    """Each query's result or refusal. With `may_lag`, a replica may be two seconds behind."""
    outcomes: dict[int, Outcome] = {}
    # The store itself says if our copy of a board is out of date, so also if it is private by now.
    held = {n: each for n, each in enumerate(queries) if catalog.remembers(each.board)}
    try:
        _ask_store(_by_season(held, {}), outcomes, may_lag=may_lag)
    except sql.OUTAGES:
        sql.disconnect()
    if len(outcomes) < len(queries):
        try:
            _read_the_rest(queries, outcomes)
        except sql.OUTAGES:
            sql.disconnect()
    unanswered = Refusal("unavailable", "Ranks cannot be read just now. Try again.")
    return [outcomes.get(number, unanswered) for number in range(len(queries))]


class _SeasonRead:
    """Queries about one season that are read in one call."""

    def __init__(self, season: Season) -> None:
        self.season = season
        self.windows: list[Window] = []
        self.work = 0
        self.is_plain = not (season.board.has_groups or season.board.teams_of)
        self._shares: list[tuple[int, int, int]] = []

    def add(self, number: int, query: RankQuery) -> None:
        start, windows = len(self.windows), query.windows
        if query.group or not self.is_plain:
            windows = locating.located(self.season.board, query.group, windows)
        self.windows += windows
        self._shares.append((number, start, len(self.windows)))
        for window in windows:
            self.work += window.work

    @property
    def has_queries(self) -> bool:
        return bool(self._shares)

    def share_out(self, slices: Sequence[Slice], outcomes: dict[int, Outcome]) -> None:
        if self.season.board.has_groups:
            locating.label(self.windows, slices)
        for number, start, end in self._shares:
            outcomes[number] = RankResult(self.season, slices[start:end])


def _by_season(queries: dict[int, RankQuery], refused: dict[int, Outcome]) -> list[_SeasonRead]:
    now = clock.now()
    reads: list[_SeasonRead] = []
    filling: dict[tuple[str, str | None], _SeasonRead] = {}
    for number, query in queries.items():
        about = query.board, query.season
        read = filling.get(about)
        try:
            if read is None or read.work > _WORK_IN_A_CALL:
                read = filling[about] = _SeasonRead(_season_of(query, now))
                reads.append(read)
            require_readable(read.season.board, query.viewer)
            read.add(number, query)
        except Refusal as refusal:
            refused[number] = refusal
    return [read for read in reads if read.has_queries and _find_seats(read)]


def _find_seats(read: _SeasonRead) -> bool:
    """False if that needs the database and it is away, which must not fail the other reads."""
    if read.season.board.league:
        try:
            read.windows = locating.seated(read.season, read.windows)
        except sql.OUTAGES:
            sql.disconnect()
            return False
    return True


def _season_of(query: RankQuery, now: int) -> Season:
    schedule = catalog.remembered(query.board)
    # First, since a refusal of the season would show that the board exists.
    require_readable(schedule.board, query.viewer)
    return catalog.find_season(schedule, query.season, now)


def _ask_store(
    reads: Sequence[_SeasonRead], outcomes: dict[int, Outcome], *, may_lag: bool = False
) -> list[_SeasonRead]:
    """Returns the reads that it could not answer."""
    live = [read for read in reads if read.season.id and not read.season.archived]
    wanted, answered = [(read.season, read.windows) for read in live], set()
    replies = rank_store().read(wanted, may_lag=may_lag) if live else []
    for read, slices in zip(live, replies, strict=True):
        if not isinstance(slices, CannotAnswer):
            read.share_out(slices, outcomes)
            answered.add(read)
    return [read for read in reads if read not in answered]


@sql.reconnecting
def _read_the_rest(queries: Sequence[RankQuery], outcomes: dict[int, Outcome]) -> None:
    """Tries the store again with current copies of the boards, and then the database."""
    rest = {number: each for number, each in enumerate(queries) if number not in outcomes}
    catalog.refresh({query.board for query in rest.values()})
    reads = _by_season(rest, outcomes)
    reads = _ask_store(reads, outcomes)
    fallback = SqlFallback()
    for read in reads:
        try:
            reader = _reader_for(read.season, fallback)
            read.share_out(reader.read(read.season, read.windows), outcomes)
        except CannotAnswer:
            continue


class _NoScores:
    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        return [Slice(total=0) for _ in windows]


def _reader_for(season: Season, fallback: RankReader) -> RankReader:
    if season.archived:
        return FinalRanks()
    return fallback if season.id else _NoScores()
