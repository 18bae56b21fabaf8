"""How far a player is from the `min_results` that a board asks for."""

from rankings.models.tallies import tally_of
from seasons.models import Season


def results_needed(season: Season, user_id: str, group: str = "") -> int:
    """How many more results would rank the player. 0 if none would, or if they have none yet.

    A banned player has none, so that the answer does not tell them from one who never played.
    """
    if not season.board.min_results or season.pk is None:
        return 0
    standings = season.standings.filter(player=user_id, player__banned=False)
    tallies = map(tally_of, standings.filter(group=group) if group else standings)
    results = sum(tally.results for tally in tallies if tally)
    return results and season.board.scoring.results_needed(results)
