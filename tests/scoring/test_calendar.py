from datetime import datetime

import pytest

from rankings.core.refusals import Refusal
from rankings.history.manual_seasons import schedule_season
from tests.client import columns, refusal

moment = datetime.fromisoformat


@pytest.fixture
def set_clock(time_machine):
    return lambda text: time_machine.move_to(moment(text), tick=False)


@pytest.mark.parametrize(
    ("period", "zone_and_reset", "season", "starts_at", "ends_at"),
    [
        ("monthly", "UTC", "2026-12", "2026-12-01T00:00Z", "2027-01-01T00:00Z"),
        ("monthly", "UTC", "2028-02", "2028-02-01T00:00Z", "2028-03-01T00:00Z"),
        ("monthly", "Europe/Berlin", "2026-03", "2026-02-28T23:00Z", "2026-03-31T22:00Z"),
        ("weekly", "UTC", "2026-W53", "2026-12-28T00:00Z", "2027-01-04T00:00Z"),
        ("weekly", "Asia/Kolkata", "2026-W01", "2025-12-28T18:30Z", "2026-01-04T18:30Z"),
        ("daily", "Pacific/Kiritimati", "2027-01-01", "2026-12-31T10:00Z", "2027-01-01T10:00Z"),
        ("daily", "America/New_York", "2026-03-08", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),
        ("daily", "America/New_York", "2026-11-01", "2026-11-01T04:00Z", "2026-11-02T05:00Z"),
        ("quarterly", "UTC", "2026-Q4", "2026-10-01T00:00Z", "2027-01-01T00:00Z"),
        ("quarterly", "Europe/Berlin", "2027-Q1", "2026-12-31T23:00Z", "2027-03-31T22:00Z"),
        ("yearly", "Asia/Tokyo", "2027", "2026-12-31T15:00Z", "2027-12-31T15:00Z"),
        ("daily", "UTC 18:00", "2026-12-31", "2026-12-31T18:00Z", "2027-01-01T18:00Z"),
        ("monthly", "UTC 5:30", "2026-12", "2026-12-01T05:30Z", "2027-01-01T05:30Z"),
        ("yearly", "America/Lima 20:00", "2026", "2026-01-02T01:00Z", "2027-01-02T01:00Z"),
        ("weekly", "UTC 18:00", "2026-W53", "2026-12-28T18:00Z", "2027-01-04T18:00Z"),
        ("weekly", "UTC Sunday", "2026-W53", "2027-01-03T00:00Z", "2027-01-10T00:00Z"),
        ("weekly", "Europe/Berlin thu 18:00", "2026-W13", "2026-03-26T17:00Z", "2026-04-02T16:00Z"),
        # Berlin's clocks skip 02:30 on the first of these days, and show it twice on the second.
        ("daily", "Europe/Berlin 02:30", "2026-03-29", "2026-03-29T01:30Z", "2026-03-30T00:30Z"),
        ("daily", "Europe/Berlin 02:30", "2026-10-25", "2026-10-25T00:30Z", "2026-10-26T01:30Z"),
        # Clocks there change at midnight: one of these days has none, the other has two.
        ("daily", "America/Havana", "2025-03-09", "2025-03-09T05:00Z", "2025-03-10T04:00Z"),
        ("daily", "America/Havana", "2025-11-02", "2025-11-02T04:00Z", "2025-11-03T05:00Z"),
    ],
)
def test_a_season_includes_its_start_and_excludes_its_end(
    django_api, set_clock, period, zone_and_reset, season, starts_at, ends_at
):
    timezone, _, reset = zone_and_reset.partition(" ")
    board = django_api.new_board(period=period, timezone=timezone, reset=reset)
    start, end = moment(starts_at), moment(ends_at)

    def season_at(time):
        set_clock(time.isoformat())
        return board.send("a", 1)["season"]

    tick = datetime.resolution
    assert season_at(start - tick) < season
    assert season_at(start) == season
    assert season_at(end - tick) == season
    assert season_at(end) > season
    assert board.page(season="previous")["season"] == season
    assert board.table(season=season) == [(1, "a", 2)]
    listed = board.seasons()[season]
    assert (moment(listed["starts_at"]), moment(listed["ends_at"])) == (start, end)


def test_a_new_season_starts_empty_without_waiting_for_a_job(django_api, set_clock):
    set_clock("2026-05-31T23:59:59Z")
    board = django_api.new_board(period="monthly")
    board.send("a", 5)

    set_clock("2026-06-01T00:00:00Z")

    assert board.page() == {"board": board.slug, "season": "2026-06", "total": 0, "data": []}
    assert refusal(board.get("/a")) == (404, "not_ranked")
    assert board.send("a", 1)["score"] == 1
    assert board.table(season="2026-05") == [(1, "a", 5)]


