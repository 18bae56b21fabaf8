"""What a player's token may change, as far as that depends on what is stored."""

from rankings.boards.team_boards import can_have_teams
from rankings.core import visibility
from rankings.core.refusals import Refusal
from rankings.scoring.state import LockedPlayer
from rankings.tokens.issuing import require_not_erased
from rankings.tokens.signing import Token
from seasons.models import Board
from seasons.rules import Tally
from seasons.schedule import Schedule

# Without its decimal point. It takes over 9,000 such sums to fill a team's 64 bits.
LARGEST_COLUMN_SUM = 10**15


def writable_by(token: Token, remembered: Schedule) -> Schedule:
    """A board that the token's key is known to cover, or a Refusal.

    The transaction checks any copy of a board that it writes to, but nothing would check one that
    refuses. So a refusal goes by the database.
    """
    board = remembered.board
    viewer = visibility.ANONYMOUS if token.is_guest else visibility.STAFF
    if board.writers == "players" and visibility.may_read(board, viewer):
        return remembered
    current = visibility.readable(board.slug, viewer)
    if current.board.writers != "players":
        raise Refusal("forbidden", f"{board.slug!r} takes scores from servers only", "board")
    return current


def require_room_for_team(board: Board, before: Tally | None, after: Tally) -> None:
    """Columns have no bounds, and once a team's sum is full no other member could score."""
    if not can_have_teams(board):
        return
    for number, total in enumerate(after.columns):
        held = before.columns[number] if before else 0
        if abs(total) > max(LARGEST_COLUMN_SUM, abs(held)):
            field = f"columns.{board.columns[number].name}"
            raise Refusal("out_of_range", "would take the sum past what a token may reach", field)


def name_new_guest(token: Token, player: LockedPlayer) -> None:
    """A guest's first score brings the name that they signed in with."""
    is_unnamed = player.stored_profile is None and player.profile.user_name == player.user_id
    if token.user_name and is_unnamed:
        player.profile = player.profile._replace(user_name=token.user_name)


def require_renamable(token: Token, player: LockedPlayer) -> None:
    """Anyone can be a guest, so only a score gives one a row."""
    require_not_erased(token, player.erased_at)
    if token.is_guest and player.stored_profile is None:
        reason = "A guest has no profile until their first score. Send user_name with that."
        raise Refusal("unknown_player", reason)
