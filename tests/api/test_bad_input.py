import json

import pytest

from players.models import Player
from rankings.models import Event, Standing
from tests.client import bearer, ok, refusal

MEBIBYTE = 1024 * 1024
BAD_IDS = ['""', '" a"', '"a "', '"."', '".."', r'"a\n"', r'"a\u0000"', r'"\u007f"']
BAD_IDS += [r'"\u0085a"', f'"{"x" * 65}"', "9" * 65, "1.5", "true", "[]"]

# Values as JSON text, since Python's encoder would refuse or mend some of them.
BAD_VALUES = {
    "user_id": [*BAD_IDS, "null"],
    "event_id": BAD_IDS,
    "points": ["null", "true", '"many"', '"1,5"', '"NaN"', '" 5"', '""', "[1]", "0.5", "1e-999"],
    "at": [
        '"2025-01-01T10:00:00"',
        '"2025-01-01"',
        '"2025-02-30T10:00:00Z"',
        '"now"',
        "0",
        "20250101",
        "1735725600000000",
        "true",
    ],
    "version": ["1.5", "-1", "1e999999999", '"one"', "true", str(2**63)],
    "user_name": ["[]", "true"],
    "country": ['"Sweden"', '"S"', '"12"'],
    "avatar_url": ['"javascript:alert(1)"', f'"https://example.com/{"a" * 5000}"'],
    "metadata": [f'{{"note": "{"x" * 2048}"}}'],
    "colour": ['"red"'],
}
EXTREME_VALUES = {
    "points": [
        "1e999",
        '"1e999"',
        f'"{"9" * 5000}"',
        "-1e999",
        "1e999999999999999999",
        "9" * 5000,
        str(2**63),
        "NaN",
        "Infinity",
    ],
    "user_id": [r'"\ud800"', "9" * 5000],
    "event_id": [r'"\udc00"'],
    "at": ['"9999-12-31T23:59:59-23:59"', '"0001-01-01T00:00:00+23:59"', "1e999999999", "-1e-999"],
    "metadata": [r'{"a": "\ud800"}', '{"a":' + "[" * 50_000 + "]" * 50_000 + "}"],
}
MALFORMED_BODIES = [b"", b"{", b"null", b"[]", b"7", b"{}{}", b"\xff\xfe{\x00}\x00", b"\x00"]
MALFORMED_BODIES += [b'{"user_name": "\xc3"}', b"[" * 200_000, b'{"scores":' * 50_000]


@pytest.fixture
def unchanged(board):
    """Fails the test if it ends with anything stored or listed that was not there before."""

    def state():
        # Not every table: a server's background jobs keep writing to some.
        rows = [list(model.objects.values()) for model in (Player, Event, Standing)]
        return rows, board.page(), ok(board.api.get("/v1/boards"))

    board.send("ann", 1)
    before = state()
    yield
    assert state() == before


def score_with(board, field, value):
    fields = {"board": json.dumps(board.slug), "user_id": '"bo"', "points": "1", field: value}
    return ("{" + ", ".join(f'"{name}": {text}' for name, text in fields.items()) + "}").encode()


def pairs(values_by_field):
    return [(field, value) for field, values in values_by_field.items() for value in values]


@pytest.mark.usefixtures("unchanged")
def test_a_bad_field_is_refused_by_name(api, board):
    for field, value in pairs(BAD_VALUES):
        response = api.post("/v1/scores", score_with(board, field, value))

        assert response.status_code == 400, (field, value[:80], response.text)
        assert refusal(response) == (400, "invalid"), (field, value[:80])
        assert field in response.json()["detail"], value[:80]


@pytest.mark.usefixtures("unchanged")
def test_an_extreme_value_is_refused_alone_and_in_a_batch(api, board):
    for field, value in pairs(EXTREME_VALUES):
        score = score_with(board, field, value)
        for path, body in [("/v1/scores", score), ("/v1/batches", b'{"scores": [%s]}' % score)]:
            response = api.post(path, body)

            assert response.status_code == 400, (field, value[:80], response.text[:300])
            assert refusal(response)[1] in ("invalid", "out_of_range")


@pytest.mark.usefixtures("unchanged")
def test_a_malformed_body_is_invalid_on_every_route(api, board):
    routes = [("POST", f"/v1/{name}") for name in ("scores", "batches", "games")]
    routes += [("PUT", "/v1/players/ann"), ("PUT", f"/v1/boards/{board.slug}")]

    for method, path in routes:
        for body in MALFORMED_BODIES:
            assert refusal(api.write(method, path, body)) == (400, "invalid"), (path, body[:20])


