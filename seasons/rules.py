"""The scoring rules: how a player's results become one score.

Each rule orders results totally, so they fold to the same tally in whatever order they arrive.
"""

from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add, mul, sub
from typing import Any, ClassVar

from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from msgspec import Struct
from msgspec.structs import replace

from seasons.columns import Columns

_SIGNS = {"high": 1, "low": -1, "none": 0}


class Result(Struct, frozen=True, gc=False, array_like=True):
    """What a rule sees of one event. Standings store it, so the order of its fields is fixed."""

    points: int
    at: int
    version: int | None = None
    is_correction: bool = False
    # Only if the event has metadata to look up. A row that keeps its size is updated in place.
    event_id: str = ""
    columns: tuple[int, ...] = ()


class Tally(Struct, frozen=True, gc=False):
    """A player's score, and all that a rule needs to fold one more result into it.

    `rankings/models/tallies.py` stores it. A new field goes there too, and old rows will lack it.
    """

    score: int
    columns: tuple[int, ...]
    # The result with which the score was reached.
    decider: Result
    # The number of results. It is counted only on a board with `min_results` or `max_results`.
    results: int = 0
    # With the option `counted`: the results that are summed, worst first.
    best: tuple[Result, ...] = ()


@dataclass(frozen=True)
class Rule(ABC):
    """A rule with the options of one board."""

    order: str
    columns: Columns
    counted: int | None
    min_results: int | None
    max_results: int | None

    default_period: ClassVar[str] = "monthly"
    # Whether a result must have every column that ranks. Any other missing column is 0.
    needs_columns: ClassVar[bool] = True
    # Whether the score is a sum, which can pass 64 bits.
    sums: ClassVar[bool] = False

    def check(self) -> None:
        """Raises ValueError, naming the option, if the options do not suit the rule."""
        if self.min_results and self.max_results and self.min_results > self.max_results:
            raise ValueError("min_results must not be above max_results")
        if self.counted and not self.sums:
            raise ValueError("counted needs the rule add")

    def fold(self, held: Tally | None, result: Result) -> Tally:
        """The tally after one more result."""
        results = (held.results + 1 if held else 1) if self.min_results or self.max_results else 0
        return self._fold(held, result, results)

    def _fold(self, held: Tally | None, result: Result, results: int) -> Tally:
        """Keeps the deciding result. A rule that combines results overrides this."""
        decider = self._decider(held.decider, result) if held else result
        return Tally(decider.points, decider.columns, decider, results)

    def history(self, results: Sequence[Result], start: Tally | None = None) -> list[Tally]:
        """The tally after each result, from that of any earlier ones."""
        tallies: list[Tally] = []
        for result in results:
            tallies.append(self.fold(tallies[-1] if tallies else start, result))
        return tallies

    def recent_history(self, now: Tally, recent: Sequence[Result]) -> list[Tally]:
        """The tally after each recent result, as far as that can be known without the older ones.

        It starts at the last change, since before that an unread result may have counted.
        """
        earlier = [result for result in now.best or [now.decider] if result not in recent]
        tallies = self.history([*earlier, *recent])[len(earlier) :]
        return [each for each in tallies if (each.decider, each.best) == (now.decider, now.best)]

    def results_needed(self, results: int) -> int:
        """How many more a player with so many results needs to be ranked."""
        return max((self.min_results or 0) - results, 0)

    def as_correction(self, held: Tally, correction: Result) -> Result:
        """The correction as it goes into the ledger."""
        return correction

    def advice_if_unchanged(self) -> str:
        """For a moderator whose correction would change nothing."""
        return ""

    @abstractmethod
    def describe(self) -> str:
        """What counts, as the start of a sentence for players."""

    def describe_limits(self) -> list[str]:
        """A sentence for players about each limit on the number of results."""
        sentences = []
        if (least := self.min_results or 0) > 1:
            text = ngettext(
                "It takes %(count)d result to be ranked.",
                "It takes %(count)d results to be ranked.",
                least,
            )
            sentences.append(text % {"count": least})
        if most := self.max_results:
            text = ngettext(
                "Each player may enter only %(count)d result.",
                "Each player may enter up to %(count)d results.",
                most,
            )
            sentences.append(text % {"count": most})
        return sentences

    @abstractmethod
    def _precedence(self, result: Result) -> tuple[Any, ...]:
        """A key to sort results by. The highest sets the time reached and, usually, the score."""

    def _decider(self, held: Result, new: Result) -> Result:
        held_order = self._precedence(held), held.columns, held.event_id
        return new if (self._precedence(new), new.columns, new.event_id) > held_order else held

    def _merit(self, result: Result) -> tuple[int, ...]:
        """Higher for a better result: by points, and then by the columns that rank."""
        points = _SIGNS[self.order] * result.points
        return (points, *map(mul, self._signs, result.columns)) if result.columns else (points,)

    @cached_property
    def _signs(self) -> list[int]:
        return [_SIGNS[column.order] for column in self.columns]


