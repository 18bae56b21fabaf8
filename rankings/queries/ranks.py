"""Reads of standings: finds each one's season, and the index that can answer for it."""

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
    """Windows that are read at one moment. No season means the current one."""

    board: str
    season: str | None
    windows: Sequence[Window]


class RankResult(Struct, gc=False):
    season: Season
    slices: Sequence[Slice]


Outcome = RankResult | Refusal


def read_standings(question: RankQuery) -> RankResult:
    (outcome,) = read_many([question])
    if isinstance(outcome, Refusal):
        raise outcome
    return outcome


def read_many(questions: Sequence[RankQuery], *, may_lag: bool = False) -> list[Outcome]:
    """With `may_lag`, a replica may answer, at most two seconds behind."""
    outcomes: dict[int, Outcome] = {}
    # The store itself says if our copy of a board is out of date.
    held = {n: each for n, each in enumerate(questions) if catalog.remembers(each.board)}
    try:
        _ask_store(_group(held, {}), outcomes, may_lag=may_lag)
    except sql.OUTAGES:
        sql.disconnect()
    if len(outcomes) < len(questions):
        try:
            _read_the_rest(questions, outcomes)
        except sql.OUTAGES:
            sql.disconnect()
    unanswered = Refusal("unavailable", "Ranks cannot be read just now. Try again.")
    return [outcomes.get(number, unanswered) for number in range(len(questions))]


class _Group:
    """Questions about one season that go to its index in one call."""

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


def _group(questions: dict[int, RankQuery], refused: dict[int, Outcome]) -> list[_Group]:
    now = clock.now()
    groups: list[_Group] = []
    filling: dict[tuple[str, str | None], _Group] = {}
    for number, question in questions.items():
        about = question.board, question.season
        group = filling.get(about)
        if group is None or group.work > _WORK_IN_A_CALL:
            try:
                season = _season_of(question, now)
            except Refusal as refusal:
                refused[number] = refusal
                continue
            group = filling[about] = _Group(season)
            groups.append(group)
        group.add(number, question.windows)
    return groups


def _season_of(question: RankQuery, now: int) -> Season:
    return catalog.find_season(catalog.remembered(question.board), question.season, now)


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
def _read_the_rest(questions: Sequence[RankQuery], outcomes: dict[int, Outcome]) -> None:
    rest = {number: each for number, each in enumerate(questions) if number not in outcomes}
    catalog.refresh({question.board for question in rest.values()})
    groups = _group(rest, outcomes)
    groups = _ask_store(groups, outcomes)
    live_index = SqlFallback()
    for group in groups:
        try:
            index = _index_for(group.season, live_index)
            group.share_out(index.read(group.season, group.windows), outcomes)
        except CannotAnswer:
            continue


class _NoScores:
    def read(self, season: Season, windows: Sequence[Window]) -> list[Slice]:
        return [Slice(total=0) for _ in windows]


def _index_for(season: Season, live_index: RankReader) -> RankReader:
    if season.archived:
        return FinalRanks()
    return live_index if season.id else _NoScores()
