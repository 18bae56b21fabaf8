"""Adding and naming a board's groups."""

from collections.abc import Iterable, Iterator
from typing import Any

from players.profiles import clean_group, clean_name
from rankings.audit import audit_trail
from rankings.core import catalog, sql
from rankings.core.refusals import Refusal
from rankings.models import Group
from seasons.models import Board


def require_groups(board: Board) -> None:
    if not board.has_groups:
        advice = f"; its teams are the groups of {board.teams_of!r}" if board.teams_of else ""
        raise Refusal("invalid", f"{board.slug!r} has no groups{advice}", "board")


def insert_groups(
    groups: Iterable[tuple[int, str]], name: str = "", **how: Any
) -> Iterator[sql.Statement]:
    """From board ids and groups, in the order of their locks. `how` is for `sql.insert`."""
    rows = [(board_id, group.encode(), name) for board_id, group in sorted(groups)]
    return sql.insert("rankings_group", ("board_id", "group_id", "name"), rows, **how)


def name_group(slug: str, group: str, name: str, actor: str, reason: str = "") -> Group:
    """Sets the name that pages and team boards show. An empty one goes back to the group's id.

    The group need not have a score yet, since a clan is named when it is founded.
    """
    board = catalog.current(slug).board
    require_groups(board)
    try:
        group, name = clean_group(group), clean_name(name.strip(), "name")
    except ValueError as error:
        raise Refusal("invalid", str(error)) from None
    if board.league and not board.league.has_group(group):
        example = board.league.group_for(board.league.tiers[0], 0)
        raise Refusal("invalid", f"must be a tier and a number, such as {example}", "group")
    with sql.atomic():
        before = Group.objects.filter(board=board, group=group).values_list("name", flat=True)
        if before.first() != name:
            sql.run(*insert_groups([(board.pk, group)], name, replacing_by=2))
            audit_trail.record(actor, "name group", f"{slug} {group}: {name or 'no name'}", reason)
    return Group(board=board, group=group, name=name)
