"""The one way in for scores, from the API, the queue, files and the admin alike."""

import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import Error

from rankings.boards import board_actions
from rankings.core import sort_keys, sql
from rankings.core.refusals import CannotAnswer, Refusal
from rankings.history import archive
from rankings.history.final_ranks import FinalRanks
from rankings.index import journal
from rankings.index.store import Ranks, Updates
from rankings.index.stores import publish
from rankings.index.windows import Around, standing_id
from rankings.scoring import seats
from rankings.scoring.batch import WriteBatch
from rankings.scoring.commit import commit
from rankings.scoring.load import WriteAttempt, load_batch
from rankings.scoring.locks import Blocked, blocked_submissions
from rankings.scoring.pending import PendingScore, Placer
from rankings.scoring.scores import Receipt, Submission
from rankings.scoring.state import LockedStanding, Outdated
from seasons import clock
from seasons.leagues import tier_of
from seasons.models import Season

logger = logging.getLogger(__name__)

RETRY_SECONDS = 10
# Other writes hold a lock for milliseconds. One that is held this long may be held for seconds.
LOCK_TIMEOUT_SECONDS = 0.1

Outcome = list[Receipt] | Refusal
# Each submission's outcome, and the batch that holds what they change.
_Judged = tuple[list[Outcome], WriteBatch]


def submit_scores(
    submissions: Sequence[Submission], *, ranked: bool = True, wait: bool = True
) -> list[Outcome]:
    """Commits all that can be accepted in one transaction, and then tells the rank store.

    A refused submission changes nothing and does not affect the others. Without `wait`, one
    that needs a lock which another transaction keeps is refused as `Blocked`, so the rest go on.
    """
    outcomes, batch = _commit_with_retries(submissions, wait=wait)
    ranks = publish(batch.entry, _live_updates(batch), ranked=ranked) if batch.entry.id else {}
    if archived := [standing for standing in batch.standings.values() if standing.season.archived]:
        with _already_committed():
            # An import re-ranks once, at its end, and not after each of its chunks.
            archive.rerank_small(
                {e.season for e in batch.new_events if e.submission.import_id is None}
            )
            ranks |= _final_ranks(archived) if ranked else {}
    by_season_id = {season.id: each for season, each in ranks.items()}
    for receipt, standing in batch.receipts if ranked else ():
        if standing.revision and (by_player := by_season_id.get(standing.season.id)):
            receipt.rank = by_player.get(standing_id(receipt.user_id, standing.group)) or None
    return outcomes


def dry_run(submissions: Sequence[Submission]) -> list[Outcome]:
    """What `submit_scores` would answer now, without ranks and without saving anything."""
    return _commit_with_retries(submissions, saving=False)[0]


@contextmanager
def _already_committed() -> Iterator[None]:
    """Swallows errors, since one in answer to a saved score would have its sender send it again."""
    try:
        yield
    except (CannotAnswer, *sql.OUTAGES) as reason:
        logger.debug("Answering without ranks: %s", reason)
    except Exception:
        logger.exception("Failed to rank scores that are saved")


def _commit_with_retries(
    submissions: Sequence[Submission], *, saving: bool = True, wait: bool = True
) -> _Judged:
    now, nonce = clock.now(), secrets.token_hex(5)
    give_up_at = time.monotonic() + RETRY_SECONDS
    commit_unclear, optimistic = False, saving and sql.MYSQL
    lock_timeout = None if wait else LOCK_TIMEOUT_SECONDS
    blocked: set[int] = set()
    sent: list[_Judged] = []
    while time.monotonic() < give_up_at:
        placer = Placer(now, nonce, retrying=commit_unclear)
        try:
            pending = [
                Blocked() if number in blocked else placer.place(submission, number)
                for number, submission in enumerate(submissions)
            ]
            attempt = WriteAttempt(now, saving, lock_timeout, optimistic)
            return _attempt(submissions, pending, attempt, sent)
        except Outdated:
            pass
        except Error as error:
            if lock_timeout and sql.timed_out(error):
                if found := blocked_submissions(pending):
                    blocked |= found
                else:
                    # With no lock to blame, the database is merely slow.
                    lock_timeout *= 2
            elif sql.lost_connection(error) and not commit_unclear:
                # The events keep their ids, so if the commit did go through they are duplicates.
                sql.disconnect()
                commit_unclear = True
                # `Blocked` promises that nothing was saved.
                lock_timeout = None
            elif not sql.lost_a_race(error):
                raise
        optimistic = False
    raise Refusal("unavailable", "Other writes kept getting in the way. Try again.")


