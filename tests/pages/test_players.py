import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from rankings.core import sort_keys
from rankings.history.archive import archive_due
from rankings.jobs.registry import all_jobs
from rankings.pages import progress, quantiles, samples
from rankings.pages.models import DayQuantiles, RankSample
from seasons import clock
from seasons.models import Season
from tests.client import ok
from tests.pages.reading import ladder, rows, visit, words

DAY = 24 * 3600 * clock.SECOND


def test_a_player_has_a_rank_a_gap_and_four_neighbours_each_side(local_board):
    local_board.fill({name: 10 * points for name, points in ladder(20).items()})
    html = visit(local_board, "/players/p7")
    assert [row[1] for row in rows(html)] == [f"p{number}" for number in range(3, 12)]
    for fact in ("Rank 7 of 20", "Score 140", "Percentile 70%", "Gap 10 to the next place"):
        assert fact in words(html)
    assert f'"og:description" content="Rank 7 of 20 on {local_board.slug} (All time)' in html
    assert "nobody is ahead" in visit(local_board, "/players/p1")
    path = f"/leaderboards/{local_board.slug}/players/p7"
    listing = ok(local_board.api.get(path, {"Accept": "application/json"}))
    assert listing == local_board.around("p7")


def test_a_player_opened_under_another_country_is_pointed_to(local_board):
    local_board.send("ann", 1, country="SE")
    local_board.send("bo", 2)
    html = visit(local_board, "/players/ann", 404, country="NO")
    assert "Not ranked in Norway This player is listed under Sweden, and has rank 2" in words(html)
    assert f'href="/leaderboards/{local_board.slug}/players/ann">See their' in html
    assert "under no country" in visit(local_board, "/players/bo", country="NO", part="rows")
    elsewhere = local_board.api.new_board()
    assert "all it takes" in visit(elsewhere, "/players/ann", 404, country="NO")


def test_every_season_has_the_apis_finishes_and_marks_ties(django_api):
    board = django_api.new_board(period="monthly")
    for month, rival in [(1, 5), (2, 9), (3, 1), (4, 5)]:
        with time_machine.travel(datetime(2026, month, 9, tzinfo=UTC)):
            board.fill({"ann": 5, "bo": rival})
    with time_machine.travel(datetime(2026, 4, 10, tzinfo=UTC)):
        archive_due()
        finishes = ok(django_api.get("/v1/players/ann"))["finishes"]
        shown = words(visit(board, "/players/ann")).partition("Every season")[2]
    assert [finish["rank"] for finish in finishes] == [1, 1, 2, 1]
    assert re.findall(r"(=?\d) of 2 5", shown) == ["=1", "1", "2", "=1"]


def test_the_gap_reaches_over_a_long_tie(local_board):
    local_board.fill({"top": 50, "next": 12} | {f"t{number:02}": 5 for number in range(30)})
    for number in range(7):
        assert "Gap 7 to the next" in words(visit(local_board, f"/players/t{number**2 % 30:02}"))


@pytest.mark.parametrize(("method", "ending"), [("PUT", "/ban"), ("DELETE", "")])
def test_banned_and_erased_players_appear_nowhere(django_api, method, ending):
    board = django_api.new_board(period="monthly")
    for month in (3, 4):
        with time_machine.travel(datetime(2026, month, 9, tzinfo=UTC)):
            board.send("cheat", 99, user_name="Mallory")
            board.send("ann", 1)
            samples.sample_ranks(clock.now())
    with time_machine.travel(datetime(2026, 4, 10, tzinfo=UTC)):
        archive_due()

        def sightings():
            pages = [django_api.get("/").text, visit(board, "/history")]
            for season in ("2026-03", ""):
                for suffix in ("", "/embed", "/players/ann", "/players/cheat"):
                    path = f"/leaderboards/{board.slug}{suffix}"
                    pages.append(django_api.get(path, season=season).text)
                pages.append(visit(board, "/search", q="mal", part="rows", season=season))
                pages.append(visit(board, "/players/cheat", part="pin", season=season))
            return {"Mallory" in html for html in pages}

        assert sightings() == {True}
        assert django_api.write(method, f"/v1/players/cheat{ending}").is_success
        assert sightings() == {False}
    assert RankSample.objects.filter(player="cheat").exists() == (method == "PUT")


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize(
    ("rule", "whole", "latest_three"),
    [
        ("add", [4, 13, 15, 16, 19], [15, 16, 19]),
        ("best", [4, 9, 9, 9, 9], [9, 9, 9]),
        ("latest", [4, 9, 2, 1, 3], [2, 1, 3]),
    ],
)
def test_the_score_chart_follows_the_rule(django_api, monkeypatch, rule, whole, latest_three):
    board = django_api.new_board(rule=rule)
    for day, points in [(2, 9), (1, 4), (3, 2), (4, 1), (5, 3)]:
        board.send("ann", points, at=f"2026-01-0{day}T00:00:00Z")
    season = Season.objects.get(board__slug=board.slug)

    def drawn():
        return [step.tally.score for step in progress.score_history(season, "ann")]

    assert drawn() == whole
    assert f"Score over the season: from 4 to {whole[-1]}" in visit(board, "/players/ann")
    monkeypatch.setattr(progress, "MOST_EVENTS_DRAWN", 2)
    assert drawn() == latest_three


