"""Saves players and standings, and reads results from the ledger's rows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from players.words import search_keys
from rankings.core import sql
from rankings.models.ledger import unpack_columns
from rankings.models.tallies import STANDING_COLUMNS, tally_row
from rankings.scoring.state import LockedPlayer, LockedStanding
from seasons.rules import Result

RESULT_COLUMNS = (
    "points, at, version, correction <> '',"
    " CASE WHEN metadata IS NULL THEN x'' ELSE event_id END, columns"
)
_PLAYER_COLUMNS = (
    "user_id",
    "user_name",
    "search_key",
    "country",
    "avatar_url",
    "banned",
    "erased_at",
)


def result_from(row: Sequence[Any]) -> Result:
    """From RESULT_COLUMNS of the ledger."""
    points, at, version, is_correction, event_id, packed = row
    return Result(
        points, at, version, bool(is_correction), event_id.decode(), unpack_columns(packed)
    )


def save_standings(standings: Collection[LockedStanding]) -> Iterator[sql.Statement]:
    rows = []
    for each in standings:
        key = each.season.id, each.player.user_id.encode(), each.group.encode()
        rows.append((*key, each.country, each.revision, *tally_row(each.tally), each.sort_key()))
    yield from sql.insert(
        "rankings_standing", (*STANDING_COLUMNS, "sort_key"), rows, replacing_by=3
    )
    # Tells the archiver that a final table made from the earlier standings is out of date.
    if frozen := sorted({each.season.id for each in standings if each.season.frozen}):
        text = f"UPDATE seasons_season SET edits = edits + 1 WHERE id IN {sql.marks(len(frozen))}"
        yield sql.Statement(text, frozen)


def _save_players(players: Iterable[LockedPlayer], *, replacing_by: int) -> Iterator[sql.Statement]:
    """Also adds the later words of each name that is new."""
    player_rows: list[tuple[sql.Value, ...]] = []
    words: list[tuple[bytes, bytes]] = []
    for player in sorted(players, key=lambda player: player.user_id):
        name, country, avatar_url = player.profile
        user_id = player.user_id.encode()
        key, *later_keys = search_keys(name)
        erased_at = player.erased_at if player.was_erased else None
        player_rows.append((user_id, name, key, country, avatar_url, player.banned, erased_at))
        if later_keys and _has_new_name(player):
            words += [(user_id, each) for each in later_keys]
    yield from sql.insert("players_player", _PLAYER_COLUMNS, player_rows, replacing_by=replacing_by)
    yield from sql.insert("players_nameword", ("user_id", "search_key"), words)


def _has_new_name(player: LockedPlayer) -> bool:
    stored = player.stored_profile
    return stored is None or stored.user_name != player.profile.user_name


def add_players(players: Iterable[LockedPlayer]) -> Iterator[sql.Statement]:
    """Inserts players, and fails if another transaction has added one since we looked."""
    return _save_players(players, replacing_by=0)


def change_profiles(players: Collection[LockedPlayer]) -> Iterator[sql.Statement]:
    """Saves profiles, and revises the live standings, since a rank store holds profiles."""
    if not players:
        return
    former_names = [
        (each.user_id.encode(), each.stored_profile.user_name)
        for each in players
        if each.stored_profile and _has_new_name(each)
    ]
    if renamed := [user_id for user_id, _ in former_names]:
        text = f"DELETE FROM players_nameword WHERE user_id IN {sql.marks(len(renamed))}"
        yield sql.Statement(text, renamed)
        # An erasure looks for these too, in the reasons that moderators wrote.
        rows = [(user_id, name) for user_id, name in former_names if name.encode() != user_id]
        yield from sql.insert("privacy_formername", ("user_id", "name"), rows)
    yield from _save_players(players, replacing_by=1)
    season = "FROM seasons_season n WHERE n.id = rankings_standing.season_id"
    country = "SELECT p.country FROM players_player p WHERE p.user_id = rankings_standing.user_id"
    yield sql.Statement(
        "UPDATE rankings_standing SET revision = revision + 1,"
        f" country = CASE WHEN (SELECT n.frozen {season}) THEN country ELSE ({country}) END"
        f" WHERE user_id IN {sql.marks(len(players))} AND (SELECT n.revision {season}) = 0",
        [player.user_id.encode() for player in players],
    )
