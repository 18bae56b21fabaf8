"""Unlisted and private boards, on every route, page, poll and export."""

import pytest

from tests.api.holders import guest, player
from tests.api.walking import KINDS, HiddenBoard, Names, assert_is_unknown, requests, send
from tests.client import bearer, columns, ok, refusal
from tests.factories import KeyFactory
from tests.statements import statements_run

LIMITED = ["write", "moderate", "manage", "read", "reward", "feed"]
# A key must be refused the profile of a player on another board, and no two tokens are alike.
DIFFER_FOR_A_KEY = [("PUT", "v1/players/<id:user_id>"), ("POST", "v1/players/<id:user_id>/tokens")]
# The stacks differ only in how a process learns of the change, so they share the other kinds.
KINDS_BY_STACK = [
    "plain",
    *(pytest.param(kind, marks=pytest.mark.stack("sqlite")) for kind in ("grouped", "archived")),
    *(pytest.param(kind, marks=pytest.mark.stack("mysql")) for kind in ("league", "teams")),
]


def read_everything(api, hidden, headers):
    wanted = requests(hidden.read_group, public_only=True)
    return [send(api, request, hidden, headers) for request in wanted]


def assert_is_in_no_list(api, hidden, headers):
    """Even in the career of a player whom the public knows from another board."""
    others = Names(hidden.beside.slug)
    others.player = hidden.regular
    for request in requests(public_only=True):
        assert hidden.mentions_in(send(api, request, others, headers)) == [], request


@pytest.mark.parametrize("kind", KINDS_BY_STACK)
def test_a_board_made_private_elsewhere_is_at_once_unknown(served_api, django_api, kind):
    hidden = HiddenBoard(django_api, kind)
    # Whatever the server keeps, it now has.
    while_public = read_everything(served_api, hidden, {})
    hidden.make("private")

    assert_is_unknown(served_api, hidden, {})

    reader = bearer(KeyFactory(scopes=["read"], boards=[hidden.source, hidden.slug]))
    for before, now in zip(while_public, read_everything(served_api, hidden, reader), strict=True):
        assert now.status_code == before.status_code, now.url
        assert now.headers["Cache-Control"] == "no-store", now.url


@pytest.mark.stack("sqlite")
def test_the_same_holds_without_the_fast_routes(django_api):
    hidden = HiddenBoard(django_api, "plain")
    hidden.make("private")
    assert_is_unknown(django_api, hidden, {})
    assert_is_in_no_list(django_api, hidden, {})
    for response in read_everything(django_api, hidden, bearer(django_api.key)):
        assert response.headers["Cache-Control"] == "no-store", response.url


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("credential", ["key", "token", "guest"])
def test_a_credential_that_does_not_cover_it_finds_it_unknown(served_api, credential):
    hidden = HiddenBoard(served_api, "grouped")
    hidden.make("private")
    key = KeyFactory(scopes=LIMITED, boards=[hidden.beside.slug])
    outsider = {
        "key": key,
        "token": player(served_api, "bo", key, groups=["guild"]).token,
        "guest": guest(served_api).token,
    }[credential]
    but_for = DIFFER_FOR_A_KEY if credential == "key" else ()
    assert_is_unknown(served_api, hidden, bearer(outsider), but_for=but_for)


@pytest.mark.parametrize("kind", KINDS)
def test_a_guests_writes_cannot_tell_a_private_board_from_none(served_api, kind):
    api = served_api
    hidden = HiddenBoard(api, kind)
    visitor, fine = guest(api), {"board": hidden.beside.slug, "points": 1}
    hidden.make("private")

    def answers(slug):
        there = {"board": slug, "points": 1}
        return [
            visitor.batch(*scores).text.replace(slug, "BOARD")
            for scores in (
                [there],
                [there | {"points": 0.5, "columns": {"laps": 1}}],
                [there, fine | {"board": "nowhere"}],
                [fine | {"points": 101}, there],
            )
        ]

    assert answers(hidden.slug) == answers(hidden.unknown.slug)
    assert all("unknown_board" in each for each in answers(hidden.slug))


@pytest.mark.stack("sqlite")
def test_an_unlisted_board_is_read_by_its_slug_and_is_in_no_list(served_api):
    hidden = HiddenBoard(served_api, "plain")
    statuses = [each.status_code for each in read_everything(served_api, hidden, {})]
    hidden.make("unlisted")
    assert [each.status_code for each in read_everything(served_api, hidden, {})] == statuses
    assert_is_in_no_list(served_api, hidden, {})
    assert ok(served_api.get(f"/v1/players/{hidden.player}"))["finishes"] == []


def test_a_key_finds_the_boards_that_it_covers_and_its_tokens_only_read_them(api):
    hidden = HiddenBoard(api, "plain")
    hidden.make("private")
    key, career = KeyFactory(boards=[hidden.slug]), f"/v1/players/{hidden.player}"
    token = player(api, hidden.regular, key).token

    assert hidden.slug in columns(ok(api.get("/v1/boards", bearer(key))), "slug")
    assert [each["board"] for each in ok(api.get(career, bearer(key)))["finishes"]] == [hidden.slug]
    assert hidden.slug not in columns(ok(api.get("/v1/boards", bearer(token))), "slug")
    assert ok(api.get(career, bearer(token)))["finishes"] == []
    assert ok(api.get("/v1/scores", bearer(token), board=hidden.slug, metadata=True))["total"] == 2

    assert api.write("DELETE", f"/v1/players/{hidden.regular}").is_success
    assert refusal(api.get("/v1/scores", bearer(token), board=hidden.slug)) == (
        404,
        "unknown_board",
    )


def test_a_key_cannot_rank_the_teams_of_a_board_that_it_does_not_cover(django_api):
    hidden = HiddenBoard(django_api, "grouped")
    hidden.make("private")
    key = bearer(KeyFactory(scopes=["manage"], boards=["mine"]))
    for source in (hidden.slug, hidden.unknown.slug):
        made = django_api.put("/v1/boards/mine", {"teams_of": source}, key)
        assert refusal(made) == (403, "forbidden")


@pytest.mark.stack("mysql")
def test_a_public_boards_ranks_need_no_sql_whoever_asks(django_api):
    board = django_api.new_board(writers="players", min_points=0, max_points=9)
    board.send("ann", 1)
    board.page()
    credentials = ["", f"rk_{'x' * 43}", KeyFactory(), guest(django_api).token]
    with statements_run() as texts:
        for each in credentials:
            headers = bearer(each) if each else {}
            ok(django_api.get("/v1/scores/ann", headers, board=board.slug))
            ok(django_api.post("/v1/friends", {"board": board.slug, "user_ids": ["ann"]}, headers))
            assert django_api.get(f"/leaderboards/{board.slug}?part=rows", headers).is_success
    assert texts == []
