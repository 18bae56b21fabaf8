"""Accepts or refuses submissions in memory, against what the transaction has locked and read."""

from collections.abc import Sequence

from msgspec import Struct

from rankings.core import teams
from rankings.core.refusals import Refusal
from rankings.index.journal import JournalEntry
from rankings.models.tallies import overflowing_field
from rankings.scoring.pending import (
    PendingScore,
    TooManyDecimals,
    admit,
    scaled_columns,
    scaled_points,
)
from rankings.scoring.pruned_ids import result_digest
from rankings.scoring.scores import Receipt, Submission
from rankings.scoring.seats import Newcomers
from rankings.scoring.state import (
    NEVER,
    EventKey,
    KnownEvent,
    LockedPlayer,
    LockedStanding,
    PrunedEvent,
    StandingKey,
)
from rankings.scoring.teams import NO_TEAMS, LockedTeams
from rankings.scoring.tokens import name_new_guest, require_room_for_team
from rankings.tokens.issuing import require_not_erased
from seasons import rules
from seasons.columns import shown_columns
from seasons.models import Board, Season
from seasons.points import from_scaled
from seasons.schedule import Schedule


class NewEvent(Struct, gc=False):
    """An accepted score, on its way to the ledger."""

    pending: PendingScore
    submission: Submission
    season: Season
    result: rules.Result
    receipt: Receipt
    standing: LockedStanding


class _Draft:
    """One submission's effects, kept apart until all of it has been accepted."""

    def __init__(self) -> None:
        self.known: dict[EventKey, KnownEvent] = {}
        self.tallies: dict[StandingKey, rules.Tally | None] = {}
        self.events: list[NewEvent] = []
        self.newcomers: list[tuple[Schedule, LockedStanding]] = []
        self.receipts: list[tuple[Receipt, LockedStanding]] = []


class WriteBatch:
    """One transaction in memory: `load_batch` fills it, `enter` changes it, `commit` saves it."""

    def __init__(self, now: int, teams: LockedTeams = NO_TEAMS) -> None:
        self.now = now
        self.teams = teams
        self.players: dict[str, LockedPlayer] = {}
        self.standings: dict[StandingKey, LockedStanding] = {}
        self.known: dict[EventKey, KnownEvent | PrunedEvent] = {}
        self.erased: set[EventKey] = set()
        # By user id, for those players whose profile a limited key would change.
        self.boards_played: dict[str, set[str]] = {}

        self.new_events: list[NewEvent] = []
        self.changed: dict[StandingKey, LockedStanding] = {}
        self.receipts: list[tuple[Receipt, LockedStanding]] = []
        self.entry = JournalEntry([])
        self._newcomers: list[tuple[Schedule, LockedStanding]] = []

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
        if submission.token:
            require_not_erased(submission.token, self.players[user_id].erased_at)
        try:
            points = scaled_points(pending)
            columns = scaled_columns(pending) if board.columns or score.columns else ()
        except TooManyDecimals as refusal:
            raise refusal.with_advice() from None
        event_key = board.id, user_id, pending.event_id, pending.group
        known = draft.known.get(event_key) or self.known.get(event_key)
        if known:
            _check_repeat(pending, points, columns, known)
        season = known.season if known else admit(pending, submission, self.now)
        key = board.id, season.slug, user_id, pending.group
        standing = self.standings.get(key)
        if standing is None:
            standing = LockedStanding(
                season, self.players[user_id], stored_key=b"", group=pending.group
            )
            self.standings[key] = standing
        if known:
            # The first copy's writer may have died before the store heard where the player was.
            standing.stored_key = None
        before = after = draft.tallies.get(key) or standing.tally

        result = None
        if not known and not self._predates_erasure(pending, submission, event_key):
            metadata_id = "" if score.metadata is None else pending.event_id
            # Or a league's score with an old time would win its ties.
            at = min(max(pending.at, season.start), season.end - 1) if board.league else pending.at
            sent = rules.Result(
                points, at, score.version, bool(score.correction), metadata_id, columns
            )
            result, after = _fold(pending.schedule, season, before, sent)
            if submission.token:
                require_room_for_team(board, before, after)
            if board.league and not standing.group:
                _require_open_season(pending.schedule, season, self.now)
                draft.newcomers.append((pending.schedule, standing))
            elif pending.schedule.team_boards:
                self._move_teams(standing, before, after, draft)
            draft.tallies[key] = after
            draft.known[event_key] = KnownEvent(season, points, columns)

        receipt = Receipt(board.slug, season.slug, user_id, None, None, False, not result)
        if after:
            _show_tally(receipt, board, before, after)
        draft.receipts.append((receipt, standing))
        if result:
            if submission.must_change and not receipt.changed:
                _require_needed_result(board, before, receipt)
            draft.events.append(NewEvent(pending, submission, season, result, receipt, standing))

    def _move_teams(
        self, member: LockedStanding, before: rules.Tally | None, after: rules.Tally, draft: _Draft
    ) -> None:
        ranked = member.if_ranked(before), member.if_ranked(after)
        for team in self.teams.of(member):
            key = team.key
            self.standings[key] = team
            tally = draft.tallies[key] = teams.moved(draft.tallies.get(key, team.tally), *ranked)
            if tally and (field := overflowing_field(team.season.board, tally)):
                raise Refusal("out_of_range", "would take the team's sum past 64 bits", field)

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
        self._newcomers += draft.newcomers
        for key, tally in draft.tallies.items():
            standing = self.standings[key]
            if tally != standing.tally:
                standing.tally = tally
                self.changed[key] = standing
        for event in draft.events:
            if event.pending.user_id in self.boards_played:
                self.boards_played[event.pending.user_id].add(event.receipt.board)
            if event.submission.token:
                name_new_guest(event.submission.token, self.players[event.pending.user_id])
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
        seasons = [event.season for event in self.new_events if event.season.id is None]
        return list({(season.board_id, season.slug): season for season in seasons}.values())

    def newcomers(self) -> Newcomers:
        """The standings in leagues that have no seat yet."""
        waiting: dict[tuple[Schedule, str], dict[str, LockedStanding]] = {}
        for schedule, standing in self._newcomers:
            queue = waiting.setdefault((schedule, standing.season.slug), {})
            queue[standing.player.user_id] = standing
        return {key: list(queue.values()) for key, queue in waiting.items()}

    def changed_teams(self) -> list[LockedStanding]:
        return [team for team in self.teams.standings() if team.key in self.changed]


