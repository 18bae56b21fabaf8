"""GET /v1/players/{id}, for a player of many seasons."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from rankings.history import archive
from tests.client import ok, refusal
from tests.statements import statements_run

FIRST_DAY = datetime(2031, 3, 1, 10, tzinfo=UTC)
DAYS = 12
FIELDS = ("board", "season", "rank", "position", "total", "percentile", "score")


@pytest.fixture
def boards(django_api):
    """Two daily boards whose last season alone is live, and two boards with no seasons."""
    daily = [django_api.new_board(period="daily", ties=ties) for ties in ("shared", "earliest")]
    endless = [django_api.new_board(), django_api.new_board()]
    with time_machine.travel(FIRST_DAY) as clock:
        for day in range(DAYS):
            clock.move_to(FIRST_DAY + timedelta(days=day))
            for board in daily + endless:
                board.fill({"a-cheat": 9, "bo": 5})
                board.fill({"ann": day, "zed": 7})
        archive.archive_due()
        yield daily + endless


def pages(api, **params):
    cursor = ""
    while cursor is not None:
        career = ok(api.get("/v1/players/ann", cursor=cursor, **params))
        yield [tuple(finish[name] for name in FIELDS) for finish in career["finishes"]]
        cursor = career["next_cursor"]


def test_the_pages_hold_each_season_once_as_its_own_table_has_it(django_api, boards, monkeypatch):
    # Left to a job, re-ranking has yet to close the gaps that the ban leaves.
    monkeypatch.setattr("rankings.history.archive.ROWS_IN_A_REQUEST", 0)
    assert django_api.put("/v1/players/a-cheat/ban", b"").is_success
    standings = [board.standing("ann", season=each) for board in boards for each in board.seasons()]
    standings.sort(key=lambda each: each["board"])
    standings.sort(key=lambda each: each["season"].replace("all", ""), reverse=True)
    expected = [tuple(each[name] for name in FIELDS) for each in standings]

    assert list(pages(django_api)) == [expected]
    for limit in (1, 5, 13):
        in_parts = [expected[start : start + limit] for start in range(0, len(expected), limit)]
        assert list(pages(django_api, limit=limit)) == in_parts

    monkeypatch.setattr("rankings.queries.careers.MOST_LIVE_FINISHES", 2)
    first, second = pages(django_api)
    assert (len(first), first + second) == (2, expected)


def test_archived_seasons_add_no_statements(django_api, boards):
    def statements(limit):
        with statements_run() as texts:
            assert len(next(pages(django_api, limit=limit))) == limit
        return len(texts)

    statements(2 * DAYS)

    assert statements(2 * DAYS) == statements(3)


@pytest.mark.parametrize("cursor", ["nonsense", "-.main", "999999999999999999.main"])
def test_a_bad_cursor_is_refused(django_api, cursor):
    django_api.new_board().send("ann", 1)

    assert refusal(django_api.get("/v1/players/ann", cursor=cursor)) == (400, "invalid")
