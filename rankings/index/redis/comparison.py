"""Compares Redis with standings that are known to be right, while writes go on."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from rankings.core import catalog, sort_keys
from rankings.core.refusals import CannotAnswer
from rankings.index import source
from rankings.index.redis.layout import layouts_of
from rankings.index.redis.live_sets import LiveSets
from rankings.index.redis.shards import Script, Shards
from rankings.index.redis.writer import UPDATES_IN_A_CALL, homes
from rankings.index.store import Report, Stretch, Updates
from rankings.index.windows import Update
from rankings.parts import plans
from seasons.models import Season

_COMPARE = Script("compare")
# Long enough for a write that has just committed to reach Redis.
_IN_FLIGHT_SECONDS = 0.3


class RedisComparison:
    """A `Comparison`. It looks no further at a season once that is found wrong."""

    def __init__(
        self, shards: Shards, report: Report, states_of: Callable[[Sequence[Season]], list[str]]
    ) -> None:
        self._shards, self._report, self._states_of = shards, report, states_of
        self._wrong_seasons: set[Season] = set()
        self._inspected: set[Season] = set()
        self._sender = ThreadPoolExecutor(1, "check")
        self._suspects: dict[Season, Future[list[Update]]] = {}

    def compare(self, chunk: Updates) -> None:
        """Redis looks through this chunk while the caller reads the next."""
        self._report_suspects()
        for season in self._worth_comparing(chunk):
            self._suspects[season] = self._sender.submit(self._not_held, season, chunk[season])

    def finish(self) -> None:
        self._report_suspects()
        self._sender.shutdown()

    def suspect_stretches(self, season: Season, ranked: Mapping[str, int]) -> list[Stretch]:
        """Every standing was found, so a set of the expected size holds nothing else."""
        expected = {**ranked, "": sum(ranked.values())}
        stretches: list[Stretch] = []
        if not self._worth_comparing([season]):
            return []
        with self._noting_failure(season):
            sets = LiveSets(self._shards, season)
            for country, size in sets.sizes().items():
                if size == expected.get(country, 0):
                    continue
                if sets.has_scores(country):
                    self._note(season, "Redis holds an entry whose sorted-set score is not 0")
                else:
                    stretches += sets.stretches(country, plans.ROWS_IN_A_PART)
        return stretches

    def look_for_extra_members(self, season: Season, stretch: Stretch) -> None:
        number, country = stretch.partition, stretch.country
        # The board may have been split anew since the stretch was chosen.
        if number >= layouts_of(season)[0].size:
            return
        with self._noting_failure(season):
            sets = LiveSets(self._shards, season)
            for chunk in sets.walk(stretch):
                if suspects := list(_without_standing(season, number, country, chunk)):
                    time.sleep(_IN_FLIGHT_SECONDS)
                for member in _without_standing(season, number, country, suspects):
                    if sets.holds(number, country, member):
                        what = "Redis holds an entry that no standing has"
                        self._note(season, what, _owner(season, member))

    def _worth_comparing(self, seasons: Iterable[Season]) -> list[Season]:
        live = [season for season in seasons if not season.archived]
        new = [season for season in live if season not in self._inspected]
        self._inspected.update(new)
        for season, state in zip(new, self._states_of(new), strict=True):
            if state not in ("ready", "behind"):
                self._note_if_live(season, "Redis has no complete copy")
        return [season for season in live if season not in self._wrong_seasons]

    def _note(self, season: Season, what: str, user_id: str = "") -> None:
        self._wrong_seasons.add(season)
        self._report(season, what, user_id)

    def _report_suspects(self) -> None:
        while self._suspects:
            season, suspects = self._suspects.popitem()
            with self._noting_failure(season):
                for update in self._lastingly_not_held(season, suspects.result()):
                    self._note(season, "Redis differs from the standing", update.user_id)

    @contextmanager
    def _noting_failure(self, season: Season) -> Iterator[None]:
        """Such as a key of the wrong type."""
        try:
            yield
        except CannotAnswer as reason:
            self._note_if_live(season, f"Redis stopped answering: {reason}")

    def _note_if_live(self, season: Season, what: str) -> None:
        """The season may also have left Redis meanwhile."""
        if (current := catalog.current_season(season)) and not current.archived:
            self._note(season, what)

    def _not_held(self, season: Season, updates: Sequence[Update]) -> list[Update]:
        layout, wrong = layouts_of(season)[0], []
        for start in range(0, len(updates), UPDATES_IN_A_CALL):
            routed: dict[int, list[tuple[Update, bytes]]] = defaultdict(list)
            for update in updates[start : start + UPDATES_IN_A_CALL]:
                for number, packed in homes(layout, update):
                    routed[number].append((update, packed))
            calls = [(layout.partitions[n], [b"".join(p for _, p in e)]) for n, e in routed.items()]
            replies = self._shards.run_all(_COMPARE, calls)
            for each, places in zip(routed.values(), replies, strict=True):
                wrong += [each[place][0] for place in places]
        return wrong

    def _lastingly_not_held(self, season: Season, suspects: list[Update]) -> list[Update]:
        """A standing that has moved since we read it was only in flight, and is no difference."""
        for pause in (0, _IN_FLIGHT_SECONDS):
            if not suspects:
                break
            time.sleep(pause)
            suspects = self._not_held(season, suspects)
            stored = source.of_standings(season.pk, [update.standing_id for update in suspects])
            suspects = [update for update in suspects if stored.get(update.standing_id) == update]
        return suspects


def _owner(season: Season, member: bytes) -> str:
    return sort_keys.owner_of(season.board, member).decode(errors="replace")


def _without_standing(
    season: Season, number: int, country: str, found: Sequence[bytes]
) -> Iterator[bytes]:
    """The members that no standing puts in that partition's set for that country."""
    owners = {_owner(season, member) for member in found}
    stored = {update.member: update for update in source.of_players(season.pk, owners)}
    for member in found:
        update = stored.get(member)
        is_current = update and update.member and country in ("", update.country)
        if not (update and is_current and next(homes(layouts_of(season)[0], update))[0] == number):
            yield member
