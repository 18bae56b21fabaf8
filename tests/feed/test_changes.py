"""GET /v1/changes."""

import random
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
import time_machine
from django.db import connection, transaction

from rankings.deletion.actions import delete_board
from rankings.feed import reading
from rankings.files import scratch
from rankings.files.importing import apply, checked
from rankings.files.parsers.options import FileOptions
from rankings.files.scorefiles import ScoreFile
from rankings.index import journal, retention
from rankings.index.journal import Change
from rankings.jobs.schedule import run_what_is_due
from rankings.models import JournalEntry
from rankings.moderation.bans import ban_player, unban_player
from rankings.moderation.erasure import erase_player
from rankings.scoring.changes import set_profile
from seasons.columns import Column
from seasons.leagues import League
from tests.client import bearer, ok, refusal
from tests.concurrency import PATIENCE_SECONDS
from tests.feed.readers import HttpFeed, fields, rebuild, stored_standings
from tests.moderation.moderator import Moderator


def in_days(days):
    return time_machine.travel(datetime.now(UTC) + timedelta(days=days))


def create_team_board(source):
    source.api.put("/v1/boards/teams", {"teams_of": source.slug}).raise_for_status()
    return source.api.board("teams")


def test_a_change_has_its_standing_whole(django_api, feed):
    board = django_api.new_board(decimals=2, columns=(Column("gd"),))
    with time_machine.travel("2031-03-10T12:00:00Z", tick=False):
        board.send("ann", 1, at="2031-03-10T10:00:00Z", columns={"gd": 2})
        for _ in range(2):
            board.send("ann", 0.25, event_id="/m2", at="2031-03-10T11:00:00Z", columns={"gd": -5})
    first, second = feed.news()
    assert "event_id" not in first
    assert first["id"] != second.pop("id")
    assert first["revision"] < second.pop("revision")
    assert second == {
        "type": "score",
        "at": "2031-03-10T12:00:00Z",
        "board": board.slug,
        "season": "all",
        "user_id": "ann",
        "event_id": "/m2",
        "points": Decimal("0.25"),
        "score": Decimal("1.25"),
        "columns": {"gd": -3},
        "reached_at": "2031-03-10T11:00:00Z",
        "ranked": True,
    }
    assert feed.news() == []


def test_every_type_of_change_is_told(django_api, feed):
    moderator, board = Moderator(django_api), django_api.new_board(period="daily")
    with time_machine.travel("2031-03-10T12:00:00Z"):
        board.fill({"ann": 3, "bo": 1})
        moderator.restore(moderator.void(board=board.slug, user_id="ann"))
        moderator.ban("ann")
        board.send("ann", 1)
        moderator.unban("ann")
        set_profile("ann", user_name="Ann")
    with time_machine.travel("2031-03-11T02:00:00Z"):
        run_what_is_due()
        told = feed.news()
        moderator.erase("bo")
    assert fields(told + feed.news(), "type", "user_id", "score", "ranked") == [
        ("score", "ann", 3, True),
        ("score", "bo", 1, True),
        ("void", "ann", None, False),
        ("restore", "ann", 3, True),
        ("ban", "ann", 3, False),
        ("score", "ann", 4, False),
        ("unban", "ann", 4, True),
        ("profile", "ann", None, None),
        ("season.archived", None, None, None),
        ("erase", "bo", None, False),
        ("season.corrected", None, None, None),
    ]


def test_a_reader_rebuilds_every_standing_whatever_its_pages(django_api, feed):
    chance, moderator = random.Random(1), Moderator(django_api)
    options = {"rule": "add", "min_results": 2}, {"rule": "best", "decimals": 1}, {"rule": "latest"}
    boards = [django_api.new_board(**each) for each in options]
    boards.append(clans := django_api.new_board(grouped=True))
    boards.append(django_api.new_board(league=League(("bronze", "silver"), 4, 1, 1)))
    create_team_board(clans)
    players, told = [f"p{number}" for number in range(12)], []
    for _ in range(50):
        board, playing = chance.choice(boards), chance.sample(players, 5)
        group = {"group": chance.choice(["red", "p1"])} if board is clans else {}
        board.fill({each: chance.randint(1, 50) for each in playing}, **group)
        action = chance.choice([ban_player, unban_player, erase_player, None])
        if action:
            action(playing[0], "test")
        else:
            moderator.void(board=board.slug, user_id=playing[0])
        told += feed.news(limit=chance.randint(1, 7))
        assert rebuild(told) == stored_standings()
    assert len({change["id"] for change in told}) == len(told)
    assert rebuild(HttpFeed(django_api).news(limit=13)) == stored_standings()


def test_what_is_erased_is_told_to_no_later_reader(django_api, feed):
    django_api.new_board().fill({"ann": 3, "bo": 1}, event_id="m1")
    set_profile("cy", user_name="Cy")
    for user_id in ("ann", "cy"):
        set_profile(user_id, user_name="Another")
        erase_player(user_id, "test")
    assert fields(feed.news(), "type", "user_id", "score", "event_id") == [
        ("score", "bo", 1, "m1"),
        ("erase", "ann", None, None),
        ("erase", "cy", None, None),
    ]


def test_a_team_is_not_erased_with_its_member(django_api, feed):
    clans = django_api.new_board(grouped=True)
    teams = create_team_board(clans)
    clans.fill({"ann": 3, "bo": 1}, group="red")
    feed.news()
    erase_player("ann", "test")
    assert fields(feed.news(), "type", "board", "group", "user_id", "team", "score") == [
        ("erase", clans.slug, "red", "ann", None, None),
        ("score", teams.slug, None, "red", True, 1),
    ]