def test_a_body_may_be_one_mebibyte_and_no_more(api, board):
    body = json.dumps(board.event("ann", 1)).encode().ljust(MEBIBYTE)

    assert refusal(api.post("/v1/scores", body + b" ")) == (413, "too_large")
    assert refusal(api.put("/v1/players/ann", body + b" ")) == (413, "too_large")
    assert ok(api.post("/v1/scores", body))["score"] == 1


def test_a_chunked_body_is_read_whole_and_capped_too(served_api):
    board = served_api.new_board()
    headers = bearer(served_api.key) | {"Content-Type": "application/json"}
    score = json.dumps(board.event("ann", 1)).encode()

    def send(method, path, *chunks):
        return served_api.http.request(method, path, content=iter(chunks), headers=headers)

    assert refusal(send("POST", "/v1/scores", score, b" " * MEBIBYTE)) == (413, "too_large")
    assert ok(send("POST", "/v1/scores", score[:9], score[9:]))["score"] == 1
    assert send("PUT", "/v1/players/ann", b'{"user_name":', b'"Ann"}').is_success
    assert board.standing("ann")["user_name"] == "Ann"


@pytest.mark.usefixtures("unchanged")
def test_a_huge_page_is_empty_or_invalid(board):
    assert board.page(page=10**6, limit=1000)["data"] == []

    for page in [2**31, 2**53 + 1, 2**63 - 1, 2**64, "9" * 5000]:
        response = board.get(page=page, limit=1000)

        assert response.status_code in (200, 400), str(page)[:20]
        assert response.json().get("data", []) == []


@pytest.mark.usefixtures("unchanged")
def test_a_garbled_address_is_refused_or_finds_nobody(api, board):
    templates = [
        "/v1/scores?board={text}",
        "/v1/scores?board={board}&season={text}",
        "/v1/scores?board={board}&limit={text}",
        "/v1/scores?board={board}&page={text}",
        "/v1/scores?board={board}&user_id={text}",
        "/v1/scores/{text}?board={board}",
        "/v1/scores/{text}/around?board={board}",
        "/v1/scores/ann/around?board={board}&span={text}",
        "/v1/players/{text}",
        "/v1/boards/{text}/seasons",
    ]
    for template in templates:
        for text in ["%00", "%ED%A0%80", "%FF", "%C2%B2", "a%2Fb", "1e999", "-1", "x" * 3000]:
            response = api.get(template.format(board=board.slug, text=text))

            if response.is_success:
                assert response.json()["data"] == [], (template, text[:20])
            else:
                assert refusal(response)[0] in (400, 404), (template, text[:20])


def test_an_unknown_route_or_method_is_a_problem_too(api):
    assert refusal(api.get("/v1/nothing"))[0] == 404
    assert refusal(api.get("/v1/boards/"))[0] == 404
    assert refusal(api.write("PATCH", "/v1/scores"))[0] == 405
    assert refusal(api.get("/v1/batches", headers=bearer(api.key)))[0] == 405


@pytest.mark.usefixtures("unchanged")
@pytest.mark.parametrize("query", ["board=cup", "t=1&user_id=bo", "season=", "board_id=cup"])
def test_a_field_of_the_body_is_refused_in_the_query(api, board, query):
    score = board.event("bo", 1)
    for path, body in [("/v1/scores", score), ("/v1/batches", {"scores": [score]})]:
        assert refusal(api.post(f"{path}?{query}", body)) == (400, "invalid")


def test_a_games_own_parameter_on_a_write_is_ignored(api, board):
    assert ok(api.post("/v1/scores?t=123", board.event("bo", 1)))["score"] == 1


@pytest.mark.parametrize("name", [rb'"ab\ud83d"', rb'"\ude00ab"', b'"ab\xf0\x9f"'])
def test_half_a_character_in_a_name_does_not_cost_the_score(api, board, name):
    score = score_with(board, "user_name", "NAME").replace(b"NAME", name)

    ok(api.post("/v1/scores", score))
    ok(api.post("/v1/batches", b'{"scores": [%s]}' % score))

    assert (board.standing("bo")["user_name"], board.standing("bo")["score"]) == ("ab", 2)


def test_too_many_decimals_are_quoted_with_what_to_do(api):
    detail = api.new_board(decimals=3).post("bo", "83.456001").json()["detail"]

    assert detail.startswith("points 83.456001 has more than the board's 3 decimals.")
    assert "rounding" in detail


@pytest.mark.usefixtures("unchanged")
@pytest.mark.parametrize(("method", "path"), [("DELETE", "-"), ("PUT", "-/ban")])
def test_a_route_for_one_player_refuses_two(api, method, path):
    response = api.write(method, f"/v1/players/{path}?user_id=bo&user_id=ann")

    assert refusal(response) == (400, "invalid")
