"""How far a player is from the `min_results` that a board asks for."""

from rankings.models import Event
from seasons.models import Season


def results_needed(season: Season, user_id: str, group: str = "") -> int:
    """How many more results would rank the player. 0 if none would, or if they have none yet.

    A banned player has none, so that the answer does not tell them from one who never played.
    """
    least = season.board.min_results
    if not least or season.pk is None:
        return 0
    events = Event.objects.filter(player=user_id, player__banned=False, season=season, void_id=None)
    results = (events.filter(group=group) if group else events)[:least].count()
    return results and season.board.scoring.results_needed(results)
