"""Changes to players other than new scores: a new profile, or standings recomputed."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from django.db import Error

from players.models import HiddenPlayer, erasure_key
from players.profiles import Profile, clean_user_name
from rankings.core import catalog, sql, teams
from rankings.core.refusals import Refusal
from rankings.index import journal
from rankings.index.journal import Change, ChangeType
from rankings.index.stores import publish
from rankings.models import pruned_tallies
from rankings.models.tallies import STANDING_COLUMNS, overflowing_field, tally_from
from rankings.scoring import tables
from rankings.scoring.players import add_players, boards_played, lock_players
from rankings.scoring.scores import BoardFilter
from rankings.scoring.state import LockedPlayer, LockedStanding, Outdated, StandingKey
from rankings.scoring.teams import teams_to_lock
from rankings.scoring.tokens import require_renamable
from rankings.tokens.signing import Token
from seasons import clock, rules
from seasons.models import Season

T = TypeVar("T")
# By season id, user id and group.
Tallies = dict[tuple[Any, ...], rules.Tally]

_ATTEMPTS = 8


def change_players(user_ids: Collection[str], change: Callable[[dict[str, LockedPlayer]], T]) -> T:
    """Runs `change` in a transaction that holds these players, and then tells the rank store.

    `change` saves its own work, with `refold` or `tables.change_profiles`. It runs again if it
    loses a race, so it must do nothing outside the database.
    """
    # Creates the key before the transaction, so that a rollback cannot lose it.
    erasure_key()
    attempts_left = _ATTEMPTS
    while True:
        attempts_left -= 1
        try:
            with sql.atomic():
                players = lock_players(user_ids)
                result = change(players)
                changes = [each for player in players.values() for each in _changes(player)]
                entry = journal.append(changes) if changes else None
            break
        except (Outdated, Error) as error:
            if not attempts_left or (isinstance(error, Error) and not sql.lost_a_race(error)):
                raise
    if entry:
        publish(entry)
    return result


def _changes(player: LockedPlayer) -> list[Change]:
    renamed = [Change("profile", user_id=player.user_id)] if player.has_new_profile else []
    return [*player.changes, *renamed]


def set_profile(
    user_id: str, boards: BoardFilter | None = None, token: Token | None = None, /, **fields: str
) -> Profile:
    """Sets these fields, and creates the player if need be. A blank name goes back to the id.

    With `boards`, a limited key's, it is refused for a player who is on any other board, and for
    one who exists but is on none of these.
    """
    if "user_name" in fields:
        fields["user_name"] = clean_user_name(fields["user_name"]) or user_id

    def change(players: dict[str, LockedPlayer]) -> Profile:
        player = players[user_id]
        if token:
            require_renamable(token, player)
        player.profile = player.profile._replace(**fields)
        if boards:
            _require_own_player(player, boards)
        if player.stored_profile is None:
            sql.run(*add_players([player]))
        elif player.profile != player.stored_profile:
            sql.run(*tables.change_profiles([player]))
        return player.profile

    return change_players([user_id], change)


def _require_own_player(player: LockedPlayer, boards: BoardFilter) -> None:
    """Refuses in the same words whatever the cause, so as not to tell of a private board."""
    if played := boards_played([player.user_id])[player.user_id]:
        is_own = all(map(boards, played))
    else:
        is_hidden = HiddenPlayer.objects.filter(pk=player.user_id).exists
        is_own = not player.has_new_profile and not is_hidden()
    if not is_own:
        reason = "This player is not on this key's boards alone, so it needs the scope profile."
        raise Refusal("forbidden", reason)


def fold(event_rows: sql.Rows, seasons: dict[int, Season], pruned_rows: sql.Rows = ()) -> Tallies:
    """From rows of a season id, a user id, a group and then RESULT_COLUMNS.

    They start from the rows of SELECT_PRUNED, which must be of the same moment.
    """
    tallies = pruned_tallies.tallies_from([row for row in pruned_rows if row[0] in seasons])
    for row in event_rows:
        key, result = tuple(row[:-6]), tables.result_from(row[-6:])
        tallies[key] = seasons[row[0]].board.scoring.fold(tallies.get(key), result)
    return tallies


def refold(
    players: dict[str, LockedPlayer], wanted: Collection[tuple[int, str]], why: ChangeType
) -> list[Season]:
    """Within `change_players`, recomputes these standings (season id, user id) from the ledger.

    That is in each of the player's groups, and moves their teams. Returns the seasons touched.
    """
    seasons = lock_seasons({season_id for season_id, _ in wanted}) if wanted else {}
    # The other seasons are a deleted board's.
    keys = [(user_id.encode(), season_id) for season_id, user_id in wanted if season_id in seasons]
    if not keys:
        return []
    events = sql.select_by_key(
        f"SELECT season_id, user_id, group_id, {tables.RESULT_COLUMNS} FROM rankings_event",
        ("user_id", "season_id"),
        keys,
        sql.Statement("void_id IS NULL"),
    )
    event_rows, standing_rows = sql.run(
        events,
        sql.select_by_key(
            f"SELECT {','.join(STANDING_COLUMNS)}, sort_key FROM rankings_standing",
            ("user_id", "season_id"),
            keys,
        ),
    )
    tallies = fold(event_rows, seasons, pruned_tallies.select_pruned(keys, seasons))
    stored = {row[:3]: row for row in standing_rows}
    members: list[tuple[LockedStanding, rules.Tally | None]] = []
    for key in sorted({*stored, *tallies}):
        season_id, user_id, group = key
        standing = LockedStanding(seasons[season_id], players[user_id.decode()], tallies.get(key))
        standing.group, before = group.decode(), None
        _require_fit(standing)
        if row := stored.get(key):
            standing.country, standing.revision = row[3:5]
            held = tally_from(row[5:-1])
            before = held if row[-1] else None
            is_untouched = (held, row[-1]) == (standing.tally, standing.sort_key())
            if is_untouched and standing.season.board.grouped and why in ("void", "restore"):
                continue
        members.append((standing, before))
    changed = [(standing, standing.player) for standing, _ in members] + _move_teams(members)
    now = clock.now()
    for standing, player in changed:
        standing.revise(now)
        player.changes += (standing.change(why),)
    if changed:
        sql.run(*tables.save_standings([standing for standing, _ in changed]))
    return list(seasons.values())


def _require_fit(standing: LockedStanding) -> None:
    if standing.tally and overflowing_field(standing.season.board, standing.tally):
        owner = teams.shown_id(standing.player.user_id)
        raise Refusal("out_of_range", f"The sum for {owner!r} would pass 64 bits.")


def _move_teams(
    members: list[tuple[LockedStanding, rules.Tally | None]],
) -> list[tuple[LockedStanding, LockedPlayer]]:
    """From each member and the tally with which they were ranked.

    Returns the teams that change, each with the first player who moved it.
    """
    grouped = [standing for standing, _ in members if standing.season.board.grouped]
    sources = {catalog.remembered(each.season.board.slug) for each in grouped}
    locked = teams_to_lock(sources, ((each.season, each.group) for each in grouped))
    if statements := list(locked.statements()):
        locked.read(sql.run(*statements))
    held: dict[StandingKey, tuple[LockedStanding, rules.Tally | None, LockedPlayer]] = {}
    for member, before in members:
        for team in locked.of(member):
            held.setdefault(team.key, (team, team.tally, member.player))
            team.tally = teams.moved(team.tally, before, member.if_ranked(member.tally))
    locked.settle_times(grouped)
    changed = [(team, player) for team, tally, player in held.values() if team.tally != tally]
    for team, _ in changed:
        _require_fit(team)
    return changed


def lock_seasons(season_ids: set[int]) -> dict[int, Season]:
    """Keeps these seasons from being frozen, or their boards changed, until the commit."""
    slugs = set(Season.objects.filter(pk__in=season_ids).values_list("board__slug", flat=True))
    rows = sql.fetch(*catalog.locked_revisions_of(slugs))
    # A board that has been deleted since the first query has no row by now.
    schedules = [catalog.remembered(slug.decode()) for slug, _, _ in rows]
    if not catalog.still_hold([schedule.board for schedule in schedules], rows):
        raise Outdated
    return {pk: each.by_id[pk] for each in schedules for pk in season_ids & each.by_id.keys()}
