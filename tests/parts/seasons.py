"""A season that is due to be archived, and what its final table must hold."""

import random
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from rankings.boards import board_actions
from rankings.core import sort_keys
from rankings.history import archive
from rankings.history.manual_seasons import schedule_season
from rankings.history.models import FinalRow
from rankings.jobs.running import Interrupted
from rankings.models import Standing
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from seasons.models import Season


def ended_season(api, players, points=4, groups=(), seed=0):
    """Returns its board. Few `points` make ties that are longer than a part."""
    board, chance = (
        api.new_board(period="manual", grace=0, grouped=bool(groups)),
        random.Random(seed),
    )
    now, hour = timezone.now(), timedelta(hours=1)
    schedule_season(board.slug, "cup", now - hour, now + hour, "test")
    scores = [
        Score(
            f"p{number}",
            chance.randint(1, points),
            board.slug,
            country=chance.choice([None, "SE", "SE", "SE", "NO", "FI"]),
            **({"group": chance.choice(groups)} if groups else {}),
        )
        for number in range(players)
    ]
    submit_scores([Submission(scores)])
    with board_actions.changing(board.slug):
        Season.objects.filter(slug="cup").update(ends_at=timezone.now())
    return board


def begin_archive():
    def stop(done, total):
        raise Interrupted

    with suppress(Interrupted):
        archive.archive_due(stop)


def stored_ranks():
    ranks = "position", "shared_rank", "country_position", "country_shared_rank"
    return list(FinalRow.objects.order_by("position").values_list("player", *ranks))


def right_ranks():
    """Counted for each player by itself."""
    length = sort_keys.score_bytes(Season.objects.get(slug="cup").board)
    ranked = Standing.objects.exclude(sort_key=None).values_list("sort_key", "country", "player")
    rows = sorted((bytes(key), country, player) for key, country, player in ranked)

    def places(key, country):
        others = [other for other, theirs, _ in rows if country in ("", theirs)]
        return 1 + sum(o < key for o in others), 1 + sum(o < key[:length] for o in others)

    return [
        (player, *places(key, ""), *(places(key, country) if country else (0, 0)))
        for key, country, player in rows
    ]
