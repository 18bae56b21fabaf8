"""The rank store's side of a check, and rebuilding it."""

from functools import partial
from hashlib import blake2s
from typing import NamedTuple

from msgspec import msgpack

from rankings.consistency.findings import Findings
from rankings.core import catalog
from rankings.core.progress import Progress
from rankings.core.refusals import CannotAnswer
from rankings.index.store import Comparison, Stretch
from rankings.index.stores import rank_store
from rankings.parts import plans
from rankings.parts.taking import Work
from seasons.models import Season


def comparison(store: str, findings: Findings) -> Comparison:
    """A worker that is set up with another store than the check's would find nothing wrong."""
    if rank_store().name != store:
        raise CannotAnswer(f"this process does not use {store}")
    return rank_store().comparison(findings.note_in_store)


class _Suspects(NamedTuple):
    stretches: list[Stretch]
    findings: Findings


class _Search(NamedTuple):
    number: int
    store: str
    stretch: Stretch


def look_for_extra_members(findings: Findings, progress: Progress) -> None:
    """Once the store has been given every standing, adds whatever else it holds to the findings."""
    stretches, found = plans.once("sizes", _Suspects, partial(_suspect_stretches, findings))
    findings.add(found)

    def following(previous: _Search | None) -> _Search | None:
        n = previous.number + 1 if previous else 0
        return _Search(n, rank_store().name, stretches[n]) if n < len(stretches) else None

    # After an erasure the stretches may be cut anew, and parts of the old ones must not count.
    digest = blake2s(msgpack.encode(stretches), digest_size=8).hexdigest()
    with plans.private(f"extra members {digest}") as name:
        members = sum(stretch.size for stretch in stretches)
        for each in plans.run(name, _search, following, members, progress):
            findings.add(each)


def _suspect_stretches(so_far: Findings) -> _Suspects:
    found, stretches = Findings(), []
    store = comparison(rank_store().name, found)
    for season in catalog.live_seasons():
        if season.pk not in so_far.wrong_in_store:
            stretches += store.suspect_stretches(season, so_far.ranked.get(season.pk, {}))
    return _Suspects(stretches, found)


@Work
def _search(search: _Search, progress: Progress) -> Findings:
    found = Findings()
    for season in catalog.seasons_by_id([search.stretch.season_id]):
        if not season.archived:
            comparison(search.store, found).look_for_extra_members(season, search.stretch)
    progress(search.stretch.size, 0)
    found.drop_erased_examples()
    return found


def rebuild(season: Season, progress: Progress) -> int:
    """Rebuilds a season, unless this job has before it was cut short. Returns its size."""
    return plans.once(f"season {season.pk}", int, partial(rank_store().rebuild, season, progress))
