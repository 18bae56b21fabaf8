from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from django.db import OperationalError

from rankings.core import sql
from rankings.history import manual_seasons
from rankings.index.windows import Around, Page
from rankings.models import Standing
from rankings.queries.ranks import RankQuery, read_many
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import dry_run
from seasons.leagues import League
from tests.client import columns, ok, refusal
from tests.concurrency import at_once
from tests.moderation.moderator import DAY

LEAGUE = {"tiers": ["bronze", "silver"], "size": 3, "promote": 1, "relegate": 1}


def new_league(api, slug="league", **options):
    ok(api.put(f"/v1/boards/{slug}", {"league": LEAGUE, "period": "daily"} | options))
    return api.board(slug)


@pytest.fixture
def league(django_api, clock):
    board = new_league(django_api)
    board.fill({"ann": 3, "bo": 2, "cy": 1, "di": 9})
    return board


def test_a_player_is_read_without_a_group(league):
    standing = league.standing("ann")
    found = [standing[name] for name in ("rank", "total", "group", "tier", "zone")]
    assert found == [1, 3, "bronze-1", "bronze", "promotion"]
    assert columns(league.around("di"), "user_id", "group") == [("di", "bronze-2")]
    assert refusal(league.get("/nobody")) == (404, "not_ranked")
    assert refusal(league.get()) == (400, "invalid")
    assert refusal(league.post("ann", 1, group="bronze-1")) == (400, "invalid")


def test_the_first_seat_of_a_season_shuts_the_last_and_waits_for_no_job(league, clock):
    clock.shift(timedelta(days=1))
    receipt = league.send("ann", 1, at=f"{DAY}T11:00:00Z")
    assert (receipt["season"], receipt["group"]) == ("2031-03-11", "silver-1")
    assert league.seasons()[DAY]["state"] == "closing"
    # From a server whose clock is behind.
    clock.shift(timedelta(days=-1))
    assert league.send("bo", 50)["season"] == "2031-03-11"
    assert league.standing("bo", season=DAY)["score"] == 2


def test_a_retry_in_the_next_season_takes_no_seat_there(league, clock):
    league.send("ann", 1, event_id="m1")
    clock.shift(timedelta(days=1))
    receipt = league.send("ann", 1, event_id="m1")
    assert (receipt["duplicate"], receipt["season"], receipt["group"]) == (True, DAY, "bronze-1")
    assert league.send("bo", 1)["group"] == "bronze-1"
    assert refusal(league.get("/ann")) == (404, "not_ranked")


def test_a_refused_batch_or_a_dry_run_takes_no_seat(league):
    scores = [league.event("ed", 1), league.event("flo", 0.5)]
    assert refusal(league.api.post("/v1/batches", {"scores": scores})) == (400, "invalid")
    dry_run([Submission([Score("gus", 1, "league")])])
    groups = [league.send(user_id, 1)["group"] for user_id in ("hal", "ida", "jo")]
    assert groups == ["bronze-2", "bronze-2", "bronze-3"]


def test_a_correction_to_an_ended_season_needs_a_seat_and_moves_none(league, clock):
    clock.shift(timedelta(days=1))
    league.send("ann", 1)
    late = {"at": f"{DAY}T11:00:00Z", "correction": "Left out"}
    assert refusal(league.post("ed", 5, **late)) == (409, "season_closed")
    assert league.send("bo", 5, **late)["group"] == "bronze-1"
    assert [league.send(user_id, 1)["tier"] for user_id in ("ann", "bo")] == ["silver", "silver"]


def test_a_correction_cannot_begin_the_next_season_early(league, clock):
    clock.move_to(datetime.fromisoformat(f"{DAY}T23:59:00Z"))
    early = {"at": "2031-03-11T00:01:00Z", "correction": "A slip"}
    assert refusal(league.post("ann", 1, **early)) == (409, "season_closed")
    assert league.send("ann", 1)["season"] == DAY


