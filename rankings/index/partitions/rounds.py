"""Runs the plans of many windows side by side, so that they share each round of queries."""

from collections.abc import Generator, Mapping, Sequence

from rankings.index.partitions.layout import Layout
from rankings.index.partitions.plans import plan_for
from rankings.index.partitions.queries import Query
from rankings.index.windows import Contiguous, Slice, Window, assemble, contiguous_parts
from seasons.models import Board

# The queries for some partitions, by their numbers.
Round = Mapping[int, Sequence[Query]]
# Yields a round, and is sent the slices of each of its partitions in turn.
SeasonRead = Generator[Round, list[list[Slice]], list[Slice]]

_NOT_ASKED = Slice(0)


def read_in_rounds(board: Board, layout: Layout, windows: Sequence[Window]) -> SeasonRead:
    """Returns a slice for each window."""
    if layout.size == 1:
        (slices,) = yield {0: windows}
        return slices

    plans = {each: plan_for(board, layout, each) for each in contiguous_parts(windows)}
    rounds = {window: next(plan) for window, plan in plans.items()}
    found: dict[Contiguous, Slice] = {}
    while rounds:
        columns = zip(*rounds.values(), strict=True)
        queries = [list(dict.fromkeys(filter(None, column))) for column in columns]
        replies = iter((yield {number: each for number, each in enumerate(queries) if each}))
        answers = [dict(zip(each, next(replies), strict=True)) if each else {} for each in queries]
        for window, round_ in list(rounds.items()):
            slices = [a[p] if p else _NOT_ASKED for a, p in zip(answers, round_, strict=True)]
            try:
                rounds[window] = plans[window].send(slices)
            except StopIteration as end:
                found[window] = end.value
                del rounds[window]
    return assemble(windows, found)