def _require_open_season(schedule: Schedule, season: Season, now: int) -> None:
    """A seat in another would change the tiers that later seats were given by."""
    seating = schedule.league_season(now)
    if seating is None or seating.slug != season.slug or seating.frozen:
        reason = f"has no seat in season {season.slug}, and a league seats only in its current one"
        raise Refusal("season_closed", reason, "user_id")


def _fold(
    schedule: Schedule, season: Season, held: rules.Tally | None, result: rules.Result
) -> tuple[rules.Result, rules.Tally]:
    """A new result as it goes into the ledger, and the tally with it; or a Refusal."""
    board, rule = schedule.board, schedule.scoring
    if held and result.is_correction:
        result = rule.as_correction(held, result)
    elif held and rule.max_results and held.results >= rule.max_results:
        reason = f"has all {rule.max_results:,} results that season {season.slug} allows"
        raise Refusal("too_many_results", reason, "user_id")
    tally = rule.fold(held, result)
    if field := overflowing_field(board, tally):
        raise Refusal("out_of_range", "would take the sum past 64 bits", field)
    return result, tally


def _show_tally(
    receipt: Receipt, board: Board, before: rules.Tally | None, after: rules.Tally
) -> None:
    receipt.score = from_scaled(after.score, board.decimals)
    receipt.changed = not before or before.score != after.score or before.columns != after.columns
    if after.columns:
        receipt.columns = shown_columns(board.columns, after.columns)
    if board.min_results:
        receipt.results_needed = board.scoring.results_needed(after.results)


def _require_needed_result(board: Board, before: rules.Tally | None, receipt: Receipt) -> None:
    """A result that leaves the score as it is must bring the player nearer to `min_results`."""
    if before and not board.scoring.results_needed(before.results):
        reason = f"would leave the score at {receipt.score}. {board.scoring.advice_if_unchanged()}"
        raise Refusal("invalid", reason.strip(), "points")


def _check_repeat(
    pending: PendingScore, points: int, columns: tuple[int, ...], known: KnownEvent | PrunedEvent
) -> None:
    """A game may stamp a retry with a later time, but a moderator chooses a correction's season."""
    if isinstance(known, PrunedEvent):
        if known.result_digest != result_digest(points, columns):
            raise Refusal("event_conflict", "was already used with another result", "event_id")
    elif known.points != points:
        raise Refusal("event_conflict", "was already used with other points", "event_id")
    elif known.columns != columns:
        raise Refusal("event_conflict", "was already used with other columns", "event_id")
    score = pending.score
    if (
        score.correction
        and score.at
        and (pending.season and pending.season.slug) != known.season.slug
    ):
        reason = f"was already used in season {known.season.slug}"
        raise Refusal("event_conflict", reason, "event_id")
