"""The pages of boards with columns, limits on results, replays and other periods."""

import random
import re
from datetime import UTC, datetime, timedelta
from html import unescape
from unittest.mock import patch

import pytest
import time_machine
from django.db import OperationalError

from rankings.history.archive import archive_due
from rankings.moderation.bans import ban_player
from rankings.pages import extras, progress, samples
from rankings.pages.wording import scoring_sentence, season_dates, season_title
from seasons import clock
from seasons.columns import Column
from seasons.models import Board, Season
from seasons.rules import Result
from tests.client import ok
from tests.pages.reading import ladder, league, matched, rows, visit, words
from tests.statements import statements_run

on_one_stack = pytest.mark.stack("sqlite")
PENALTY = Column("penalty", "Penalty", "low", 1, "time")


def replays(html):
    return [unescape(url) for url in re.findall(r'class="replay" href="([^"]*)" rel="nofo', html)]


def test_every_table_has_the_columns_under_their_headings(django_api):
    board = league(django_api)
    assert [row[0] for row in rows(visit(board))] == ["1", "2", "=3", "=3"]
    for html in (
        visit(board),
        visit(board, part="rows"),
        visit(board, "/embed"),
        visit(board, "/players/town"),
        visit(board, "/players/town", part="pin"),
        django_api.get("/", q=board.slug).text,
    ):
        assert "Rank Player Score P GD <Goals>" in words(html)
        assert "town 70 37 −5 40" in words(html)
        assert "<Goals>" not in html
    line = "89 · P 38 · GD 64 · <Goals> 93"
    assert f"city #1 {line}" in words(visit(board, "/search", q="city", part="rows"))
    assert "at position 1 P 38 · GD 64" in words(visit(board, "/distribution"))
    own = words(visit(board, "/players/city"))
    assert "P 38 GD 64 <Goals> 93" in own
    assert "All time P 38 · GD 64 · <Goals> 93" in own


def test_the_gap_is_in_whatever_decides(django_api):
    board = league(django_api)
    assert "Gap 8 in GD, to the next place" in words(visit(board, "/players/united"))
    assert "Gap 19 to the next place" in words(visit(board, "/players/town"))
    # So long a tie that the next place takes a second read.
    board.fill({f"p{n}": 89 for n in range(9)}, columns={"gd": 56, "goals": 90})
    assert "Gap 9 in <Goals>, to the next place" in words(visit(board, "/players/p8"))


def test_the_hall_of_fame_and_the_previous_season_have_columns(django_api):
    board = django_api.new_board(period="quarterly", columns=(PENALTY,))
    with time_machine.travel(datetime(2020, 5, 5, tzinfo=UTC)):
        board.send("ann", 3, columns={"penalty": 3725.5})
    with time_machine.travel(datetime(2020, 8, 8, tzinfo=UTC)):
        archive_due()
        previous = visit(board, season="previous")
        for html in (visit(board, "/history"), previous):
            assert "Q2 2020" in html
            assert "Score Penalty 1 a ann 3 1:02:05.5" in words(html)
        # It will be another season one day, so the page goes on asking.
        assert "?part=rows&amp;season=previous" in previous
    assert "No season has ended" in visit(django_api.new_board(), status=404, season="previous")


@on_one_stack
@pytest.mark.parametrize(
    ("options", "slug", "title", "dates"),
    [
        ({"period": "yearly"}, "2027", "2027", ""),
        (
            {"period": "weekly", "reset": "thu 18:00", "timezone": "Europe/Berlin"},
            *("2026-W53", "Week 53, 2026", "31 Dec, 18:00 – 7 Jan, 18:00 (Europe/Berlin)"),
        ),
        # Clocks there skip from 23:00 to midnight on this day.
        (
            {"period": "daily", "reset": "23:30", "timezone": "America/Nuuk"},
            *("2025-03-29", "March 29, 2025", "30 Mar, 00:30 – 30 Mar, 23:30 (America/Nuuk)"),
        ),
    ],
)
def test_a_season_has_its_title_and_dates(options, slug, title, dates):
    board = Board(**options)
    season = Season(board=board, **board.calendar.span_named(slug)._asdict())
    assert (season_title(season), season_dates(season)) == (title, dates)