class Add(Rule):
    """Sums the results, or the `counted` best. The last one that moved the sum decides."""

    needs_columns = False
    sums = True

    def describe(self) -> str:
        if not self.counted:
            return _("Every result adds up")
        return ngettext(
            "Each player’s best %(count)d result counts",
            "Each player’s best %(count)d results add up",
            self.counted,
        ) % {"count": self.counted}

    def advice_if_unchanged(self) -> str:
        advice = f"This board sums the best {self.counted} results: to lower that, void one."
        return advice if self.counted else ""

    def recent_history(self, now: Tally, recent: Sequence[Result]) -> list[Tally]:
        if self.counted:
            return super().recent_history(now, recent)
        tallies = self.history(recent)
        score, columns = (
            now.score - tallies[-1].score,
            [*map(sub, now.columns, tallies[-1].columns)],
        )
        return [
            replace(each, score=score + each.score, columns=tuple(map(add, columns, each.columns)))
            for each in tallies
        ]

    def _fold(self, held: Tally | None, result: Result, results: int) -> Tally:
        if held is None:
            only = (result,) if self.counted else ()
            return Tally(result.points, result.columns, result, results, only)
        score = held.score + result.points
        columns = held.columns and tuple(map(add, held.columns, result.columns))
        if not self.counted:
            return Tally(score, columns, self._decider(held.decider, result), results)
        place = bisect(held.best, self._worth(result), key=self._worth)
        best = (*held.best[:place], result, *held.best[place:])
        decider = self._decider(held.decider, result)
        if len(best) > self.counted:
            dropped, best = best[0], best[1:]
            score, columns = score - dropped.points, tuple(map(sub, columns, dropped.columns))
            if dropped == decider:
                decider = held.decider if dropped is result else reduce(self._decider, best)
        return Tally(score, columns, decider, results, best)

    def _worth(self, result: Result) -> tuple[Any, ...]:
        """Of equal results the earlier counts. The rest only makes the order total."""
        return self._merit(result), -result.at, result.columns, result.event_id

    def _precedence(self, result: Result) -> tuple[Any, ...]:
        merit = self._merit(result)
        return (1, result.at, merit) if any(merit) else (0, -result.at)


class Best(Rule):
    """Keeps the best result, and the first of equal ones."""

    def describe(self) -> str:
        return _("Each player’s best result counts")

    def advice_if_unchanged(self) -> str:
        return "This board keeps the best result: to lower it, void the event that set it."

    def _precedence(self, result: Result) -> tuple[Any, ...]:
        return self._merit(result), -result.at


class Latest(Rule):
    """Keeps the result with the highest version or, with no versions, the last time."""

    # A rating carries on; other scores start afresh.
    default_period = "none"

    def describe(self) -> str:
        return _("Each player’s latest result counts")

    def recent_history(self, now: Tally, recent: Sequence[Result]) -> list[Tally]:
        return self.history(recent)

    def as_correction(self, held: Tally, correction: Result) -> Result:
        """Gives it the version and the time that it needs to win."""
        versions = [each.version for each in (held.decider, correction) if each.version is not None]
        at = max(correction.at, held.decider.at + 1)
        return replace(correction, version=max(versions, default=None), at=at)

    def _precedence(self, result: Result) -> tuple[Any, ...]:
        if result.version is None:
            return -1, 0, result.at, self._merit(result)
        # A repeat of a version changes nothing, unless it is there to correct that version.
        if result.is_correction:
            return result.version, 1, result.at, self._merit(result)
        return result.version, 0, -result.at, self._merit(result)


RULES: dict[str, type[Rule]] = {"add": Add, "best": Best, "latest": Latest}