def test_ranks_are_kept_once_a_day_and_drawn(local_board):
    job = all_jobs()["sample_ranks"]
    local_board.fill(ladder(5))
    with time_machine.travel(datetime.now(UTC) - timedelta(1), tick=False):
        assert job.due()
        assert job.work(lambda *_: None) == job.work(lambda *_: None) == "Kept 5 ranks."
        assert not job.due()
    assert job.due()
    assert RankSample.objects.count() == 5
    local_board.send("p4", 100)
    assert "Overall rank by day: from 4 to 1" in visit(local_board, "/players/p4")
    assert "estimates" not in visit(local_board, "/players/p4")


def test_a_player_far_from_the_top_gets_estimated_ranks(local_board, monkeypatch):
    monkeypatch.setattr(samples, "MOST_IN_A_SEASON", 3)
    with time_machine.travel(datetime.now(UTC) - timedelta(1), tick=False):
        local_board.fill(ladder(90))
        samples.sample_ranks(clock.now())
    local_board.send("p70", 100)
    local_board.send("newcomer", 50)
    html = visit(local_board, "/players/p70")
    assert "Overall rank by day: from 70 to 1" in html
    assert "Past ranks are estimates" in html
    assert "estimates" not in visit(local_board, "/players/p2")
    assert "Nothing to draw yet" in visit(local_board, "/players/newcomer")


def test_a_season_that_has_ended_promises_no_chart_of_ranks(django_api):
    board = django_api.new_board(period="yearly")
    with time_machine.travel(datetime(2020, 6, 1, tzinfo=UTC)):
        board.send("ann", 1)
    html = visit(board, "/players/ann?season=2020")
    assert "Score over the season" in html
    assert "Overall rank by day" not in html


@pytest.mark.parametrize(("order", "ties"), [("high", "shared"), ("low", "earliest")])
def test_an_estimated_rank_is_within_a_twentieth(django_api, order, ties):
    board, start = django_api.new_board(order=order, ties=ties), datetime(2026, 1, 1, tzinfo=UTC)
    # Long ties at one end, and wide gaps at the other.
    results = {f"p{n}": (n**4 // 10**8 - 5, start + timedelta(seconds=n**2)) for n in range(600)}
    events = [board.event(who, points, at=at.isoformat()) for who, (points, at) in results.items()]
    ok(django_api.post("/v1/batches", {"scores": events}))
    season = Season.objects.get(board__slug=board.slug)
    packed = quantiles.quantiles_of(season, len(results))
    for rank, who, score in board.table():
        reached_at = clock.from_datetime(results[who][1])
        key = sort_keys.sort_key(season.board, score, reached_at, who)
        estimate = quantiles.estimate_rank(season.board, packed, key)
        assert abs(estimate - rank) <= rank / 20


def test_25_million_players_need_few_quantiles():
    assert len(list(quantiles._positions(25_000_000))) < 330


def test_an_avatar_shows_the_first_letter_of_the_name(local_board):
    for number, name in enumerate(["[EU] ann", "\u202ebo", "🦊", "<>"]):
        local_board.send(number, -number, user_name=name)
    initials = re.findall(r'class="avatar [^>]*>([^<]*)', visit(local_board, "/players/1"))
    assert initials == ["b", "E", "b", "🦊", "&lt;"]


def test_a_link_preview_says_when_its_rank_is_within_a_country(local_board):
    local_board.fill(ladder(3))
    local_board.send("ann", 0, country="SE")
    assert 'content="Rank 1 of 1 in Sweden on ' in visit(local_board, "/players/ann", country="SE")


def test_rank_samples_are_bounded(django_api, monkeypatch):
    for name, value in [("MOST_IN_A_DAY", 14), ("DAYS_KEPT", 2), ("_CHUNK", 3)]:
        monkeypatch.setattr(samples, name, value)
    for _ in range(2):
        django_api.new_board().fill(ladder(20))
    for day in range(4):
        assert samples.sample_ranks(clock.now() + day * DAY) == 14
    assert (RankSample.objects.count(), DayQuantiles.objects.count()) == (28, 4)
    assert set(RankSample.objects.values_list("player", "rank")) == {
        (f"p{rank}", rank) for rank in range(1, 8)
    }


def bars(html):
    found = re.findall(r"<title>(\d+)(?: – (\d+))?: (\d+)</title>", html)
    return [(int(low), int(high or low), int(count)) for low, high, count in found]


def test_a_small_boards_distribution_is_exact(local_board):
    local_board.fill({"a": 1, "b": 1, "c": 2, "d": 5})
    html = visit(local_board, "/distribution")
    assert bars(html) == [(1, 1, 2), (2, 2, 1), (5, 5, 1)]
    assert "Top 50% 2 at position 2" in words(html)
    assert "estimates" not in html


def test_a_large_boards_distribution_is_close_and_its_cut_offs_exact(local_board):
    scores = {f"p{number}": number**2 // 5000 for number in range(1, 1235)}
    local_board.fill(scores)
    html = visit(local_board, "/distribution")
    assert sum(count for *_, count in bars(html)) == 1234
    for low, high, count in bars(html):
        assert abs(count - sum(low <= each <= high for each in scores.values())) <= 7
    assert f"Top 10% {scores['p1111']} at position 124" in words(html)
    assert "estimates" in html
