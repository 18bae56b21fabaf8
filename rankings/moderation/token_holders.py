"""Lets a ban or an erasure reach a player who has a token, and as yet no score or profile."""

from players.models import Player
from rankings.core import sql
from rankings.scoring.players import add_players
from rankings.scoring.state import LockedPlayer
from rankings.tokens.issuing import last_erasure, may_hold_token


def has_only_token(user_id: str) -> bool:
    """Whether a token is all that is known of this id."""
    is_stored = Player.objects.filter(pk=user_id).exists
    return may_hold_token(user_id) and not is_stored() and not last_erasure(user_id)


def store_if_token_holder(player: LockedPlayer) -> None:
    """Within `change_players`. The new row is also the lock against their first score."""
    if player.stored_profile is None and not player.was_erased and may_hold_token(player.user_id):
        sql.run(*add_players([player]))
        player.stored_profile = player.profile
