"""The names, countries and avatars that an import changes. They show on every board, so each
change is kept, and is put back when the import is undone or replaced.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from players.profiles import Profile
from rankings.core import sql
from rankings.files import lookups
from rankings.files.faults import Sentences
from rankings.files.models import Import, ReplacedProfile
from rankings.files.scratch import Row
from rankings.scoring import tables
from rankings.scoring.changes import change_players
from rankings.scoring.scores import encode_json
from rankings.scoring.state import LockedPlayer


def find(rows: list[Row], listing: Sentences) -> dict[str, Profile]:
    """For each known player whose profile the rows change, the fields that they give."""
    stored = dict(lookups.profiles({row.user_id for row in rows if row.has_profile}))
    given = dict.fromkeys(stored, Profile(""))
    for row in rows if stored else ():
        if row.has_profile and row.user_id in stored:
            given[row.user_id] = row.score().applied_to(given[row.user_id])
    for user_id, before in sorted(stored.items()):
        if (after := _updated(before, given[user_id])) == before:
            del given[user_id]
        else:
            fields = zip(("name", "country", "avatar"), before, after, strict=True)
            changes = [f"{what} {old!r} to {new!r}" for what, old, new in fields if old != new]
            listing.add(f"Changes player {user_id!r} on every board: {', '.join(changes)}.")
    return given


def _updated(profile: Sequence[str], given: Sequence[str]) -> Profile:
    """A field that is not given stays as it is."""
    return Profile(*(new or old for old, new in zip(profile, given, strict=True)))


def set_profiles(record: Import, given: Mapping[str, Profile]) -> None:
    """Changes the profiles of known players, in the transaction that keeps what they were."""

    def change(players: dict[str, LockedPlayer]) -> None:
        for user_id, player in players.items():
            player.profile = _updated(player.profile, given[user_id])
        _save(players, record)

    if given:
        change_players(given.keys(), change)


def put_back(record: Import, on_behalf_of: Import | None = None) -> None:
    """Reverts the import's changes, but for fields that have been changed again since."""
    for page in lookups.in_pages(record.profile_changes.all(), "player_id"):
        change_players([user_id for (user_id,) in page], partial(_put_back, record, on_behalf_of))


def put_back_replaced(record: Import) -> None:
    """Reverts the changes of each earlier version of the import's sheet, as changes of its own."""
    versions = list(record.replaced.all())
    for version in versions:
        versions += version.replaced.all()
    for version in sorted(versions, key=lambda each: -each.pk):
        put_back(version, on_behalf_of=record)


def _put_back(
    record: Import, on_behalf_of: Import | None, players: dict[str, LockedPlayer]
) -> None:
    changes = {each.player_id: each for each in record.profile_changes.filter(player__in=players)}
    for user_id, change in changes.items():
        players[user_id].profile = _reverted(players[user_id].profile, change)
    _save(players, on_behalf_of)
    if on_behalf_of is None:
        # Undoing a later import must not bring this one's names back.
        for later in ReplacedProfile.objects.filter(player__in=changes, record__gt=record.pk):
            later.before = _reverted(later.before, changes[later.player_id])
            later.save()
        record.profile_changes.filter(player__in=changes).delete()


def _reverted(profile: Iterable[str], change: ReplacedProfile) -> Profile:
    fields = zip(profile, change.before, change.after, strict=True)
    return Profile(*(before if now == after else now for now, before, after in fields))


def _save(players: dict[str, LockedPlayer], record: Import | None) -> None:
    changed = [each for each in players.values() if each.has_new_profile]
    if not changed:
        return
    statements = list(tables.change_profiles(changed))
    if record:
        record.require_writing()
        earlier = record.profile_changes.filter(player__in=players)
        befores = dict(earlier.values_list("player", "before"))
        rows = [
            (
                *(record.pk, each.user_id.encode()),
                encode_json(befores.get(each.user_id, each.stored_profile)).decode(),
                encode_json(each.profile).decode(),
            )
            for each in changed
        ]
        columns = "record_id", "user_id", "`before`", "`after`"
        statements += sql.insert("files_replacedprofile", columns, rows, replacing_by=2)
    sql.run(*statements)
