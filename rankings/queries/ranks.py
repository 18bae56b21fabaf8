"""Reads of standings: finds each one's season, and the store or table that can answer for it."""

from collections.abc import Sequence

from msgspec import Struct

from rankings.core import catalog, sql
from rankings.core.refusals import CannotAnswer, Refusal
from rankings.history.final_ranks import FinalRanks
from rankings.index.sql_ranks import SqlFallback
from rankings.index.stores import rank_store
from rankings.index.windows import RankReader, Slice, Window
from seasons import clock
from seasons.models import Season

# Keeps one script call, during which Redis does nothing else, to a few milliseconds.
_WORK_IN_A_CALL = 5000


class RankQuery(Struct, gc=False):
    """Windows that are read from one snapshot. No season means the current one."""

    board: str
    season: str | None
    windows: Sequence[Window]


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
    # The store itself says if our copy of a board is out of date.
    held = {n: each for n, each in enumerate(queries) if catalog.remembers(each.board)}
    try:
        _ask_store(_group(held, {}), outcomes, may_lag=may_lag)
    except sql.OUTAGES:
        sql.disconnect()
    if len(outcomes) < len(queries):
        try:
            _read_the_rest(queries, outcomes)
        except sql.OUTAGES:
            sql.disconnect()
    unanswered = Refusal("unavailable", "Ranks cannot be read just now. Try again.")
    return [outcomes.get(number, unanswered) for number in range(len(queries))]


class _Group:
    """Queries about one season that are read in one call."""

    def __init__(self, season: Season) -> None:
        self.season = season
        self.windows: list[Window] = []
        self.work = 0
        self._shares: list[tuple[int, int, int]] = []

    def add(self, number: int, windows: Sequence[Window]) -> None:
        start = len(self.windows)
        self.windows += windows
        self._shares.append((number, start, len(self.windows)))
        for window in windows:
            self.work += window.work

    def share_out(self, slices: Sequence[Slice], outcomes: dict[int, Outcome]) -> None:
        for number, start, end in self._shares:
            outcomes[number] = RankResult(self.season, slices[start:end])


def _group(queries: dict[int, RankQuery], refused: dict[int, Outcome]) -> list[_Group]:
    now = clock.now()
    groups: list[_Group] = []
    filling: dict[tuple[str, str | None], _Group] = {}
    for number, query in queries.items():
        about = query.board, query.season
        group = filling.get(about)
        if group is None or group.work > _WORK_IN_A_CALL:
            try:
                season = _season_of(query, now)
            except Refusal as refusal:
                refused[number] = refusal
                continue
            group = filling[about] = _Group(season)
            groups.append(group)
        group.add(number, query.windows)
    return groups


def _season_of(query: RankQuery, now: int) -> Season:
    return catalog.find_season(catalog.remembered(query.board), query.season, now)


def _ask_store(
    groups: Sequence[_Group], outcomes: dict[int, Outcome], *, may_lag: bool = False
) -> list[_Group]:
    """Returns the groups that it could not answer."""
    live = [group for group in groups if group.season.id and not group.season.archived]
    wanted, answered = [(group.season, group.windows) for group in live], set()
    replies = rank_store().read(wanted, may_lag=may_lag) if live else []
    for group, slices in zip(live, replies, strict=True):
        if not isinstance(slices, CannotAnswer):
            group.share_out(slices, outcomes)
            answered.add(group)
    return [group for group in groups if group not in answered]


@sql.reconnecting
def _read_the_rest(queries: Sequence[RankQuery], outcomes: dict[int, Outcome]) -> None:
    """Tries the store again with current copies of the boards, and then the database."""
    rest = {number: each for number, each in enumerate(queries) if number not in outcomes}
    catalog.refresh({query.board for query in rest.values()})
    groups = _group(rest, outcomes)
    groups = _ask_store(groups, outcomes)
    fallback = SqlFallback()
    for group in groups:
        try:
            reader = _reader_for(group.season, fallback)
            group.share_out(reader.read(group.season, group.windows), outcomes)
        except CannotAnswer:
            continue


class _NoScores:
    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        return [Slice(total=0) for _ in windows]


def _reader_for(season: Season, fallback: RankReader) -> RankReader:
    if season.archived:
        return FinalRanks()
    return fallback if season.id else _NoScores()
