from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
import time_machine
from django.db import connection

from rankings.history.archive import archive_due
from rankings.pages import overviews
from rankings.pages.wording import score_text
from seasons.models import Board
from tests.client import columns, ok, refusal
from tests.factories import BoardFactory
from tests.pages.reading import ladder, rows, visit, words
from tests.statements import statements_run

JSON = {"Accept": "application/json"}
HOSTILE = "<script>alert(1)</script>\"'%s%(name)s{{ 7 }}\u202e"


def test_page_three_is_positions_101_to_150(local_board):
    local_board.fill(ladder(160))
    html = visit(local_board, page=3)
    assert rows(html) == [(str(n), f"p{n}", str(161 - n)) for n in range(101, 151)]
    assert "Page 3 of 4" in words(html)
    listing = ok(local_board.api.get(f"/leaderboards/{local_board.slug}", JSON, page=3))
    assert listing == local_board.page(limit=50, page=3)


def test_a_tie_shows_on_both_sides_of_a_page_break(local_board):
    local_board.fill(ladder(50, tied=1))
    assert [row[0] for row in rows(visit(local_board))[-2:]] == ["49", "=50"]
    assert [row[0] for row in rows(visit(local_board, page=2))] == ["=50"]


def test_equal_scores_are_not_tied_where_the_earliest_wins(django_api):
    board = django_api.new_board(ties="earliest", rule="best", order="low", format="time")
    board.fill({"ann": 61, "bo": 61})
    html = visit(board)
    assert rows(html) == [("1", "ann", "1:01"), ("2", "bo", "1:01")]
    assert "the fastest time wins, and a tie goes to whoever got there first." in html


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize(
    ("kind", "decimals", "scaled", "shown"),
    [
        ("time", 3, 83_456, "1:23.456"),
        ("time", 3, 5_007, "0:05.007"),
        ("time", 0, 3_725, "1:02:05"),
        ("time", 1, -15, "−0:01.5"),
        ("number", 0, 2100, "2100"),
        ("number", 2, -50, "−0.50"),
        ("number", 0, 2**63 - 1, "9,223,372,036,854,775,807"),
        ("number", 6, -(2**63), "−9,223,372,036,854.775808"),
    ],
)
def test_scores_are_shown_exactly_in_the_boards_format(kind, decimals, scaled, shown):
    assert score_text(Board(format=kind, decimals=decimals), scaled) == shown


@pytest.mark.parametrize("suffix", ["", "/players/p2"])
def test_both_paths_can_be_cached_and_set_no_cookie(local_board, suffix):
    local_board.fill(ladder(3))
    for headers, params in [({}, {}), (JSON, {}), ({}, {"part": "rows"})]:
        response = local_board.api.get(
            f"/leaderboards/{local_board.slug}{suffix}", headers, **params
        )
        assert response.status_code == 200
        assert response.headers["Cache-Control"] == "public, max-age=1"
        assert response.headers["Vary"] == "Accept"
        assert "Set-Cookie" not in response.headers
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_the_front_and_django_give_a_poll_the_same_answer(served_api, django_api):
    board = served_api.new_board()
    board.fill(ladder(60), country="SE")
    board.send("é ?#%", 30)
    for suffix, query in [
        ("", "part=rows"),
        ("", "part=rows&page=2&country=se"),
        ("", "part=top&limit=3"),
        ("", "part=rows&page=0"),
        ("", "part=rowsx"),
        ("/players/%C3%A9%20%3F%23%25", "part=rows"),
        ("/players/p9", "part=pin"),
        ("/players/nobody", "part=pin"),
        ("/players/%00", "part=pin"),
        ("x", "part=rows"),
    ]:
        url = f"/leaderboards/{board.slug}{suffix}?{query}"
        fast, slow = (door.get(url, JSON) for door in (served_api, django_api))
        assert (fast.status_code, fast.text) == (slow.status_code, slow.text)
        if fast.status_code == 200:
            assert fast.headers["Cache-Control"] == "public, max-age=1"
    assert visit(board, part="rows") in visit(board)
    elsewhere = served_api.get(f"/leaderboards/{board.slug}?part=rows", {"Host": "other.example"})
    assert refusal(elsewhere) == (400, "invalid")


def test_rows_that_have_not_changed_are_not_sent_again(served_api):
    board = served_api.new_board()
    board.send("ann", 1)
    url = f"/leaderboards/{board.slug}?part=rows"
    held = {"If-None-Match": served_api.get(url).headers["ETag"]}
    assert served_api.get(url, held).status_code == 304
    board.send("ann", 1)
    assert rows(served_api.get(url, held).text) == [("1", "ann", "2")]


@pytest.mark.stack("mysql")
def test_a_poll_on_redis_runs_no_sql(local_board):
    local_board.fill(ladder(20))
    visit(local_board)
    with statements_run() as queries:
        assert len(rows(visit(local_board, part="rows"))) == 20
        assert len(rows(visit(local_board, "/players/p9", part="rows"))) == 9
    assert not queries


