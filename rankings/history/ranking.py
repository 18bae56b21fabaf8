"""Makes and checks final tables in parts, each of which is a section."""

from collections.abc import Iterator, Sequence
from functools import partial

from rankings.core import snapshots
from rankings.core.progress import Progress
from rankings.core.snapshots import Reader
from rankings.history import final_tables, sections
from rankings.history.cursors import Counts
from rankings.history.models import FinalTable
from rankings.history.sections import Section
from rankings.parts import plans
from rankings.parts.taking import Work


def fill_and_check(table: FinalTable, progress: Progress, read: Reader) -> bool:
    """Stores a table's ranks, and says whether all are there and match the standings.

    No other process can share a snapshot, so from one the table is made in one piece.
    """
    rows = table.season.standings.exclude(sort_key=None).count()
    if read is snapshots.now and plans.is_split(rows):
        following = partial(_while_current, table)
        name, totals = final_tables.plan_name(table), None
        for totals in plans.run(name, _make_section, following, rows, progress):
            if totals is None:
                break
    else:
        totals = _make(table, Section(table.pk), lambda n, _: progress(n, max(n, rows)), read)
    # An edit may have ended the plan before its last section.
    if totals is None or not read(partial(final_tables.is_current, table)):
        return False
    return bool(FinalTable.objects.filter(pk=table.pk).update(totals=totals))


def _while_current(table: FinalTable, previous: Section | None) -> Section | None:
    return sections.section_after(table, previous) if final_tables.is_current(table) else None


def _make(table: FinalTable, section: Section, progress: Progress, read: Reader) -> Counts | None:
    is_filled = sections.fill(table, section, progress, read)
    return sections.checked_totals(table, section, read) if is_filled else None


def _table_of(section: Section) -> FinalTable | None:
    tables = FinalTable.objects.filter(pk=section.table_id, season__deleted=False)
    return tables.select_related("season__board").first()


@Work
def _make_section(section: Section, progress: Progress) -> Counts | None:
    table = _table_of(section)
    return _make(table, section, progress, snapshots.now) if table else None


def differing_from_standings(progress: Progress) -> Iterator[FinalTable]:
    """The published tables that are wrong. One that is behind is waiting to be ranked again."""
    tables = sorted(final_tables.published_and_current(), key=lambda table: table.pk)
    rows = sum(table.totals.get("", 0) for table in tables)
    with plans.private("final tables") as name:
        wrong = set(plans.run(name, _check_section, partial(_across, tables), rows, progress))
    return (table for table in tables if table.pk in wrong and final_tables.is_current(table))


def _across(tables: Sequence[FinalTable], previous: Section | None) -> Section | None:
    """The sections of one table after another."""
    for table in tables:
        if previous is None or table.pk > previous.table_id:
            is_split = plans.is_split(table.totals.get("", 0))
            return sections.section_after(table, None) if is_split else Section(table.pk)
        if table.pk == previous.table_id and previous.end:
            return sections.section_after(table, previous)
    return None


@Work
def _check_section(section: Section, progress: Progress) -> int | None:
    """Gives the table's id if it is wrong."""
    table = _table_of(section)
    if table is None:
        return None
    totals = sections.checked_totals(table, section)
    progress(totals.get("", 0) - section.start.position if totals else 0, 0)
    is_right = totals == (section.end.totals if section.end else table.totals)
    return None if is_right else table.pk
