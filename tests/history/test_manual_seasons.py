from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from rankings.audit.models import AuditEntry
from rankings.history import archive
from tests.client import refusal
from tests.factories import SeasonFactory


@pytest.fixture
def cup(django_api, clock):
    board = django_api.new_board(period="manual", timezone="Europe/Berlin")
    season(board, "schedule spring --starts 2031-03-01 --ends 2031-04-01 --reason launch")
    season(board, "schedule summer --starts 2031-06-01 --ends 2031-07-01")
    board.send("a", 5)
    return board


def season(board, words):
    action, *rest = words.split()
    out = StringIO()
    call_command("season", action, board.slug, *rest, stdout=out)
    return out.getvalue()


def states(board):
    return {slug: details["state"] for slug, details in board.seasons().items()}


def test_a_season_is_extended_then_closed_then_archived_after_its_grace(cup, clock):
    answer = season(cup, "extend spring --ends 2031-06-01")
    assert answer.endswith("open: 2031-02-28 23:00:00 UTC to 2031-05-31 22:00:00 UTC.\n")

    season(cup, "close spring")
    assert states(cup) == {"spring": "closing", "summer": "upcoming"}
    assert refusal(cup.post("b", 9)) == (409, "season_closed")
    cup.send("b", 7, at="2031-03-09T00:00:00Z")
    clock.shift(timedelta(seconds=300))
    archive.archive_due()

    assert states(cup)["spring"] == "archived"
    assert cup.table() == [(1, "b", 7), (2, "a", 5)]
    trail = AuditEntry.objects.order_by("pk").values_list("actor", "action", "reason")[1:]
    assert trail[0] == ("command line", "schedule season", "launch")
    assert [entry[1] for entry in list(trail)[2:]] == ["extend season", "close season"]


def test_skipping_the_grace_archives_at_once(cup):
    assert "is archived" in season(cup, "close spring --skip-grace")
    assert cup.table() == [(1, "a", 5)]
    with pytest.raises(CommandError, match="has closed"):
        season(cup, "extend spring --ends 2031-05-01")


def test_a_season_without_scores_is_cancelled_or_archived_empty(cup, clock):
    season(cup, "cancel summer")
    season(cup, "schedule empty --starts 2031-06-01 --ends 2031-06-02")
    clock.shift(timedelta(days=100))
    archive.archive_due()
    assert states(cup) == {"spring": "archived", "empty": "archived"}
    assert cup.table(season="empty") == []


def test_what_cannot_be_done_is_refused_by_its_cause(cup, django_api):
    before = cup.seasons()
    for words, cause in {
        "schedule may --starts 2031-03-31 --ends 2031-05-01": "would overlap 'spring'",
        "schedule may --starts 2031-05-02 --ends 2031-05-01": "must be after the start",
        "schedule may --starts 2031-05-02": "--ends is needed",
        "schedule may --starts 9998-01-01 --ends 9999-01-01": "must be between",
        "schedule May --starts 2031-05-01 --ends 2031-05-02": "must be 1 to 50",
        "schedule spring --starts 2031-05-01 --ends 2031-05-02": "already exists",
        "extend spring --ends 2031-06-02": "would overlap 'summer'",
        "extend spring --ends 2031-03-20": "must be after 2031-04-01 00:00:00 Europe/Berlin",
        "close summer": "has not begun",
        "close winter": "does not exist",
        "cancel spring": "has scores",
    }.items():
        with pytest.raises(CommandError, match=cause):
            season(cup, words)
    with pytest.raises(CommandError, match="the calendar sets its seasons"):
        season(django_api.board("main"), "schedule may --starts 2031-05-01 --ends 2031-05-02")
    assert cup.seasons() == before


def test_a_season_scheduled_in_the_past_warns_and_can_be_cancelled_once_archived(cup):
    warned = StringIO()
    times = "--starts", "2030-05-01", "--ends", "2030-05-02"
    call_command("season", "schedule", cup.slug, "may", *times, stdout=StringIO(), stderr=warned)
    assert "in the past" in warned.getvalue()
    archive.archive_due()
    assert states(cup)["may"] == "archived"

    season(cup, "cancel may")

    assert "may" not in states(cup)
    assert "is upcoming" in season(cup, "schedule may --starts 2031-05-01 --ends 2031-05-02")


def test_a_season_can_start_in_the_minute_in_which_the_last_was_closed(cup, clock):
    clock.shift(timedelta(seconds=20))
    season(cup, "close spring")

    season(cup, "schedule next --starts 2031-03-10T11:00 --ends 2031-04-01")

    assert cup.send("b", 1)["season"] == "next"
    assert cup.seasons()["next"]["starts_at"] == cup.seasons()["spring"]["ends_at"]
    with pytest.raises(CommandError, match="has ended already"):
        season(cup, "close spring")


def test_a_season_moves_while_its_scores_stay_inside(cup):
    cup.send("b", 1, at="2031-03-05T12:00:00Z")
    for words, cause in {
        "move spring --starts 2031-03-06": "a score from 2031-03-05 13:00:00 Europe/Berlin",
        "move spring --ends 2031-03-09": "leave out a score from 2031-03-10",
        "move spring --ends 2031-06-02": "would overlap 'summer'",
        "move spring --starts 2031-03-01": "has those times already",
        "move spring": "Give --starts, --ends or both",
    }.items():
        with pytest.raises(CommandError, match=cause):
            season(cup, words)

    season(cup, "move spring --starts 2031-03-05T13:00 --ends 2031-03-20")
    season(cup, "move summer --starts 2031-03-20")

    assert refusal(cup.post("c", 1, at="2031-03-04T00:00:00Z")) == (409, "season_closed")
    assert cup.seasons()["summer"]["starts_at"] == "2031-03-19T23:00:00Z"
    assert cup.table() == [(1, "a", 5), (2, "b", 1)]
    assert AuditEntry.objects.filter(action="move season").count() == 2


def test_an_archived_season_moves_but_does_not_reopen(cup):
    season(cup, "close spring --skip-grace")
    assert "is archived: 2031-01-31" in season(cup, "move spring --starts 2031-02-01")
    with pytest.raises(CommandError, match="cannot reopen"):
        season(cup, "move spring --ends 2031-04-01")
    with pytest.raises(CommandError, match="has scores"):
        season(cup, "cancel spring")


def test_one_pass_archives_the_ended_season_of_every_board(site):
    now = timezone.now()
    ended = SeasonFactory.create_batch(2, board__grace=0, ends_at=now - timedelta(minutes=1))
    SeasonFactory(board__grace=0, ends_at=now + timedelta(hours=1))
    assert set(archive.archive_due()) == set(ended)
