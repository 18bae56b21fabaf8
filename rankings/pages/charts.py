"""The geometry of charts, in percent of the plot, for templates to draw as SVG."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.utils.formats import date_format

from seasons import clock

_TWO_DAYS = 2 * 24 * 3600 * clock.SECOND
_GRID_LINES = 4

# A moment, and the value from then on.
Point = tuple[int, int]


class Tick(NamedTuple):
    at: str
    label: str


class LineChart(NamedTuple):
    path: str
    end_y: str
    y_ticks: list[Tick]
    x_labels: list[str]
    first: str
    last: str


def percent(part: int, whole: int) -> str:
    """A coordinate. It is text, so that no template gives it a language's decimal comma."""
    return f"{100 * part / whole:.2f}"


def round_step(span: int, most_steps: int) -> int:
    """The least of 1, 2, 5, 10, 20 and so on that covers the span in so many steps."""
    steps: Iterator[int] = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return next(step for step in steps if step * most_steps >= span)


def line_chart(
    points: Sequence[Point],
    label: Callable[[int], str],
    timezone: str,
    *,
    low_is_good: bool,
    stepped: bool,
    floor: int | None = None,
) -> LineChart | None:
    """A line through the points, on which better is always up. None if they span no time."""
    if not points or points[0][0] >= points[-1][0]:
        return None
    start, end = points[0][0], points[-1][0]
    values = [value for _, value in points]
    step = round_step(max(values) - min(values), _GRID_LINES)
    low, high = min(values) // step * step, -(-max(values) // step) * step
    if low == high:
        low, high = low - step, high + step
    grid = [each if floor is None else max(each, floor) for each in range(low, high + 1, step)]

    def y(value: int) -> str:
        return percent(value - grid[0] if low_is_good else high - value, high - grid[0])

    move = "H{}V{}" if stepped else "L{} {}"
    path = "".join(move.format(percent(at - start, end - start), y(value)) for at, value in points)
    return LineChart(
        f"M0 {y(values[0])}{path}",
        y(values[-1]),
        [Tick(y(value), label(value)) for value in dict.fromkeys(grid)],
        _time_labels(start, end, timezone),
        label(values[0]),
        label(values[-1]),
    )


def _time_labels(start: int, end: int, timezone: str) -> list[str]:
    moments = [clock.to_datetime(each).astimezone(ZoneInfo(timezone)) for each in (start, end)]
    pattern = "j M, H:i" if end - start < _TWO_DAYS else "j M Y"
    return [date_format(moment, pattern) for moment in moments]
