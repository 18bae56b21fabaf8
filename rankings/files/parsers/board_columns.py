"""A board's own columns, such as goal difference, in a file. The field of each is its name."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.files.faults import ONE_GROUP, Ambiguity, ImportReport, column_option, either
from rankings.files.parsers.headings import plain
from seasons.columns import Column
from seasons.models import Board

_MOST_OFFERED = 5


def boards_among(slugs: Iterable[str]) -> Iterator[Board]:
    """Those that exist."""
    for slug in dict.fromkeys(slugs):
        with suppress(Refusal):
            yield catalog.current(slug).board


def columns_of_boards(slugs: Iterable[str]) -> dict[str, Column]:
    """By name. A board that does not exist has none."""
    return {each.name: each for board in boards_among(slugs) for each in board.columns}


def headings_for(column: Column, every: Iterable[Column], headings: Iterable[str]) -> list[str]:
    """Those that spell its name, or else its label, or else come near and are no other's."""
    spelt = {heading: heading.casefold().removeprefix("columns.") for heading in headings}
    exact = {text.casefold() for each in every for text in (each.name, each.heading)}
    near = {plain(column.name), plain(column.heading)} - {""}
    return (
        [heading for heading, text in spelt.items() if text == column.name.casefold()]
        or [heading for heading, text in spelt.items() if text == column.heading.casefold()]
        or [heading for heading, text in spelt.items() if text not in exact and plain(text) in near]
    )


def which_group(board: Board, unused: list[str]) -> Ambiguity:
    """The question for a file that does not say which group its rows are in."""
    columns = [column_option("group", each) for each in unused[:_MOST_OFFERED] or ["HEADING"]]
    reason = (
        f"is needed on board {board.slug!r}, and no column is known to hold it. Name the one, as"
        f" with {either(columns)}, or give all the rows one group with {ONE_GROUP}"
    )
    return Ambiguity(reason, [*columns, ONE_GROUP], "group")


def check_none_is_lacking(
    board: Board,
    taken: Collection[str],
    chosen: Collection[str],
    unused: list[str],
    report: ImportReport,
) -> None:
    """A column that ranks is 0 in every row only if the user says so, and the rule allows it."""
    questions, options, is_needed = [], [], board.scoring.needs_columns
    for column in (each for each in board.columns if each.name not in taken):
        name = column.name
        if not column.ranks or (name in chosen and not is_needed):
            report.note(f"No column holds {name}, so it is 0 in every row.")
            continue
        offered = [column_option(name, each) for each in unused[:_MOST_OFFERED] or ["HEADING"]]
        question = (
            f"no column is known to hold {name}, which breaks ties on board {board.slug!r}."
            f" Name the one, as with {either(offered)}"
        )
        if not is_needed:
            offered.append(column_option(name, ""))
            question += f". To count it as 0, use {offered[-1]}"
        questions.append(question)
        options += offered
    if questions:
        raise Ambiguity(".\nAlso, ".join(questions), options, "columns")
