import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction

from players.models import Player
from rankings.consistency.check import Check
from rankings.core import catalog, sql
from rankings.deletion.actions import delete_board
from rankings.history import archive, manual_seasons
from rankings.index.stores import rank_store
from rankings.models import Group, Standing
from rankings.scoring.locks import Blocked
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from seasons.models import Board
from seasons.points import HIGHEST_SCORE
from tests.client import columns, ok, refusal
from tests.concurrency import at_once
from tests.moderation.moderator import Moderator, together


def with_teams(api, teams=None, **options):
    members = api.new_board(grouped=True, **options)
    slug = f"{members.slug}-teams"
    ok(api.put(f"/v1/boards/{slug}", {"teams_of": members.slug} | (teams or {})))
    return members, api.board(slug)


def test_a_team_has_its_groups_name_and_is_no_player(api):
    members, teams = with_teams(api)
    members.fill({"ann": 5, "bo": 7}, group="red")
    members.send("ann", 20, group="blue")
    ok(api.put(f"/v1/boards/{members.slug}/groups/red", {"name": "Red Foxes"}))
    rows = columns(teams.page(), "rank", "user_id", "user_name", "score")
    assert rows == [(1, "blue", "blue", 20), (2, "red", "Red Foxes", 12)]
    assert teams.standing("red")["user_name"] == "Red Foxes"
    assert columns(teams.around("red", span=1), "user_id") == ["blue", "red"]
    assert columns(teams.page(user_id=["red", "ann"]), "user_id") == ["red"]
    assert refusal(api.get("/v1/players/red")) == (404, "unknown_player")
    assert set(Player.objects.values_list("pk", flat=True)) == {"ann", "bo"}
    assert refusal(teams.post("red", 1)) == (400, "invalid")


@pytest.mark.parametrize(
    ("source", "teams", "field"),
    [
        ({}, {}, "teams_of"),
        ({"grouped": True, "rule": "best"}, {}, "teams_of"),
        ({"grouped": True}, {"period": "daily"}, "period"),
        ({"grouped": True}, {"min_results": 2}, "min_results"),
        ({"grouped": True, "visibility": "unlisted"}, {"visibility": "public"}, "visibility"),
    ],
)
def test_a_team_board_that_cannot_follow_its_source_is_refused(django_api, source, teams, field):
    answer = django_api.put(
        "/v1/boards/teams", {"teams_of": django_api.new_board(**source).slug} | teams
    )
    assert refusal(answer) == (400, "invalid")
    assert answer.json()["detail"].startswith(field)


def test_a_team_board_follows_the_changes_to_its_source(django_api, moderator):
    members, teams = with_teams(django_api)
    source, path = f"/v1/boards/{members.slug}", f"/v1/boards/{teams.slug}"
    ok(django_api.put(source, {"period": "weekly", "decimals": 2, "visibility": "private"}))
    found = ok(django_api.get(path, moderator.headers))
    assert (found["period"], found["decimals"], found["visibility"]) == ("weekly", 2, "private")
    assert ok(django_api.put(path, found)) == found
    assert refusal(django_api.put(source, {"rule": "best"})) == (409, "board_conflict")
    assert refusal(django_api.put(path, {"teams_of": None})) == (409, "board_conflict")


def test_a_team_board_has_the_manual_seasons_of_its_source(django_api, clock):
    members, teams = with_teams(django_api, period="manual", grace=0)
    now = datetime.now(UTC)
    for number, name in enumerate(("cup", "never")):
        dates = now + timedelta(days=number), now + timedelta(days=number + 1)
        manual_seasons.schedule_season(members.slug, name, *dates, "test")
    members.send("ann", 5, group="red")
    manual_seasons.cancel_season(members.slug, "never", "test")
    manual_seasons.close_season(members.slug, "cup", "test")
    assert teams.seasons() == members.seasons()
    assert teams.seasons()["cup"]["state"] == "archived"
    assert teams.table(season="cup") == [(1, "red", 5)]


def test_the_store_builds_a_team_board_that_nobody_has_read(django_api):
    members = django_api.new_board(grouped=True)
    members.send("ann", 5, group="red")
    rank_store().catch_up()
    rank_store().repair()
    ok(django_api.put("/v1/boards/teams", {"teams_of": members.slug}))
    rank_store().catch_up()
    rank_store().repair()
    assert Check().run().examples == []


