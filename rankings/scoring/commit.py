"""The second half of a write's transaction: one round trip that saves and commits."""

from rankings.boards.group_actions import insert_groups
from rankings.core import sql
from rankings.index import journal
from rankings.index.journal import Change
from rankings.models.ledger import pack_columns
from rankings.scoring import tables
from rankings.scoring.batch import NewEvent, WriteBatch
from rankings.scoring.corrections import audit_entries
from rankings.scoring.players import add_players
from rankings.scoring.scores import encode_json

_EVENT_COLUMNS = (
    *("board_id", "season_id", "user_id", "event_id", "points", "columns", "at", "version"),
    *("metadata", "correction", "key_id", "import_id", "received_at", "group_id"),
)


def commit(batch: WriteBatch) -> None:
    """Saves the batch. Duplicates get a journal entry too: the store orders writes by its id."""
    players = {
        event.pending.user_id: batch.players[event.pending.user_id] for event in batch.new_events
    }
    new = [player for player in players.values() if player.stored_profile is None]
    renamed = [player for player in players.values() if player.has_new_profile]
    new_groups = _add_groups(batch)
    if teams := batch.changed_teams():
        batch.teams.settle_times(batch.changed.values())
    for standing in batch.changed.values():
        standing.revise(batch.now)
    profiles = [Change("profile", user_id=player.user_id) for player in renamed]
    batch.entry.changes = [
        *map(_change, batch.new_events),
        *(team.change("score") for team in teams),
        *profiles,
    ]
    results = sql.run(
        *add_players(new),
        *new_groups,
        *sql.insert(
            "rankings_event", _EVENT_COLUMNS, [_row(each, batch.now) for each in batch.new_events]
        ),
        *tables.save_standings(batch.changed.values()),
        *tables.change_profiles(renamed),
        *audit_entries(batch.new_events, batch.now),
        *([journal.insert(batch.entry, batch.now)] if batch.receipts else []),
        sql.COMMIT,
    )
    if batch.receipts:
        batch.entry.id = results[-2][0][0]


def _add_groups(batch: WriteBatch) -> list[sql.Statement]:
    """Adds the groups that have their first score. One that has teams is ours only if we add it."""
    firsts = {
        (board_id, group)
        for (board_id, _, _, group), standing in batch.changed.items()
        if group and not standing.revision
    }
    if not firsts:
        return []
    locks = firsts & batch.teams.missing_groups
    return [*insert_groups(locks), *insert_groups(firsts - locks, keeping_existing=True)]


def _change(event: NewEvent) -> Change:
    given_id = event.pending.event_id if event.pending.score.event_id else ""
    return event.standing.change("score", event.result.points, given_id)


def _row(event: NewEvent, received_at: int) -> tuple[sql.Value, ...]:
    score, result, submission = event.pending.score, event.result, event.submission
    return (
        event.season.board_id,
        event.season.id,
        event.pending.user_id.encode(),
        event.pending.event_id.encode(),
        result.points,
        pack_columns(result.columns),
        result.at,
        result.version,
        None if score.metadata is None else encode_json(score.metadata),
        score.correction or "",
        submission.key_id,
        submission.import_id,
        received_at,
        event.standing.group.encode(),
    )
