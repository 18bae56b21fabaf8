"""Columns: how they are declared, sent and answered."""

from decimal import Decimal

import pytest

from tests.client import columns, ok, refusal

RACE = [
    {"name": "time", "order": "low", "decimals": 3, "format": "time"},
    {"name": "laps", "order": "none", "label": "Laps led"},
]


def put(api, slug="cup", **options):
    return api.put(f"/v1/boards/{slug}", {"period": "none"} | options)


def made(api, **options):
    slug = api.new_board().slug
    ok(put(api, slug, **options))
    return api.board(slug)


def detail(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["detail"]


def test_every_answer_has_the_columns_beside_the_score(api):
    board = made(api, rule="best", columns=RACE)
    board.send("bo", 25, columns={"time": "90.5", "laps": 3})

    receipt = board.send("ann", 25, columns={"time": 83.45600128173828}, event_id="r1")

    own = {"time": Decimal("83.456"), "laps": 0}
    assert (receipt["rank"], receipt["columns"]) == (1, own)
    assert columns(board.page(), "rank", "columns") == [(1, own), (2, {"time": 90.5, "laps": 3})]
    assert board.standing("ann")["columns"] == own
    assert ok(api.get("/v1/players/ann"))["finishes"][0]["columns"] == own
    key = {"Authorization": f"Bearer {api.key}"}
    assert columns(ok(api.get("/v1/events", key, event_id="r1")), "columns") == [own]
    export = ok(api.get("/v1/players/ann/export", key))
    assert export["standings"][0]["columns"] == export["events"][0]["columns"] == own


def test_a_board_without_columns_answers_none(board):
    assert "columns" not in board.send("ann", 1, columns={})
    assert "columns" not in board.page()["data"][0]
    assert "which has none" in detail(board.post("ann", 1, columns={"gd": 1}))


def test_a_column_alone_changes_the_score(api):
    board = made(api, columns=[{"name": "gd"}])
    board.send("ann", 3)

    assert not board.send("ann", 0, columns={"gd": None})["changed"]
    assert board.send("ann", 0, columns={"gd": -2})["changed"]


def test_a_game_takes_each_players_columns(api):
    board = made(api, rule="latest", columns=[{"name": "wins"}])
    players = [{"user_id": "ann", "rating": 1500, "games": 1, "columns": {"wins": 1}}]
    game = {"game_id": "g1", "board": board.slug, "players": players}

    assert columns(ok(api.post("/v1/games", game)), "columns") == [{"wins": 1}]
    players.append({"user_id": "bo", "rating": 1500, "games": 1})
    assert detail(api.post("/v1/games", game)).startswith("players[1].columns.wins is needed")


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        ({"laps": 1}, "columns.time is needed, since the rule is best"),
        ({"Time": 1}, "columns.Time is not a column of board"),
        ({"time": 1, "gd": 1}, "which has time, laps"),
        ({"time": 1.23456}, "columns.time 1.23456 has more than the column's 3 decimals"),
        ({"time": 1, "laps": 2**63}, "columns.laps is past the 64-bit range"),
        ({"time": "fast"}, "columns.time must be a number"),
        ({"time": True}, "columns.time must be a number"),
        ({f"c{n}": 1 for n in range(9)}, "a board has at most 8"),
        ([1, 2], "$.columns"),
    ],
)
def test_a_bad_column_is_refused_by_name(django_api, sent, reason):
    board = made(django_api, rule="best", columns=RACE)

    assert reason in detail(board.post("ann", 1, columns=sent))
    assert board.table() == []


def test_a_sum_of_a_column_past_64_bits_is_refused(django_api):
    board = made(django_api, columns=[{"name": "gd"}])
    board.send("ann", 1, columns={"gd": 2**63 - 1})

    assert detail(board.post("ann", 1, columns={"gd": 1})).startswith("columns.gd would take")
    assert board.table() == [(1, "ann", 1)]


