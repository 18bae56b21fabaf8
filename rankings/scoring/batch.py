"""Accepts or refuses submissions in memory, against what the transaction has locked and read."""

from collections.abc import Sequence

from msgspec import Struct

from rankings.core.refusals import Refusal
from rankings.index.journal import JournalEntry
from rankings.scoring.pending import PendingScore, admit, scaled_points
from rankings.scoring.scores import Receipt, Submission
from rankings.scoring.state import (
    NEVER,
    EventKey,
    KnownEvent,
    LockedPlayer,
    LockedStanding,
    StandingKey,
)
from seasons import rules
from seasons.models import Board, Season
from seasons.points import HIGHEST_SCORE, LOWEST_SCORE, from_scaled


class NewEvent(Struct, gc=False):
    """An accepted score, on its way to the ledger."""

    pending: PendingScore
    submission: Submission
    season: Season
    tally: rules.Tally
    receipt: Receipt
    standing: LockedStanding


class _Draft:
    """One submission's effects, kept apart until all of it has been accepted."""

    def __init__(self) -> None:
        self.known: dict[EventKey, KnownEvent] = {}
        self.tallies: dict[StandingKey, rules.Tally] = {}
        self.events: list[NewEvent] = []
        self.receipts: list[tuple[Receipt, LockedStanding]] = []


class WriteBatch:
    """One transaction in memory: `load_batch` fills it, `enter` changes it, `commit` saves it."""

    def __init__(self, now: int) -> None:
        self.now = now
        self.players: dict[str, LockedPlayer] = {}
        self.standings: dict[StandingKey, LockedStanding] = {}
        self.known: dict[EventKey, KnownEvent] = {}
        self.erased: set[EventKey] = set()
        # By user id, for those players whose profile a limited key would change.
        self.boards_played: dict[str, set[str]] = {}

        self.new_events: list[NewEvent] = []
        self.changed: dict[StandingKey, LockedStanding] = {}
        self.receipts: list[tuple[Receipt, LockedStanding]] = []
        self.entry = JournalEntry([])

    def enter(
        self, submission: Submission, scores: Sequence[PendingScore]
    ) -> list[Receipt] | Refusal:
        """Applies all of a submission's scores, or none of them if one is refused."""
        draft = _Draft()
        for item, pending in enumerate(scores):
            try:
                self._draft(pending, submission, draft)
            except Refusal as refusal:
                refusal.item = item
                return refusal
        self._accept(draft)
        return [receipt for receipt, _ in draft.receipts]

    def _draft(self, pending: PendingScore, submission: Submission, draft: _Draft) -> None:
        board, user_id, score = pending.schedule.board, pending.user_id, pending.score
        try:
            points = scaled_points(pending)
        except Refusal as refusal:
            raise _with_advice(refusal, pending) from None
        event_key = board.id, user_id, pending.event_id
        known = draft.known.get(event_key) or self.known.get(event_key)
        if known:
            _check_repeat(pending, points, known)
        season = known.season if known else admit(pending, submission, self.now)
        key = board.id, season.slug, user_id
        standing = self.standings.get(key)
        if standing is None:
            standing = LockedStanding(season, self.players[user_id], stored_key=b"")
            self.standings[key] = standing
        if known:
            # The first copy's writer may have died before the store heard where the player was.
            standing.stored_key = None
        before = after = draft.tallies.get(key) or standing.tally

        event = None
        if not known and not self._predates_erasure(pending, submission, event_key):
            is_correction = bool(score.correction)
            metadata_id = "" if score.metadata is None else pending.event_id
            event = rules.Tally(
                points, points, pending.at, score.version, is_correction, metadata_id
            )
            if is_correction and before and board.rule == "latest":
                event = rules.overruling(before, event)
            after = draft.tallies[key] = rules.combine(board, before, event)
            if not LOWEST_SCORE <= after.score <= HIGHEST_SCORE:
                raise Refusal("out_of_range", "would take the sum past 64 bits", "points")
            draft.known[event_key] = KnownEvent(season, points)

        shown = from_scaled(after.score, board.decimals) if after else None
        changed = after is not None and (before is None or before.score != after.score)
        receipt = Receipt(board.slug, season.slug, user_id, shown, None, changed, not event)
        draft.receipts.append((receipt, standing))
        if event:
            if submission.must_change and not changed:
                raise _changes_nothing(board, receipt)
            draft.events.append(NewEvent(pending, submission, season, event, receipt, standing))

    def _predates_erasure(
        self, pending: PendingScore, submission: Submission, key: EventKey
    ) -> bool:
        """Whether the score is to be dropped, since it would bring back what was erased."""
        erased_at, sent_at = self.players[pending.user_id].erased_at, submission.sent_at
        if erased_at == NEVER:
            return False
        if key in self.erased or (sent_at is not None and sent_at < erased_at):
            return True
        if pending.at < erased_at and pending.score.correction and submission.import_id is None:
            reason = "is before this player was erased, and nothing from then can be added"
            raise Refusal("player_erased", reason, "at")
        return pending.at < erased_at

    def _accept(self, draft: _Draft) -> None:
        self.known.update(draft.known)
        self.new_events += draft.events
        self.receipts += draft.receipts
        for key, tally in draft.tallies.items():
            standing = self.standings[key]
            if tally != standing.tally:
                standing.tally = tally
                self.changed[key] = standing
        for event in draft.events:
            if event.pending.user_id in self.boards_played:
                self.boards_played[event.pending.user_id].add(event.receipt.board)
            if event.pending.score.has_profile():
                self._set_profile(event)

    def _set_profile(self, event: NewEvent) -> None:
        player, allows = self.players[event.pending.user_id], event.submission.profile_boards
        profile = event.pending.score.applied_to(player.profile)
        if profile == player.profile:
            return
        if allows is None or all(map(allows, self.boards_played[player.user_id])):
            player.profile = profile
        else:
            event.receipt.profile_ignored = True

    def seasons_without_rows(self) -> list[Season]:
        """The seasons that get their first score here, and so must be created first."""
        seasons = (event.season for event in self.new_events if event.season.id is None)
        return list({(season.board_id, season.slug): season for season in seasons}.values())


def _with_advice(refusal: Refusal, pending: PendingScore) -> Refusal:
    """Quotes points that have too many decimals. An import words this in its own way."""
    if refusal.code != "invalid":
        return refusal
    advice = "Round it before you send it, or use a board with the option rounding."
    return Refusal("invalid", f"{pending.score.points!s:.40} {refusal.reason}. {advice}", "points")


def _check_repeat(pending: PendingScore, points: int, known: KnownEvent) -> None:
    """A game may stamp a retry with a later time, but a moderator chooses a correction's season."""
    if known.points != points:
        raise Refusal("event_conflict", "was already used with other points", "event_id")
    score = pending.score
    if (
        score.correction
        and score.at
        and (pending.season and pending.season.slug) != known.season.slug
    ):
        reason = f"was already used in season {known.season.slug}"
        raise Refusal("event_conflict", reason, "event_id")


def _changes_nothing(board: Board, receipt: Receipt) -> Refusal:
    reason = f"would leave the score at {receipt.score}."
    if board.rule == "best":
        reason += " This board keeps the best result: to lower it, void the event that set it."
    return Refusal("invalid", reason, "points")