@on_one_stack
def test_the_sentence_says_what_counts():
    columns = Column("played", order="none"), Column("gd", "GD"), PENALTY
    assert scoring_sentence(Board(columns=columns, counted=3, min_results=2, max_results=5)) == (
        "Each player’s best 3 results add up, and the highest score wins. Equal scores go by"
        " GD (higher wins), then Penalty (lower wins); after that, ties share a rank."
        " It takes 2 results to be ranked. Each player may enter up to 5 results."
    )


def test_a_player_is_told_how_many_results_they_lack(django_api):
    board = django_api.new_board(min_results=3)
    for user_id in ("ann", "bo", "bo", "bo", "cheat"):
        board.send(user_id, 1, user_name=f"Team <{user_id}>")
    ban_player("cheat", "command line", "cheating")
    found = visit(board, "/search", q="team")
    assert matched(found) == ["bo", "ann"]
    assert "Team <ann> 2 more results needed" in words(found)
    assert "2 more results needed" in visit(board, "/players/ann")
    board.send("ann", 1)
    assert "You are not ranked: 1 more result needed." in visit(board, "/players/ann", part="pin")
    for unknown in ("cheat", "nobody"):
        assert "needed" not in visit(board, f"/players/{unknown}", part="pin")
        assert "It takes 3 results" in visit(board, f"/players/{unknown}", part="rows")
    board.send("ann", 1)
    assert rows(visit(board, "/players/ann", part="pin")) == [("=1", "ann", "3")]


def test_only_a_public_https_replay_is_linked(django_api):
    board = django_api.new_board(rule="best", public_metadata=True)
    url = 'https://example.com/r?a=1&b="><script>%s'
    board.send("ann", 9, metadata={"replay_url": url})
    board.send("ann", 8, metadata={"replay_url": "https://example.com/worse"})
    others = [
        "javascript:alert(1)",
        "http://example.com",
        " https://a.b",
        "https://a.b\n",
        7,
        [url],
    ]
    for number, metadata in enumerate([*({"replay_url": each} for each in others), url, [1], None]):
        board.send(f"p{number}", 1, metadata=metadata)
    for html in (visit(board), visit(board, part="rows"), visit(board, "/embed")):
        assert replays(html) == [url]
        assert '"><script>' not in html
    with patch.object(extras, "add_metadata", side_effect=OperationalError):
        html = visit(board, part="rows")
    assert (len(rows(html)), replays(html)) == (10, [])
    ok(django_api.put(f"/v1/boards/{board.slug}", {"public_metadata": False}))
    with statements_run() as statements:
        assert replays(visit(board, part="rows")) == []
    assert "rankings_event" not in str(statements)


@on_one_stack
@pytest.mark.parametrize("options", [{}, {"counted": 3}, {"rule": "best"}, {"rule": "latest"}])
def test_a_history_from_the_last_results_alone_is_the_end_of_the_whole(options):
    chance, rule = random.Random(1), Board(columns=(PENALTY,), **options).scoring
    for _ in range(200):
        results = [
            Result(chance.randint(-2, 4), at, columns=(chance.randint(1, 3),)) for at in range(9)
        ]
        whole = rule.history(results)
        recent = rule.recent_history(whole[-1], results[5:])
        assert recent
        assert recent == whole[-len(recent) :]


@pytest.mark.parametrize("most_drawn", [500, 2])
def test_no_rank_is_drawn_for_a_day_short_of_results(django_api, monkeypatch, most_drawn):
    monkeypatch.setattr(samples, "MOST_IN_A_SEASON", 1)
    monkeypatch.setattr(progress, "MOST_EVENTS_DRAWN", most_drawn)
    board = django_api.new_board(min_results=3, columns=(PENALTY,))
    start = datetime.now(UTC)
    for day in range(4):
        with time_machine.travel(start + timedelta(day)):
            for _ in range(0 if day else 3):
                for user_id, penalty in ladder(5).items():
                    board.send(user_id, int(user_id == "p1"), columns={"penalty": penalty})
            board.send("ann", 0, columns={"penalty": 2.5})
            samples.sample_ranks(clock.now())
    season = Season.objects.get(board__slug=board.slug)
    drawn = progress.daily_ranks(season, "ann", progress.score_history(season, "ann"))
    # Behind p1, and those with penalties of 3 and 6, and then 9.
    assert [rank for _, rank in drawn.points] == [4, 5]