def test_an_event_id_with_other_columns_is_a_conflict(api):
    board = made(api, columns=[{"name": "gd"}, {"name": "played", "order": "none"}])
    board.send("ann", 3, event_id="m1", columns={"gd": 2})

    assert board.send("ann", 3, event_id="m1", columns={"gd": 2, "played": 0})["duplicate"]
    for other in ({"gd": 1}, {"gd": 2, "played": 1}, {}):
        assert refusal(board.post("ann", 3, event_id="m1", columns=other)) == (
            409,
            "event_conflict",
        )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"columns": [{"name": "goal diff"}]}, "column name 'goal diff' must be"),
        ({"columns": [{"name": "Points"}]}, "column name 'Points' is taken"),
        ({"columns": [{"name": "gd"}, {"name": "GD"}]}, "'gd' twice"),
        ({"columns": [{"name": "gd"}, {"name": "diff", "label": "GD"}]}, "'gd' twice"),
        ({"columns": [{"name": "gd"}, {"name": "diff", "label": " GD "}]}, "'gd' twice"),
        ({"columns": [{"name": "gd", "label": "a\nb"}]}, "at most 30 characters, with no control"),
        ({"columns": [{"name": f"c{n}"} for n in range(9)]}, "the limit is 8"),
        ({"columns": [{"name": "gd", "order": "up"}]}, "columns[0].order"),
        ({"columns": [{"name": "gd", "decimals": 7}]}, "columns[0].decimals"),
        ({"counted": 0}, "counted"),
        ({"counted": 101}, "counted"),
        ({"counted": 3, "rule": "best"}, "counted needs the rule add"),
        ({"min_results": 3, "max_results": 2}, "min_results must not be above max_results"),
        ({"reset": "24:00", "period": "daily"}, "reset must be a time"),
        ({"reset": "thr 18:00", "period": "weekly"}, "reset must be a time"),
        ({"reset": "thu 18:00", "period": "daily"}, "reset must have no weekday"),
        ({"reset": "18:00"}, "reset must be empty, since the period is none"),
    ],
)
def test_a_bad_option_is_refused_by_name(django_api, options, reason):
    assert reason in detail(put(django_api, **options))
    assert django_api.get("/v1/boards/cup").status_code == 404


def test_events_fix_how_a_score_is_made_but_not_how_it_is_shown(django_api):
    board = made(django_api, columns=[{"name": "gd"}], period="weekly", counted=5)
    board.send("ann", 1)
    shown = ok(django_api.get(f"/v1/boards/{board.slug}"))

    def change(**options):
        return django_api.put(f"/v1/boards/{board.slug}", shown | options)

    assert ok(change()) == shown
    relabelled = ok(change(columns=[{"name": "gd", "label": "+/−", "format": "time"}]))
    assert relabelled["columns"][0]["label"] == "+/−"
    fixed = {"columns": [], "counted": None, "min_results": 2, "max_results": 9, "reset": "tue"}
    for name, value in [*fixed.items(), ("columns", [{"name": "gd", "order": "low"}])]:
        assert detail(change(**{name: value}), 409).startswith(f"{name} cannot change")


def test_the_flags_set_and_clear_each_option(django_api, rostrum):
    def options_after(*flags):
        assert (result := rostrum(*flags)).returncode == 0, result.stderr
        shown = ok(django_api.get("/v1/boards/cup"))
        return [shown[name] for name in ("columns", "counted", "reset", "public_metadata")]

    flags = "--column gd --column time:low:3:time:Time:best --counted 11 --public-metadata"
    plain = {"name": "gd", "label": "", "order": "high", "decimals": 0, "format": "number"}
    assert options_after("create_board", "cup", "--reset", "6:00", *flags.split()) == [
        [plain, RACE[0] | {"label": "Time:best"}],
        11,
        "06:00",
        True,
    ]
    cleared = "--column= --counted= --reset= --public-metadata=false"
    assert options_after("change_board", "cup", *cleared.split()) == [[], None, "", False]
    assert "'gd:up' is not NAME" in rostrum("create_board", "x", "--column", "gd:up").stderr
    assert "`--min-results`" in rostrum("create_board", "x", "--min-results", "0").stderr
