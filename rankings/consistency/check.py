"""Compares the ledger with the standings, and those with the rank store and the final tables.

Writes go on meanwhile.
"""

from typing import NamedTuple

from rankings.consistency import stores
from rankings.consistency.findings import Findings
from rankings.consistency.players import check_players
from rankings.consistency.teams import check_teams
from rankings.core import catalog
from rankings.core.progress import Progress, no_progress
from rankings.history import archive, final_tables, ranking
from rankings.parts import plans


class Check:
    """One pass over everything. With `repair`, what differs is remade from the ledger."""

    def __init__(self, *, repair: bool = False, progress: Progress = no_progress) -> None:
        self._repair = repair
        self._progress = progress

    def run(self) -> Findings:
        """Raises CannotAnswer if the rank store cannot be reached."""
        findings = check_players(self._progress, repair=self._repair)
        findings.add(plans.once("teams", Findings, lambda: check_teams(repair=self._repair)))
        stores.look_for_extra_members(findings, self._progress)
        findings.add(plans.once("archives", Findings, self._check_final_tables))
        if self._repair:
            for season in archive.unranked().filter(revision__gt=0):
                archive.rank_season(season, None, self._progress)
            for season in catalog.seasons_by_id(findings.wrong_in_store):
                stores.rebuild(season, self._progress)
        findings.drop_erased_examples()
        return findings

    def _check_final_tables(self) -> Findings:
        findings = Findings()
        for table in ranking.differing_from_standings(self._progress):
            findings.note(table.season, "the final table differs from the standings", "")
            if self._repair:
                final_tables.discard(table)
        return findings


class Report(NamedTuple):
    """What a check found, in words for a job's outcome or a terminal."""

    differences: int
    # The differences that stay, which is all of them unless there was a repair.
    left: int
    examples: list[str]
    summary: str


def check_ranks(progress: Progress, *, repair: bool) -> Report:
    """Checks everything. After a repair it checks again, so that it reports no false success."""
    check = plans.once("check", Findings, Check(repair=repair, progress=progress).run)
    found = left = check.differences
    summary = f"Differences found: {found:,}."
    if not found:
        summary = f"Checked {check.standings_checked:,} standings: no differences."
    elif repair:
        left = plans.once("check again", Findings, Check(progress=progress).run).differences
        summary += f" Left after the repair: {left:,}." if left else " All are repaired."
    check.drop_erased_examples()
    return Report(found, left, list(map(str, check.examples)), summary)
