"""Makes one run of a board out of runs of its partitions."""

from bisect import bisect_left
from collections.abc import Sequence

from rankings import cards
from rankings.index.interface import Run
from seasons.models import Board


def merge(board: Board, runs: Sequence[Run]) -> Run:
    """The longest run that is certain: no partition has an unread card within it."""
    total = sum(run.total for run in runs)
    runs = [run for run in runs if run.total]
    if not all(run.cards for run in runs):
        return Run(total)
    low = max((run.cards[0] for run in runs if run.position > 1), default=cards.BELOW_ALL)
    unfinished = (run for run in runs if run.position + len(run.cards) <= run.total)
    high = min((run.cards[-1] for run in unfinished), default=cards.ABOVE_ALL)
    certain = sorted([card for run in runs for card in run.cards if low <= card <= high])
    if not certain:
        return Run(total)
    prefix = cards.tie_prefix(board, cards.key_of(certain[0]))
    position = 1 + sum(run.position - 1 + bisect_left(run.cards, certain[0]) for run in runs)
    return Run(total, position, 1 + sum(_count_below(run, prefix) for run in runs), certain)


def _count_below(run: Run, prefix: bytes) -> int:
    """For a prefix that is not below the run's first card's, or a run that starts at the top."""
    within = bisect_left(run.cards, prefix)
    return run.position - 1 + within if within else run.rank - 1


def cut(board: Board, run: Run, start: int, stop: int) -> Run:
    """The part from one of its cards up to another, counted from 0."""
    part = run.cards[start:stop]
    if not part:
        return Run(run.total)
    rank = 1 + _count_below(run, cards.tie_prefix(board, cards.key_of(part[0])))
    return Run(run.total, run.position + start, rank, part)


def once_each(run: Run, keeping: bytes = b"") -> Run:
    """Drops the second card of a player who is between two score ranges at this instant."""
    owners = [cards.owner_of(card) for card in run.cards]
    if len(set(owners)) < len(owners):
        kept = dict(zip(reversed(owners), reversed(run.cards), strict=True))
        if keeping:
            kept[cards.owner_of(keeping)] = keeping
        run.cards = sorted(kept.values())
    return run