def test_a_correction_to_an_archive_ranks_its_teams_again(django_api, clock):
    members, teams = with_teams(django_api, period="daily")
    members.send("ann", 5, group="red")
    at = datetime.now(UTC).isoformat()
    clock.shift(timedelta(days=1))
    archive.archive_due()
    members.send("bo", 9, group="blue", at=at, correction="Left out")
    assert teams.table(season="previous") == [(1, "blue", 9), (2, "red", 5)]


def test_a_score_that_would_take_its_team_past_64_bits_is_refused(django_api):
    members, teams = with_teams(django_api)
    members.send("ann", HIGHEST_SCORE, group="red")
    assert refusal(members.post("bo", 1, group="red")) == (400, "out_of_range")
    assert members.table(group="red") == [(1, "ann", HIGHEST_SCORE)]
    assert teams.table() == [(1, "red", HIGHEST_SCORE)]


def test_a_check_finds_and_mends_a_wrong_total(django_api):
    members, teams = with_teams(django_api)
    members.fill({"ann": 5, "bo": 7}, group="red")
    members.send("ann", 1, group="blue")
    stored = Standing.objects.filter(season__board__slug=teams.slug)
    stored.filter(score=12).update(score=13)
    stored.filter(score=1).delete()
    assert Check(repair=True).run().differences == 2
    assert Check().run().examples == []
    assert teams.table() == [(1, "red", 12), (2, "blue", 1)]


def test_totals_are_exact_under_many_writers_and_a_moderator(start_server, connect):
    apis = [connect(start_server("--workers=1")) for _ in range(2)]
    members, teams = with_teams(apis[0])
    members.fill({f"p{number}": 0 for number in range(4)}, group="red")
    chance = random.Random(0)
    sent = [(f"p{chance.randrange(40)}", chance.choice("abc"), n % 7) for n in range(400)]

    def act(number):
        api, (user_id, group, points) = apis[number % 2], sent[number]
        api.board(members.slug).send(user_id, points, group=group)
        if number % 100 == 50:
            Moderator(api).ban(f"p{number // 100}")

    at_once(act, range(len(sent)), threads=16)
    totals = Counter()
    for user_id, group, points in sent:
        totals[group] += 0 if user_id in ("p0", "p1", "p2", "p3") else points
    assert {user_id: score for _, user_id, score in teams.table()} == totals
    rank_store().catch_up()
    assert Check().run().examples == []


@pytest.mark.stack("mysql")
@pytest.mark.skipif(sql.TIDB, reason="TiDB cannot say which rows are locked.")
@pytest.mark.parametrize("held", ["group", "team board"])
def test_a_held_team_blocks_only_its_own_scores(django_api, held):
    members, teams = with_teams(django_api)
    members.send("ann", 1, group="red")
    django_api.board("main").send("bo", 1)
    scores = Score("ann", 1, members.slug, group="red"), Score("bo", 1)
    rows = Group.objects.all() if held == "group" else Board.objects.filter(slug=teams.slug)
    with transaction.atomic():
        list(rows.select_for_update())
        (outcomes,) = together(lambda: submit_scores([Submission([s]) for s in scores], wait=False))
    assert [type(each) for each in outcomes] == [Blocked, list]


def test_a_board_made_again_shows_no_name_from_the_one_before(django_api):
    def make(name):
        ok(django_api.put("/v1/boards/raids", {"grouped": True}))
        ok(django_api.put("/v1/boards/clans", {"teams_of": "raids"}))
        django_api.board("raids").send("ann", 1, group="red")
        ok(django_api.put("/v1/boards/raids/groups/red", {"name": name}))

    make("Secret")
    stale = catalog.remembered("raids")
    for slug in ("clans", "raids"):
        delete_board(slug, "test")
    make("Open")
    catalog._schedules["raids"] = stale
    assert columns(django_api.board("clans").page(), "user_name") == ["Open"]


def test_a_refusal_names_no_team_board(django_api):
    members, teams = with_teams(django_api, {"visibility": "private"})
    path = f"/v1/boards/{members.slug}"
    deleting = django_api.write("DELETE", f"{path}?confirm={members.slug}")
    for answer in (deleting, django_api.put(path, {"rule": "best"})):
        assert refusal(answer) == (409, "board_conflict")
        assert teams.slug not in answer.text
