"""Gives each score its board, season, time and id, and says what a board does not take."""

from collections.abc import Collection

from msgspec import Struct

from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.models.ledger import OWN_ID_PREFIX, TOKEN_PREFIX, stored_event_id
from rankings.scoring.scores import Score, Submission
from rankings.scoring.state import Outdated
from rankings.scoring.tokens import writable_by
from seasons import clock
from seasons.models import Board, Season
from seasons.points import Number, from_scaled, to_scaled
from seasons.schedule import Schedule

FURTHEST_AHEAD = 5 * 60 * clock.SECOND


class TooManyDecimals(Refusal):
    """An import quotes the cell and gives its own advice, so the reason has neither."""

    def __init__(self, reason: str, field: str, number: Number) -> None:
        super().__init__("invalid", reason, field)
        self._number = number

    def with_advice(self) -> Refusal:
        advice = "Round it before you send it, or use a board with the option rounding."
        return Refusal("invalid", f"{self._number!s:.40} {self.reason}. {advice}", self.field)


class PendingScore(Struct, gc=False):
    """A score with its board, season, time and id. It may yet be refused, or be a duplicate."""

    score: Score
    user_id: str
    schedule: Schedule
    season: Season | None
    at: int
    event_id: str
    # False for an id that was just made, and so cannot be in the ledger.
    may_be_known: bool
    # Whether it brings a name, a country or an avatar, from a key that is limited to some boards.
    sets_profile_within_limits: bool = False
    # The group that it names.
    group: str = ""


class Placer:
    """Makes scores pending. The same `now` and `nonce` give the same ids, so a retry is safe."""

    def __init__(self, now: int, nonce: str, *, retrying: bool = False) -> None:
        self._now = now
        # Ids that grow with time keep the ledger's unique index an append.
        self._id_start = f"{OWN_ID_PREFIX}{now:x}{nonce}"
        self._retrying = retrying
        self._undated: dict[tuple[str, str], int] = {}

    def place(self, submission: Submission, number: int) -> list[PendingScore] | Refusal:
        scores = []
        # A queued message may come again with the same ids. An import is never run twice.
        resubmits = self._retrying or (bool(submission.own_ids) and not submission.import_id)
        for item, score in enumerate(submission.scores):
            try:
                schedule = catalog.remembered(score.board)
                if submission.token:
                    schedule = writable_by(submission.token, schedule)
                group = _named_group(schedule.board, score)
            except Refusal as refusal:
                refusal.item = item
                return refusal
            user_id = str(score.user_id)
            at = clock.from_datetime(score.at) if score.at else self._now_for(score.board, user_id)
            if score.event_id is not None:
                given_id = stored_event_id(str(score.event_id))
            else:
                given_id = submission.own_ids[item] if submission.own_ids else ""
            event_id = given_id or f"{self._id_start}{number:x}.{item:x}"
            if submission.token:
                event_id = TOKEN_PREFIX + event_id
            may_be_known = score.event_id is not None or resubmits
            if schedule.board.league and not score.correction and submission.import_id is None:
                season = schedule.league_season(self._now)
            else:
                season = schedule.season_at(at)
            limited = submission.profile_boards is not None and score.has_profile()
            scores.append(
                PendingScore(
                    score, user_id, schedule, season, at, event_id, may_be_known, limited, group
                )
            )
        return scores

    def _now_for(self, board: str, user_id: str) -> int:
        """A player's later score in a list is later in time too, as a `latest` board expects."""
        offset = self._undated[board, user_id] = self._undated.get((board, user_id), -1) + 1
        return self._now + offset


def _named_group(board: Board, score: Score) -> str:
    """Refuses a score that this kind of board cannot take."""
    if board.grouped == (score.group is not None) and not board.teams_of:
        return str(score.group) if board.grouped else ""
    # Our copy of the board may be from before it had these options.
    if catalog.current(board.slug).board.revision != board.revision:
        raise Outdated
    if board.teams_of:
        reason = f"{board.slug!r} ranks the teams of {board.teams_of!r}, so send the score there"
        raise Refusal("invalid", reason, "board")
    if board.grouped:
        raise Refusal("invalid", f"is needed, since board {board.slug!r} is grouped", "group")
    why = "is a league, which seats its players" if board.league else "is not grouped"
    raise Refusal("invalid", f"must be left out, since board {board.slug!r} {why}", "group")


def scaled_points(pending: PendingScore) -> int:
    """The points as the board stores them, or a Refusal if they do not fit it."""
    board = pending.schedule.board
    return _scaled(pending.score.points, board.decimals, board.rounding, "points")


def scaled_columns(pending: PendingScore) -> tuple[int, ...]:
    """The columns in the board's order and as it stores them, or a Refusal that names one."""
    board, given = pending.schedule.board, pending.score.columns or {}
    scaled, found = [], 0
    for column in board.columns:
        name = column.name
        if name in given:
            found += 1
            scaled.append(_scaled(given[name], column.decimals, board.rounding, f"columns.{name}"))
        elif column.ranks and board.scoring.needs_columns:
            _refuse_unknown_column(board, given)
            raise Refusal(
                "invalid", f"is needed, since the rule is {board.rule}", f"columns.{name}"
            )
        else:
            scaled.append(0)
    if found < len(given):
        _refuse_unknown_column(board, given)
    return tuple(scaled)


def _refuse_unknown_column(board: Board, given: Collection[str]) -> None:
    names = [column.name for column in board.columns]
    for name in given:
        if name not in names:
            reason = (
                f"is not a column of board {board.slug!r}, which has {', '.join(names) or 'none'}"
            )
            raise Refusal("invalid", reason, f"columns.{name[:40]}")


def _scaled(number: Number, decimals: int, rounding: str, field: str) -> int:
    try:
        return to_scaled(number, decimals, rounding)
    except ValueError:
        whose = "board" if field == "points" else "column"
        reason = f"has more than the {whose}'s {decimals} decimals"
        raise TooManyDecimals(reason, field, number) from None
    except OverflowError:
        raise Refusal("out_of_range", "is past the 64-bit range of scores", field) from None


def admit(pending: PendingScore, submission: Submission, now: int) -> Season:
    """The season of a new event, or a Refusal. Needs no database."""
    board, season, score = pending.schedule.board, pending.season, pending.score
    if submission.required_rule not in (None, board.rule):
        needed = f"{board.slug!r} must have the rule {submission.required_rule}"
        raise Refusal("invalid", f"{needed}, and has {board.rule}", "board")
    if pending.at > now + FURTHEST_AHEAD:
        raise Refusal("invalid", "is over 5 minutes ahead of the server's clock", "at")
    if season is None and score.at is None:
        raise Refusal("season_closed", f"{board.slug!r} has no season open just now", "board")
    if season is None:
        raise Refusal("season_closed", f"is in no season of board {board.slug!r}", "at")
    if score.correction:
        return season
    if submission.import_id is None and not season.takes_results(now):
        raise Refusal("season_closed", f"is in season {season.slug}, which has closed", "at")
    if board.min_points is not None or board.max_points is not None:
        _check_bounds(board, from_scaled(scaled_points(pending), board.decimals))
    return season


def _check_bounds(board: Board, points: Number) -> None:
    if board.min_points is not None and points < board.min_points:
        raise Refusal("out_of_range", f"is below min_points, {board.min_points}", "points")
    if board.max_points is not None and points > board.max_points:
        raise Refusal("out_of_range", f"is above max_points, {board.max_points}", "points")