def test_groups_are_listed_by_tier_and_number(league, clock):
    league.fill({f"p{number}": 1 for number in range(30)})
    clock.shift(timedelta(days=1))
    league.fill({"ann": 1, "bo": 1})
    api, path = league.api, "/v1/boards/league/groups"
    ok(api.put(f"{path}/silver-1", {"name": "Owls"}))
    assert refusal(api.put(f"{path}/tin-1", {"name": "Owls"})) == (400, "invalid")
    assert columns(ok(api.get(path)), "name", "tier") == [
        ("bronze-1", "bronze"),
        ("Owls", "silver"),
    ]
    found = ok(api.get(path, season=DAY, prefix="bronze-1", limit=2, cursor="bronze-1"))
    assert (columns(found, "group"), found["next_cursor"]) == (
        ["bronze-10", "bronze-11"],
        "bronze-11",
    )


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"league": LEAGUE | {"promote": 3}}, "promote"),
        ({"league": LEAGUE | {"tiers": ["a", "a"]}}, "twice"),
        ({"league": LEAGUE | {"tiers": ["Top tier"]}}, "Top tier"),
        ({"league": LEAGUE, "grouped": True}, "grouped"),
        ({"league": LEAGUE, "period": "none"}, "period"),
        ({"league": LEAGUE, "grace": 60}, "grace"),
        ({"league": LEAGUE, "columns": [{"name": "Zone"}]}, "columns"),
    ],
)
def test_a_league_that_cannot_work_is_refused(django_api, options, word):
    answer = django_api.put("/v1/boards/league", options)
    assert refusal(answer) == (400, "invalid")
    assert word in answer.json()["detail"]


def test_a_group_without_room_for_both_zones_relegates_nobody():
    league = League(("bronze", "silver", "gold"), 30, 2, 2)
    assert league.zones("silver", 3) == ("promotion", "promotion", None)
    assert league.zones("silver", 4) == ("promotion", "promotion", "relegation", "relegation")


def test_seats_are_exact_on_two_servers_across_a_roll_over(start_server, connect):
    apis = [connect(start_server("--workers=1")) for _ in range(2)]
    new_league(apis[0], period="manual")
    now, players = datetime.now(UTC), [f"p{number}" for number in range(61)]
    manual_seasons.schedule_season("league", "one", now, now + timedelta(days=1), "test")
    apis[0].board("league").fill(dict.fromkeys(players, 1))
    turn = datetime.now(UTC) + timedelta(seconds=1)
    manual_seasons.move_season("league", "one", None, turn, "test")
    manual_seasons.schedule_season("league", "two", turn, turn + timedelta(days=1), "test")

    def play(number):
        board = apis[number % 2].board("league")
        while (receipt := board.send(players[number // 2], number % 5))["season"] == "one":
            pass
        return receipt["user_id"], receipt["group"]

    seats = set(at_once(play, range(2 * len(players))))
    board = apis[1].board("league")
    tops = [board.page(season="one", group=f"bronze-{n}")["data"][0] for n in range(1, 22)]
    assert {user_id for user_id, group in seats if "silver" in group} == {
        e["user_id"] for e in tops
    }
    assert seats == set(Standing.objects.filter(season__slug="two").values_list("player", "group"))
    full = {f"silver-{n}": 3 for n in range(1, 8)} | {f"bronze-{n}": 3 for n in range(1, 14)}
    assert Counter(group for _, group in seats) == full | {"bronze-14": 1}


def test_a_time_before_the_season_wins_no_tie_against_its_start(league):
    league.send("ed", 9, at="2001-01-01T00:00:00Z")
    assert league.standing("ed")["reached_at"] == f"{DAY}T00:00:00Z"


@pytest.mark.stack("mysql")
def test_a_read_that_needs_a_seat_fails_alone_while_the_database_is_away(league, monkeypatch):
    def away(*_):
        raise OperationalError(2002, "away")

    league.api.board("main").send("ann", 1)
    queries = [RankQuery("main", None, [Page(0, 5)]), RankQuery("league", None, [Around("ann")])]
    assert [each.slices[0].total for each in read_many(queries)] == [1, 3]
    monkeypatch.setattr(sql, "fetch", away)
    plain, seated = read_many(queries)
    assert (plain.slices[0].total, seated.code) == (1, "unavailable")