@pytest.mark.stack("sqlite")
def test_names_and_ids_stay_text(django_api):
    board = django_api.new_board(name=HOSTILE)
    avatar = 'https://example.com/"onerror="alert(1)<script>alert'
    board.send('<script>alert"', 1, user_name=HOSTILE, avatar_url=avatar)
    player = "/players/%3Cscript%3Ealert%22"
    pages = [visit(board, each) for each in ("", "/embed", player)]
    pages += [visit(board, "/search", q="<script>", part="rows"), django_api.get("/").text]
    for html in pages:
        assert HOSTILE in words(html)
        assert "<script>alert" not in html
        assert '"onerror' not in html


@pytest.mark.stack("sqlite")
def test_empty_and_faulty_addresses_get_real_pages(local_board):
    api = local_board.api
    assert "No scores yet" in visit(local_board)
    assert "No scores yet" in visit(local_board, "/distribution")
    local_board.send("ann", 1)
    assert "ends before this page" in visit(local_board, page=10**18)
    assert "no such season" in visit(local_board, status=404, season="1999")
    assert "no such player" in visit(local_board, "/players/bo", 404)
    assert "no such board" in visit(api.board("nope"), status=404)
    assert "no such page" in visit(local_board, "/nope", 404)
    assert "country must be" in visit(local_board, status=400, country="ZZ")
    assert refusal(api.get("/leaderboards/nope", JSON)) == (404, "unknown_board")
    assert refusal(api.get("/leaderboards/main/players/ann", JSON)) == (404, "not_ranked")
    assert api.get("/leaderboards/main", {"Accept": "text/html;a*=x''%41"}).status_code == 200
    assert "Nobody was ranked" in visit(api.board("main"), season="1999-01")
    assert api.post("/leaderboards/main", {}).status_code == 405


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize(
    ("address", "sentence", "way_out"),
    [
        ("?page=0&country=SE", "The page must be a whole number, from 1 up.", "?country=SE"),
        ("/history?page=x", "The page must be a whole number, from 1 up.", "/history"),
        ("?country=Sweden", "The country must be a two-letter code, such as SE or GB.", ""),
        (f"/search?q={'x' * 101}", "A search can have 100 characters at most.", "/search"),
        ("/search?q=a&cursor=x", "This link to more matches is damaged.", "/search?q=a"),
        ("?theme=pink", "The theme must be light or dark.", ""),
        ("?contry=SE", "This page has no option called “contry”.", ""),
        ("?part=x", "The page has no such part.", ""),
        ("?q=%FF", "What follows the question mark cannot be read.", ""),
        ("/players/%00", "No player can have the id in this address.", None),
        ("/embed?limit=51", "The limit must be a whole number from 1 to 50.", None),
    ],
)
def test_a_mistake_in_an_address_is_a_plain_sentence(local_board, address, sentence, way_out):
    local_board.send("ann", 1)
    path = f"/leaderboards/{local_board.slug}"
    response = local_board.api.get(path + address)
    assert response.status_code == 400
    assert sentence in response.text
    assert way_out is None or f'href="{path}{way_out}">Go on' in response.text


@pytest.mark.stack("sqlite")
def test_a_trailing_slash_leads_to_the_page(local_board):
    local_board.send("é/", 1)
    path = f"/leaderboards/{local_board.slug}"
    for given, reached in [
        (f"{path}/?page=1", f"{path}?page=1"),
        (f"{path}/history/", f"{path}/history"),
        ("/leaderboards/", "/"),
    ]:
        response = local_board.api.http.get(given, follow_redirects=True)
        assert (response.status_code, response.url.raw_path.decode()) == (200, reached)
    for ending in ("", "/"):
        player = local_board.api.http.get(
            f"{path}/players/%C3%A9%2F{ending}", follow_redirects=True
        )
        assert rows(player.text) == [("1", "é/", "1")]
    visit(local_board, "/nope/", 404)


@pytest.mark.stack("sqlite")
def test_a_database_that_cannot_answer_is_a_503_page(local_board):
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE seasons_board RENAME TO away")
    try:
        responses = [local_board.api.get(path) for path in ("/", "/leaderboards/main")]
    finally:
        with connection.cursor() as cursor:
            cursor.execute("ALTER TABLE away RENAME TO seasons_board")
    for response in responses:
        assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
        assert "Back in a moment" in response.text
        assert "max-age" not in response.headers.get("Cache-Control", "")


@pytest.mark.stack("sqlite")
def test_only_the_embed_may_be_framed(local_board):
    local_board.fill(ladder(9))
    path = f"/leaderboards/{local_board.slug}"
    page, embed = local_board.api.get(path), local_board.api.get(f"{path}/embed", limit=3)
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert "frame-ancestors" not in embed.headers["Content-Security-Policy"]
    assert "X-Frame-Options" not in embed.headers
    assert [row[1] for row in rows(embed.text)] == ["p1", "p2", "p3"]


