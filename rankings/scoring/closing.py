"""The second half of a write's transaction: one round trip that saves and commits."""

from rankings import sql
from rankings.index import journal
from rankings.index.journal import Change, Entry
from rankings.scoring import tables
from rankings.scoring.accounts import add_players
from rankings.scoring.book import Book, NewEvent
from rankings.scoring.corrections import audit_entries
from rankings.scoring.scores import encode_json

_EVENT_COLUMNS = (
    *("board_id", "season_id", "user_id", "event_id", "points", "at", "version"),
    *("metadata", "correction", "key_id", "import_id", "received_at"),
)


def commit(book: Book) -> Entry | None:
    """Saves the book. Even duplicates get an entry, whose id orders their way to the store."""
    accounts = {
        event.claim.user_id: book.accounts[event.claim.user_id] for event in book.new_events
    }
    new = [account for account in accounts.values() if account.stored_profile is None]
    renamed = [account for account in accounts.values() if account.has_new_profile]
    for standing in book.changed.values():
        standing.revise(book.now)
    entry = Entry(
        [*map(_change, book.new_events), *(Change("profile", user_id=a.user_id) for a in renamed)]
    )
    results = sql.run(
        *add_players(new),
        *sql.insert(
            "rankings_event", _EVENT_COLUMNS, [_row(each, book.now) for each in book.new_events]
        ),
        *tables.save_standings(book.changed.values()),
        *tables.change_profiles(renamed),
        *audit_entries(book.new_events, book.now),
        *([journal.insert(entry, book.now)] if book.receipts else []),
        sql.COMMIT,
    )
    if not book.receipts:
        return None
    entry.id = results[-2][0][0]
    return entry


def _change(event: NewEvent) -> Change:
    given_id = event.claim.event_id if event.claim.score.event_id else ""
    return event.standing.change("score", event.tally.points, given_id)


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
