"""The second half of a write's transaction: one round trip that saves and commits."""

from typing import NamedTuple

from rankings import sql
from rankings.index import outbox
from rankings.scoring import tables
from rankings.scoring.accounts import add_players
from rankings.scoring.book import Book, NewEvent
from rankings.scoring.corrections import audit_entries
from rankings.scoring.scores import encode_json

_EVENT_COLUMNS = (
    *("board_id", "season_id", "user_id", "event_id", "points", "at", "version"),
    *("metadata", "correction", "key_id", "import_id", "received_at"),
)
# A server's sweep would take a few delivered rows of this size for a backlog, and stop Redis
# answering, so they are not left to pile up.
_MANY_STANDINGS = 50


class Committed(NamedTuple):
    outbox_row_id: int | None
    # Players whose profile changed, and so their cards on other boards too.
    renamed: list[str]


def commit(book: Book) -> Committed:
    accounts = {
        event.claim.user_id: book.accounts[event.claim.user_id] for event in book.new_events
    }
    new = [account for account in accounts.values() if account.stored_profile is None]
    renamed = [
        each for each in accounts.values() if each.stored_profile not in (None, each.profile)
    ]
    for standing in book.changed.values():
        standing.revise(book.now)
    noted = outbox.note({user_id for _, _, user_id in book.changed} | {a.user_id for a in renamed})
    results = sql.run(
        *noted,
        *add_players(new),
        *sql.insert(
            "rankings_event", _EVENT_COLUMNS, [_row(each, book.now) for each in book.new_events]
        ),
        *tables.save_standings(book.changed.values()),
        *tables.change_profiles(renamed),
        *audit_entries(book.new_events, book.now),
        *(outbox.clearing(1) if len(book.changed) >= _MANY_STANDINGS else outbox.clearing()),
        sql.COMMIT,
    )
    return Committed(results[0][0][0] if noted else None, [each.user_id for each in renamed])


def _row(event: NewEvent, received_at: int) -> tuple[sql.Value, ...]:
    score, tally, submission = event.claim.score, event.tally, event.submission
    return (
        event.season.board_id,
        event.season.id,
        event.claim.user_id.encode(),
        event.claim.event_id.encode(),
        tally.points,
        tally.at,
        tally.version,
        None if score.metadata is None else encode_json(score.metadata),
        score.correction or "",
        submission.key_id,
        submission.import_id,
        received_at,
    )
