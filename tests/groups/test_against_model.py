"""Seats, zones, groups' tables, team totals and grants agree with a plain model, on each store."""

from datetime import timedelta

import pytest

from rankings.consistency.check import Check
from rankings.core.refusals import CannotAnswer
from rankings.history import archive
from rankings.index import reconciler
from rankings.index.sql_ranks import SqlFallback
from rankings.index.stores import rank_store
from tests.groups.model import PLAYERS, Story

OPTIONS = [
    {},
    {"ties": "earliest", "counted": 2, "partitions": 3},
    {"ties": "earliest", "min_results": 2},
]


def settle():
    reconciler.catch_up_if_possible()
    rank_store().repair()


def play(story, clock):
    for day in range(5):
        story.begin_season()
        for _ in range(22):
            story.step()
        if day == 2:
            story.erase("red")
            story.add_team_board()
            settle()
        story.assert_season_right(story.seasons[-1])
        # Some seasons are still waiting for their archive when the next one's seats are given.
        clock.shift(timedelta(days=2 if day == 1 else 1))
        if day % 2:
            archive.archive_due()
            story.assert_grants_right()
    for season in story.seasons:
        story.assert_season_right(season)
    for user_id in PLAYERS[:4]:
        story.assert_career_right(user_id)
    assert Check().run().examples == []
    archive.archive_due()
    story.assert_grants_right()
    assert story.game.grants(state="held")


@pytest.mark.parametrize("seed", range(len(OPTIONS)))
def test_many_seasons_agree_with_the_model(django_api, moderator, clock, monkeypatch, seed):
    monkeypatch.setattr("rankings.history.final_tables.ROWS_IN_A_CHUNK", 7)
    monkeypatch.setattr("rankings.core.pacing.PAUSE_SECONDS", 0)
    monkeypatch.setattr(SqlFallback, "read", lambda *_: pytest.fail("The store did not answer"))
    play(Story(django_api, moderator, seed, **OPTIONS[seed]), clock)


def test_sql_agrees_with_the_model_while_the_store_cannot_answer(
    django_api, moderator, clock, monkeypatch
):
    def decline(wanted, **_):
        return [CannotAnswer("away")] * len(wanted)

    story = Story(django_api, moderator, 9)
    story.begin_season()
    for _ in range(30):
        story.step()
    monkeypatch.setattr(rank_store(), "read", decline)
    monkeypatch.setattr(SqlFallback, "SECONDS", 60)
    story.assert_season_right(story.seasons[-1])


def test_a_ban_closes_up_its_groups_in_an_archive_that_waits_to_be_ranked_again(
    django_api, moderator, clock, monkeypatch
):
    story = Story(django_api, moderator, 4)
    story.begin_season()
    for _ in range(30):
        story.score()
    clock.shift(timedelta(days=1))
    archive.archive_due()
    monkeypatch.setattr("rankings.history.archive.ROWS_IN_A_REQUEST", 0)
    for user_id in PLAYERS[3:7]:
        moderator.ban(user_id)
        story.banned.add(user_id)
    story.team_boards = {}
    story.assert_season_right(story.seasons[-1])
    story.assert_career_right(PLAYERS[1])
