import secrets
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from rankings.history.manual_seasons import schedule_season
from tests.client import ok, refusal
from tests.reconciling import reconcile

DEFAULTS = {
    "rule": "add",
    "order": "high",
    "ties": "shared",
    "period": "monthly",
    "timezone": "UTC",
    "decimals": 0,
    "grace": 300,
    "min_points": None,
    "max_points": None,
}


@pytest.fixture
def slug():
    return f"new_{secrets.token_hex(4)}"


def listed_boards(api):
    return {board["slug"]: board for board in ok(api.get("/v1/boards"))["data"]}


def options(api, slug):
    board = listed_boards(api)[slug]
    return {name: board[name] for name in DEFAULTS}


def test_a_board_made_with_no_options_has_the_defaults(api, slug):
    assert api.put(f"/v1/boards/{slug}", {}).is_success

    assert options(api, slug) == DEFAULTS


def test_a_latest_board_has_no_seasons_by_default(api, slug):
    assert api.put(f"/v1/boards/{slug}", {"rule": "latest"}).is_success

    assert options(api, slug)["period"] == "none"


def test_a_new_board_keeps_its_options_and_takes_scores_at_once(api, slug):
    chosen = {
        "rule": "best",
        "order": "low",
        "ties": "earliest",
        "period": "weekly",
        "timezone": "Asia/Tokyo",
        "decimals": 3,
        "grace": 60,
        "min_points": Decimal("30.5"),
        "max_points": 600,
    }
    assert refusal(api.board(slug).get()) == (404, "unknown_board")

    assert api.put(f"/v1/boards/{slug}", chosen).is_success

    assert options(api, slug) == chosen
    assert api.board(slug).send("ann", 83.456)["score"] == Decimal("83.456")


def test_the_rules_of_an_empty_board_can_change(api, board):
    assert board.table() == []

    assert api.put(f"/v1/boards/{board.slug}", {"order": "low", "period": "none"}).is_success

    board.fill({"a": 2, "b": 1})
    assert board.table() == [(1, "b", 1), (2, "a", 2)]


def test_the_rules_of_a_board_with_events_cannot_change(api, board):
    board.send("ann", 1)
    before = options(api, board.slug)

    for name, value in [
        ("rule", "best"),
        ("order", "low"),
        ("period", "daily"),
        ("timezone", "Asia/Tokyo"),
        ("decimals", 2),
    ]:
        response = api.put(f"/v1/boards/{board.slug}", before | {name: value, "grace": 1})

        assert refusal(response) == (409, "board_conflict")
        assert name in response.json()["detail"]
    assert options(api, board.slug) == before


def test_ties_and_bounds_can_change_under_a_live_board(api, board):
    board.send("b", 5)
    board.send("a", 5)

    changed = options(api, board.slug) | {"ties": "earliest", "max_points": 3}
    assert api.put(f"/v1/boards/{board.slug}", changed).is_success

    assert board.table() == [(1, "b", 5), (2, "a", 5)]
    assert refusal(board.post("a", 4)) == (400, "out_of_range")


def test_a_bad_option_is_refused_by_name(api, slug):
    for name, body in [
        ("rule", {"rule": "sum"}),
        ("timezone", {"timezone": "Mars/Olympus"}),
        ("timezone", {"timezone": "Europe"}),
        ("timezone", {"timezone": "../UTC"}),
        ("decimals", {"decimals": 7}),
        ("grace", {"grace": -1}),
        ("grace", {"grace": 10**30}),
        ("max_points", {"max_points": 10**40}),
        ("_points", {"min_points": 5, "max_points": 1}),
        ("colour", {"colour": "red"}),
    ]:
        response = api.put(f"/v1/boards/{slug}", body)

        assert refusal(response) in [(400, "invalid"), (400, "out_of_range")], body
        assert name in response.json()["detail"]
    assert slug not in listed_boards(api)


def test_a_slug_is_up_to_fifty_small_letters_digits_and_dashes(api):
    for bad in ["Upper", "é", "a.b", "a%20b", "a%0A", "x" * 51]:
        assert refusal(api.put(f"/v1/boards/{bad}", {})) == (400, "invalid"), bad

    assert api.put(f"/v1/boards/{secrets.token_hex(25)}", {}).is_success


def test_a_boundary_with_no_score_below_it_is_refused(django_api):
    board = django_api.new_board(order="low")
    board.send("ann", 1)

    response = django_api.put(f"/v1/boards/{board.slug}", {"score_ranges": [-(2**63)]})

    assert refusal(response) == (400, "invalid")
    assert "score_ranges" in response.json()["detail"]
    assert board.send("ann", 1)["rank"] == 1


def test_an_empty_board_can_drop_its_decimals_along_with_its_ranges(django_api):
    board = django_api.new_board(period="manual", decimals=1, score_ranges="1.5")
    now = datetime.now(UTC)
    schedule_season(board.slug, "first", now - timedelta(1), now + timedelta(1), "tests")

    ok(django_api.put(f"/v1/boards/{board.slug}", {"decimals": 0, "score_ranges": [2]}))
    reconcile()

    assert board.send("ann", 1)["rank"] == 1


@pytest.mark.parametrize("split", [{"score_ranges": [10, 20.5]}, {"partitions": 4}, {}])
def test_a_board_s_own_body_may_be_sent_back(api, split):
    board = api.new_board()
    path = f"/v1/boards/{board.slug}"
    ok(api.put(path, {"decimals": 1, "min_points": 0.5, "max_points": 600} | split))
    board.send("ann", 1)
    details = ok(api.get(path))

    assert ok(api.put(path, api.get(path).content)) == details
    assert ok(api.put(path, details | {"name": "Laps"})) == details | {"name": "Laps"}
    assert refusal(api.put(path, details | {"slug": "renamed"})) == (400, "invalid")