@pytest.mark.stack("sqlite")
def test_the_front_page_pages_and_filters_many_boards(django_api):
    for number in range(1, 31):
        BoardFactory(slug=f"track-{number}")
    BoardFactory(slug="cup", name="Winter Cup", period="manual")
    django_api.board("track-2").fill(ladder(7))
    first, second = (django_api.get("/", page=page).text for page in (1, 2))
    assert [row[1] for row in rows(first)] == ["p1", "p2", "p3", "p4", "p5"]
    assert first.index("board:track-2") < first.index("board:track-10")
    assert (first.count('id="board:'), second.count('id="board:')) == (24, 7)
    found = django_api.get("/", q="winter").text
    assert found.count('id="board:') == 1
    assert "yet to be announced" in found


@pytest.mark.stack("sqlite")
def test_a_board_is_found_by_any_word_without_accents(django_api):
    ring = django_api.new_board(name="Großer Preis: Nürburgring")
    django_api.new_board(name="Monza")
    for text in ("nurburgring", "NÜRBURG grosser", "ring", ring.slug):
        html = django_api.get("/", q=text).text
        assert (html.count('id="board:'), f'id="board:{ring.slug}"' in html) == (1, True), text
    ok(django_api.put(f"/v1/boards/{ring.slug}", {"name": "Spa"}))
    assert "No board has that name" in django_api.get("/", q="nurburgring").text


@pytest.mark.stack("sqlite")
def test_the_front_page_reads_all_boards_only_when_one_has_changed(django_api):
    Board.objects.bulk_create(Board(slug=f"b{number}", period="none") for number in range(2000))
    django_api.get("/")
    with patch.object(overviews, "_natural") as sorting, statements_run() as statements:
        assert django_api.get("/", part="rows").text.count('id="board:') == 24
    assert (sorting.call_count, len(statements)) == (0, 2)


def test_pages_take_no_more_queries_with_many_seasons(django_api):
    def queries_with(days):
        board, first = django_api.new_board(period="daily"), datetime(2020, 1, 1, tzinfo=UTC)
        events = [
            board.event(board.slug, 1, at=(first + timedelta(day)).isoformat(), correction="Old")
            for day in range(days)
        ]
        ok(django_api.post("/v1/batches", {"scores": events}))
        board.send(board.slug, 1)
        pages = ["", "/history", f"/players/{board.slug}"]
        assert all(visit(board, page) for page in pages)
        with statements_run() as statements:
            html = [visit(board, page) for page in pages]
        assert f"Page 1 of {days // 20 + 1}" in html[2]
        assert sum("LIMIT 20" in each for each in statements) == 1
        return len(statements)

    assert queries_with(25) == queries_with(90)


@pytest.mark.parametrize(("tied", "more"), [(3, None), (5, "2"), (103, "100"), (104, "100+")])
def test_the_hall_of_fame_owns_up_to_joint_winners(django_api, tied, more):
    board = django_api.new_board(period="monthly")
    with time_machine.travel(datetime(2026, 3, 9, tzinfo=UTC)):
        board.fill({f"w{number}": 9 for number in range(tied)} | {"last": 1})
    hall = visit(board, "/history")
    assert [row[0] for row in rows(hall)] == ["=1"] * 3
    assert f"and {more} more with the same rank" in hall if more else "more with" not in hall


def test_past_seasons_have_their_own_table_and_a_hall_of_fame(django_api):
    board = django_api.new_board(period="monthly")
    for month, winner in [(3, "ann"), (4, "bo"), (5, "cy")]:
        with time_machine.travel(datetime(2026, month, 9, tzinfo=UTC)):
            board.fill({winner: 9, "di": month})
    with time_machine.travel(datetime(2026, 5, 29, tzinfo=UTC), tick=False):
        archive_due()
        assert "May 2026 3 days left" in words(visit(board))
        hall, march = visit(board, "/history"), visit(board, season="2026-03")
        finishes = words(visit(board, "/players/di"))
    assert [row[1] for row in rows(hall)] == ["bo", "di", "ann", "di"]
    assert rows(march) == [("1", "ann", "9"), ("2", "di", "3")]
    assert "March 2026 Final" in words(march)
    assert f"April 2026 2 of 2 4 {board.slug} March 2026 2 of 2 3" in finishes


def test_a_player_who_moves_country_leaves_the_old_board_at_once(django_api):
    boards = [django_api.new_board(), django_api.new_board()]
    for board in boards:
        board.fill({"ann": 9, "bo": 5, "cy": 5}, country="SE")
        board.fill({"di": 7, "ed": 1}, country="NO")
        board.send("nowhere", 8)
        assert board.table(country="se") == [(1, "ann", 9), (2, "bo", 5), (2, "cy", 5)]
    ok(django_api.put("/v1/players/ann", {"country": "NO"}))
    boards[0].send("bo", 0, country="NO")
    for board in boards:
        assert board.table(country="SE") == [(1, "cy", 5)]
        assert refusal(board.get("/ann", country="SE")) == (404, "not_ranked")
        standing = board.standing("bo", country="NO")
        assert (standing["rank"], standing["total"]) == (3, 4)
        around = board.around("di", span=1, country="NO")
        assert columns(around, "position", "user_id") == [(1, "ann"), (2, "di"), (3, "bo")]
        assert [row[1] for row in rows(visit(board, country="NO"))] == ["ann", "di", "bo", "ed"]
        assert board.page()["total"] == 6
        assert board.page(country="FI")["total"] == 0
