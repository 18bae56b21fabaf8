"""Hiding a player from every board and season, and bringing them back."""

from django.db.models import QuerySet

from players.models import Erasure, Player, erasure_digest, erasure_key
from rankings.audit import audit_trail
from rankings.history import archive, tombstones
from rankings.index.journal import ChangeType
from rankings.models import PrunedTally, Standing
from rankings.moderation import ledger
from rankings.moderation.ledger import Impact
from rankings.moderation.token_holders import store_if_token_holder
from rankings.privacy.redaction import Redactor
from rankings.queries.careers import unknown_player
from rankings.scoring.changes import change_players, refold
from rankings.scoring.state import LockedPlayer
from rankings.tokens.issuing import may_hold_token
from seasons.models import Season


def preview_player(user_id: str) -> Impact:
    """What a ban, its lifting or an erasure touches."""
    is_stored = Player.objects.filter(pk=user_id).exists()
    if not (is_stored or erasure_of(user_id) or may_hold_token(user_id)):
        raise unknown_player(user_id)
    impact = ledger.impact_of(ledger.all_events().filter(player=user_id))
    tallies = PrunedTally.objects.filter(player=user_id)
    if pruned := ledger.seasons_by_id(set(tallies.values_list("season_id", flat=True))):
        seasons = ledger.seasons_by_id({each.pk for each in (*impact.seasons, *pruned)})
        return impact._replace(players=1, seasons=seasons, has_pruned=True)
    return impact


def erasure_of(user_id: str) -> Erasure | None:
    """What stays of a player who was erased and has not come back. It holds their ban."""
    return None if Player.objects.filter(pk=user_id).exists() else _erasure(user_id).first()


def _erasure(user_id: str) -> QuerySet[Erasure]:
    return Erasure.objects.filter(digest=erasure_digest(user_id, erasure_key()))


def ban_player(user_id: str, actor: str, reason: str = "") -> bool:
    """Hides a player everywhere. False if they were banned already."""
    return _set_banned(user_id, True, actor, reason)


def unban_player(user_id: str, actor: str, reason: str = "") -> bool:
    """Lifts a ban, an erased player's too. False if there was none."""
    return _set_banned(user_id, False, actor, reason)


def _set_banned(user_id: str, banned: bool, actor: str, reason: str) -> bool:
    erasure = _erasure(user_id)

    def change(players: dict[str, LockedPlayer]) -> list[Season] | None:
        player = players[user_id]
        if banned:
            store_if_token_holder(player)
        is_stored = player.stored_profile is not None
        if not erasure.update(banned=banned) and not is_stored:
            raise unknown_player(user_id)
        if player.banned == banned:
            return None
        action = "ban" if banned else "lift ban"
        if not is_stored:
            told = Redactor(user_id, certain=True).redact(reason)
            audit_trail.record(actor, action, "an erased player", told)
            return []
        audit_trail.record(actor, action, reason=reason, user_id=user_id)
        player.banned = banned
        Player.objects.filter(pk=user_id).update(banned=banned)
        seasons = _refold_scored(player, "ban" if banned else "unban")
        (tombstones.hide if banned else tombstones.unhide)(user_id)
        return seasons

    seasons = change_players([user_id], change)
    archive.rerank_small(seasons or ())
    return seasons is not None


def _refold_scored(player: LockedPlayer, why: ChangeType) -> list[Season]:
    """Remakes each standing that has a score. Its season cannot be published until the commit."""
    scored = Standing.objects.filter(player=player.user_id).exclude(score=None)
    return refold({player.user_id: player}, list(scored.values_list("season_id", "player_id")), why)