def test_a_team_board_made_later_tells_the_totals_that_it_starts_with(django_api, feed):
    clans = django_api.new_board(grouped=True)
    clans.fill({"ann": 3, "bo": 1}, group="red")
    create_team_board(clans)
    told = feed.news()
    assert fields(told, "user_id", "score")[-1] == ("red", 4)
    assert rebuild(told) == stored_standings()


def test_a_board_that_is_made_again_starts_empty_for_a_reader_too(django_api, feed):
    django_api.new_board(slug="cup").fill({"ann": 3, "bo": 1})
    told = feed.news()
    erase_player("ann", "test")
    delete_board("cup", "test")
    django_api.new_board(slug="cup").send("cy", 2)
    news = feed.news()
    assert fields(news, "type", "board", "user_id") == [
        ("erase", None, "ann"),
        ("board.deleted", "cup", None),
        ("score", "cup", "cy"),
    ]
    assert rebuild(told + news) == stored_standings()
    assert HttpFeed(django_api, ["main"]).news() == []


def test_a_season_that_a_failed_import_made_goes_for_a_reader_too(
    django_api, feed, tmp_path, monkeypatch
):
    monkeypatch.setattr(scratch, "ROWS_IN_A_CHUNK", 1)
    (file := tmp_path / "old.csv").write_text("id,score,date\nann,1,2021-03-01\nbo,2,2021-03-01\n")
    told = []

    def kill(done, total):
        told.extend(feed.news())
        raise KeyboardInterrupt

    with checked(ScoreFile(file, FileOptions("main"))) as plan, suppress(KeyboardInterrupt):
        apply(plan, "test", progress=kill)
    run_what_is_due()
    assert rebuild(told)
    assert rebuild(told + feed.news()) == stored_standings() == {}


def test_a_limited_key_hears_of_its_own_boards_and_their_players(django_api, feed, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_LOOKED_AT", 2)
    own, secret = (django_api.new_board(visibility="private") for _ in range(2))
    for board, user_id in ((secret, "cy"), (django_api.new_board(), "bo"), (own, "ann")):
        board.send(user_id, 1)
        set_profile(user_id, user_name="Renamed")
    erase_player("cy", "test")
    limited = HttpFeed(django_api, [own.slug])
    assert fields(limited.news(), "type", "user_id") == [("score", "ann"), ("profile", "ann")]
    assert len(feed.news()) == 5
    assert limited.cursor == feed.cursor


def test_a_new_reader_goes_on_from_an_export(django_api):
    board = django_api.new_board()
    season = board.send("ann", 3)["season"]
    export = django_api.get(
        f"/v1/boards/{board.slug}/seasons/{season}/export", bearer(django_api.key)
    )
    board.send("bo", 1)
    reader = HttpFeed(django_api, cursor=export.headers["Rostrum-Cursor"])
    assert "ann" in export.text
    assert fields(reader.news(), "user_id") == [("bo",)]


def test_a_cursor_expires_rather_than_skip_a_change(django_api, feed):
    board = django_api.new_board()
    board.send("ann", 1)
    board.fill({"bo": 1, "cy": 1})
    ann, bo, _ = feed.news()
    with in_days(2):
        board.send("di", 1)
        list(retention.prune())
        for cursor in (ann["id"], bo["id"], "5-5", "fffffffffffffff-1"):
            assert refusal(feed.get(cursor=cursor)) == (410, "cursor_expired")
        for reader in (feed, HttpFeed(django_api)):
            assert fields(reader.news(), "user_id") == [("di",)]


@pytest.mark.parametrize("query", [{"cursor": "1"}, {"cursor": "é-1"}, {"limit": 1001}])
def test_a_bad_query_is_refused(feed, query):
    assert refusal(feed.get(**query)) == (400, "invalid")


def test_a_reader_with_no_cursor_starts_after_a_leap_in_the_ids(django_api, feed):
    board = django_api.new_board()
    JournalEntry.objects.create(pk=journal.head().id + 10**6, token=1, at=0, changes=b"\x90")
    board.send("ann", 1)
    assert fields(feed.news(), "user_id") == [("ann",)]


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("commits", [True, False])
def test_a_commit_that_is_overtaken_is_waited_for(django_api, feed, monkeypatch, commits):
    board, has_id, is_awaited = django_api.new_board(), threading.Event(), threading.Event()
    board.send("ann", 1)

    def slow_commit():
        with transaction.atomic():
            journal.append([Change("profile", user_id="slow")])
            has_id.set()
            is_awaited.wait(PATIENCE_SECONDS)
            transaction.set_rollback(not commits)
        connection.close()

    def fill_gaps(gaps, real=journal.fill_gaps):
        if gaps:
            is_awaited.set()
        real(gaps)

    feed.news()
    slow = threading.Thread(target=slow_commit)
    slow.start()
    has_id.wait(PATIENCE_SECONDS)
    journal.append([Change("profile", user_id="quick")])
    monkeypatch.setattr(journal, "fill_gaps", fill_gaps)
    assert [each["user_id"] for each in ok(feed.get(cursor=feed.cursor))["data"]] == [
        *["slow"] * commits,
        "quick",
    ]
    slow.join()
