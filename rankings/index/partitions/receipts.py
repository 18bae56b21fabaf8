"""The ranks that a writer is told, from a store that has to read them after the write."""

from collections.abc import Callable, Sequence

from rankings.core.chunks import chunks
from rankings.core.refusals import CannotAnswer
from rankings.index.store import Ranks, SeasonWindows, Updates, takes_ranks
from rankings.index.windows import Around, Slice, standing_id

Read = Callable[[Sequence[SeasonWindows]], Sequence[list[Slice] | CannotAnswer]]

_WINDOWS_IN_A_READ = 500


def ranks_as_written(read: Read, updates: Updates) -> Ranks:
    """Leaves out those that the store cannot answer for."""
    wanted = [
        (season, [Around(u.user_id, group=u.group, written=u.member) for u in part])
        for season, each in updates.items()
        if takes_ranks(season)
        for part in chunks(each, _WINDOWS_IN_A_READ)
    ]
    ranks: Ranks = {}
    for (season, windows), slices in zip(wanted, read(wanted), strict=True):
        if isinstance(slices, list):
            found = (
                (standing_id(w.user_id, w.group), slice_.rank)
                for w, slice_ in zip(windows, slices, strict=True)
            )
            ranks.setdefault(season, {}).update(found)
    return ranks