def _attempt(
    submissions: Sequence[Submission],
    pending: Sequence[list[PendingScore] | Refusal],
    attempt: WriteAttempt,
    sent: list[_Judged],
) -> _Judged:
    """One transaction. It adds itself to `sent` before its commit, whose answer may be lost."""
    with sql.own_transaction():
        batch = load_batch([s for each in pending if isinstance(each, list) for s in each], attempt)
        outcomes = [
            scores if isinstance(scores, Refusal) else batch.enter(submission, scores)
            for submission, scores in zip(submissions, pending, strict=True)
        ]
        new_seasons, newcomers = batch.seasons_without_rows(), batch.newcomers()
        too_early = seats.with_open_past(newcomers)
        if attempt.saving and not (new_seasons or too_early):
            if newcomers:
                seats.give_seats(newcomers)
            for fence in filter(None, (each.fence for each in submissions)):
                fence()
            _show_groups(batch)
            _answer_as_first_committed(outcomes, sent)
            sent.append((outcomes, batch))
            commit(batch)
            return outcomes, batch
        sql.roll_back()
    if not attempt.saving:
        _show_groups(batch)
        return outcomes, batch
    # Only now, so that a score that is refused, or dropped for an erasure, leaves no season behind.
    if not attempt.optimistic:
        for season in too_early:
            archive.freeze_before(season)
        if new_seasons:
            board_actions.open_season(*new_seasons)
    raise Outdated


def _show_groups(batch: WriteBatch) -> None:
    for receipt, standing in batch.receipts:
        if standing.group:
            receipt.group = standing.group
            if standing.season.board.league:
                receipt.tier = tier_of(standing.group)


def _answer_as_first_committed(outcomes: Sequence[Outcome], sent: Sequence[_Judged]) -> None:
    """A score that an earlier attempt did commit is no duplicate to its sender."""
    for earlier, batch in sent:
        if journal.has_committed(batch.entry, batch.now):
            for first, again in zip(earlier, outcomes, strict=True):
                if isinstance(first, list) and isinstance(again, list):
                    for old, new in zip(first, again, strict=True):
                        new.changed, new.duplicate = old.changed, old.duplicate
                        new.profile_ignored = old.profile_ignored
            return


def _live_updates(batch: WriteBatch) -> Updates:
    """Updates for the rank store. Duplicates have one too, as their first writer may have died."""
    # By id, since hashing a model costs as much as making an update does.
    by_season: dict[int, dict[int, LockedStanding]] = defaultdict(dict)
    for standing in [*(standing for _, standing in batch.receipts), *batch.changed_teams()]:
        if standing.revision:
            by_season[standing.season.id][id(standing)] = standing
    return {
        season: [standing.update() for standing in standings.values()]
        for standings in by_season.values()
        if not (season := next(iter(standings.values())).season).archived
    }


def _final_ranks(standings: Sequence[LockedStanding]) -> Ranks:
    """Ranks in archived seasons. A correction has none until its season has been re-ranked."""
    keys: dict[Season, dict[Around, bytes | None]] = defaultdict(dict)
    for each in standings:
        keys[each.season][Around(each.player.user_id, group=each.group)] = each.sort_key()
    ranks = {}
    for season, by_window in keys.items():
        slices = FinalRanks().read(season, list(by_window))
        ranks[season] = {
            standing_id(window.user_id, window.group): slice_.rank
            for (window, key), slice_ in zip(by_window.items(), slices, strict=True)
            if slice_.members and sort_keys.key_of(slice_.members[0]) == key
        }
    return ranks