def test_late_results_are_taken_only_during_the_grace(django_api, set_clock):
    board = django_api.new_board(period="monthly", grace=600)
    in_may = "2026-05-31T23:00:00Z"

    set_clock("2026-06-01T00:09:59Z")
    assert board.send("a", 1, at=in_may)["season"] == "2026-05"

    set_clock("2026-06-01T00:10:01Z")
    assert refusal(board.post("a", 1, at=in_may)) == (409, "season_closed")
    assert refusal(board.post("a", 1, at="2020-01-01T00:00:00Z")) == (409, "season_closed")
    assert board.table(season="2026-05") == [(1, "a", 1)]


def test_a_time_may_be_five_minutes_ahead_and_no_more(django_api, set_clock):
    set_clock("2026-05-31T23:58:00Z")
    board = django_api.new_board(period="monthly")

    assert board.send("a", 1, at="2026-06-01T00:03:00Z")["season"] == "2026-06"
    assert refusal(board.post("a", 1, at="2026-06-01T00:03:01Z")) == (400, "invalid")
    assert board.table() == []


def test_a_season_is_upcoming_then_open_then_closing(django_api, set_clock):
    set_clock("2026-05-31T23:58:00Z")
    board = django_api.new_board(period="monthly")
    board.send("a", 1, at="2026-06-01T00:00:00Z")

    states = []
    for now in ["2026-05-31T23:59:59Z", "2026-06-01T00:00:00Z", "2026-07-01T00:00:00Z"]:
        set_clock(now)
        states.append(board.seasons()["2026-06"]["state"])

    assert states == ["upcoming", "open", "closing"]
    assert isinstance(board.seasons()["2026-06"]["revision"], int)


def test_a_retry_answers_from_its_own_season_even_once_that_has_closed(django_api, set_clock):
    set_clock("2026-05-20T12:00:00Z")
    board = django_api.new_board(period="monthly")
    board.send("a", 5, event_id="match", at="2026-05-20T11:00:00Z")
    board.send("a", 2)

    set_clock("2026-06-20T12:00:00Z")
    for fields in [{}, {"at": "2026-05-20T11:00:00Z"}]:
        retry = board.send("a", 5, event_id="match", **fields)
        assert (retry["duplicate"], retry["season"], retry["score"]) == (True, "2026-05", 7)

    assert refusal(board.post("a", 6, event_id="match")) == (409, "event_conflict")
    assert board.table() == []


def test_a_profile_lists_the_finish_of_every_season(django_api, set_clock):
    set_clock("2026-05-20T12:00:00Z")
    board = django_api.new_board(period="monthly")
    board.fill({"a": 1, "b": 2})
    set_clock("2026-06-20T12:00:00Z")
    board.send("a", 3)

    finishes = {"data": django_api.get("/v1/players/a").json()["finishes"]}

    assert sorted(columns(finishes, "board", "season", "rank", "score")) == [
        (board.slug, "2026-05", 2, 1),
        (board.slug, "2026-06", 1, 3),
    ]


@pytest.mark.parametrize(
    ("period", "seasons"),
    [
        ("monthly", ["2026-13", "2026-1", "2026-W01", "all", "0000-01", "２０２６-01"]),
        ("weekly", ["2025-W53", "2026-W00", "2026-01"]),
        ("daily", ["2026-02-30", "20260101", "2026-01"]),
        ("quarterly", ["2026-Q0", "2026-Q5", "2026-q1", "2026-Q01", "2026-Q", "2026"]),
        ("yearly", ["26", "2026-01", "0001", "2026-Q1"]),
        ("none", ["2026-01", "ALL", "previous"]),
        ("manual", ["spring", "previous"]),
    ],
)
def test_a_name_outside_the_boards_calendar_is_an_unknown_season(api, period, seasons):
    board = api.new_board(period=period)

    for season in seasons:
        assert refusal(board.get(season=season)) == (404, "unknown_season"), season


def test_a_manual_board_takes_no_score_outside_a_season(api):
    board = api.new_board(period="manual")

    assert refusal(board.post("a", 1)) in [(404, "unknown_season"), (409, "season_closed")]
    assert board.seasons() == {}


def test_the_previous_manual_season_is_the_one_that_ended_last(django_api, set_clock):
    set_clock("2026-01-01T00:00Z")
    board = django_api.new_board(period="manual")

    def schedule(slug, month):
        start, end = (moment(f"2026-0{month}-{day}T00:00Z") for day in ("01", "20"))
        schedule_season(board.slug, slug, start, end, "test")

    schedule("spring", 3)
    schedule("summer", 6)

    for now, previous in [("03-25", "spring"), ("06-10", "spring"), ("06-20", "summer")]:
        set_clock(f"2026-{now}T00:00Z")
        assert board.page(season="previous")["season"] == previous
    with pytest.raises(Refusal, match="season cannot be 'previous'"):
        schedule("previous", 9)
