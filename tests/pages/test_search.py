import random
import re
from html import unescape

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from players.models import NameWord, Player
from players.words import SearchText, endings_of, search_keys
from rankings.core import sql
from rankings.queries import search
from rankings.queries.search import search_players
from seasons.models import Season
from tests.client import ok
from tests.pages.reading import ladder, matched, suggested, visit, words
from tests.statements import statements_run

KOREAN = "가나다라마바사아자차카타"
TYPED = {
    "[ABC] Bob": ["bob", "abc", "[abc] b", "BOB abc", "abcbob"],
    "Pat O’Brien": ["O'Brien", "obrien", "brien", "o brien", "O\u02bcBrien, Pat"],
    "Sean D'Arcy": ["d’arcy", "d`arcy", "d´arcy"],
    "Jean-Luc Møller-Weiß": ["luc", "moller", "weiss jean", "jean luc mø"],
    "xX_Sniper_Xx": ["sniper", "xx_sn"],
    "xXNightLordXx": ["night", "lord", "nightlord", "xxnightlordxx", "LordXx"],
    "TheRealTom": ["tom", "real", "therealtom"],
    "Darkstar": ["dark star", "Ｄａｒｋ"],
    "山田太郎": ["太郎", "山田", "田太", "山田 太郎"],
    "龙Kai": ["kai", "龙"],
    "김민수": ["민수", "김"],
    "สมชายใจดี": ["ใจดี"],
    "राहुल शर्मा": ["शर्मा"],
    "مُحَمَّد علي": ["علي", "محمد"],
    "Иван ПЕТРОВ": ["петров"],
    "★Zed★ 🦊": ["zed", "🦊"],
    "\u202eQuinn\u200bby": ["quinnby"],
    "-_-": ["-_-"],
    KOREAN * 3: [KOREAN * 3, KOREAN[5:]],
}


def name_them(board, names, **fields):
    events = [
        board.event(user_id, number, user_name=name, **fields)
        for number, (user_id, name) in enumerate(names.items())
    ]
    ok(board.api.post("/v1/batches", {"scores": events}))


def every_page(board, text, **params):
    """The players of each page of a search, by following its links."""
    html, pages = visit(board, "/search", q=text, **params), []
    while True:
        pages.append(matched(html))
        link = re.search(r'href="([^"]*cursor=[^"]*)"', html)
        if not link:
            return pages
        html = board.api.get(unescape(link[1])).text


def test_any_word_of_a_name_finds_it(local_board):
    names = {f"id{number}": name for number, name in enumerate(TYPED)}
    name_them(local_board, names)
    for user_id, name in names.items():
        for text in [name, *TYPED[name]]:
            assert suggested(local_board, text) == [user_id], text
    for nothing in ("iper", "rien", "bob pat", "郎太"):
        assert suggested(local_board, nothing) == [], nothing


def test_search_ignores_case_and_accents_and_leads_to_the_row(local_board):
    local_board.fill(ladder(120))
    local_board.send("r 1", 15, user_name="Renée Ångström", country="SE")
    local_board.send("r2", 200, user_name="RENEEsance")
    local_board.send("r3", 1, user_name="renee")
    local_board.api.new_board().send("r4", 1, user_name="Renee elsewhere")
    assert suggested(local_board, " rEné") == ["r2", "r 1", "r3"]
    assert suggested(local_board, "renee") == ["r3", "r2", "r 1"]
    assert suggested(local_board, "r2") == ["r2"]
    for nothing in ("%", "_", "\0", "\u0301", "", "x" * 100):
        assert suggested(local_board, nothing) == []
    path = f"/leaderboards/{local_board.slug}"
    landed = local_board.api.http.get(f"{path}/search?q=renee+ang", follow_redirects=True)
    assert landed.history[-1].headers["Location"] == f"{path}?page=3#row:r%201"
    assert 'id="row:r%201"' in landed.text


@pytest.mark.parametrize("start", [KOREAN[:8], KOREAN * 2, "a" * 60])
def test_a_long_name_is_not_taken_for_another_with_the_same_start(local_board, start):
    local_board.send("other", 1, user_name=start + "하하하하")
    assert "Nobody on this board" in visit(local_board, "/search", q=start + "호호호호")


def test_every_namesake_can_be_reached(local_board):
    shadows = {f"s{number}": "Shadow" if number % 2 else "[X] Shadow" for number in range(120)}
    name_them(local_board, shadows)
    assert len(suggested(local_board, "shadow")) == 8
    assert "See all matches" in visit(local_board, "/search", q="shadow", part="rows")
    pages = every_page(local_board, "shadow")
    assert [len(page) for page in pages] == [50, 50, 20]
    assert {user_id for page in pages for user_id in page} == set(shadows)


def test_a_common_word_finds_a_small_boards_players_at_once(django_api, monkeypatch):
    monkeypatch.setattr(search, "MOST_SCANNED", 20)
    large, small = django_api.new_board(), django_api.new_board()
    large.fill(ladder(60))
    small.fill({"p9": 1, "pz": 2, "q": 3})
    assert every_page(small, "P") == [["pz", "p9"]]
    assert suggested(large, "p") == [f"p{number}" for number in range(1, 9)]


def test_the_rarest_word_is_the_one_scanned(local_board, monkeypatch):
    monkeypatch.setattr(search, "MOST_SCANNED", 5)
    name_them(local_board, {f"a{n}": f"Alexander {n}" for n in range(30)} | {"z": "Alexander B Wu"})
    assert search_players("wu alexander", 10) == ([("z", False, b"", "", "")], "")


def test_pages_hold_each_match_once_whatever_is_scanned(django_api, monkeypatch):
    monkeypatch.setattr(search, "MOST_SCANNED", 9)
    chance, parts = random.Random(1), ["an", "ann", "anna", "bo", "bob", "annbo", "cy", "李"]
    names = {f"u{n}": " ".join(chance.choices(parts, k=chance.randint(1, 4))) for n in range(90)}
    places = {None: set(names)}
    for size in (90, 25, 4):
        board, players = django_api.new_board(), chance.sample(sorted(names), size)
        name_them(board, {user_id: names[user_id] for user_id in players})
        places[Season.objects.get(board__slug=board.slug).pk] = set(players)
    for text in ["a", "ann", "bo ann", "ann bo", "cy 李 an", "bob bob", "u7"]:
        wanted = {u for u, name in names.items() if SearchText(text).matches(endings_of(name))}
        for season_id, players in places.items():
            found, cursor = [], ""
            while True:
                matches, cursor = search_players(text, 4, cursor, season_id=season_id)
                assert len(matches) <= 4
                found += [match.user_id for match in matches]
                if not cursor:
                    break
            assert sorted(found) == sorted((wanted | {text}) & players), (text, len(players))


def test_a_player_under_another_country_is_pointed_to(local_board):
    local_board.send("ann", 1, user_name="Ann Lund", country="SE")
    local_board.send("bo", 2, user_name="Bo Lund", country="NO")
    path = f"/leaderboards/{local_board.slug}"
    html = visit(local_board, "/search", q="ann", country="NO")
    assert "Nobody in Norway has a name like that. Outside Norway: A Ann Lund #2" in words(html)
    assert f'href="{path}/players/ann/row"' in html
    assert 'aria-label="Sweden"' in html
    assert f'href="{path}/search?q=ann"' in html
    both = visit(local_board, "/search", q="lund", country="SE")
    assert "Ann Lund #1 Outside Sweden: B Bo Lund #1" in words(both)


def test_a_cursor_that_was_tampered_with_is_refused(local_board):
    local_board.send("ann", 1)
    for cursor in ("x", "AAAA", "é", "kZA="):
        visit(local_board, "/search", status=400, q="ann", cursor=cursor)


def test_a_new_name_replaces_the_old_ones_words(local_board):
    local_board.send("p", 1, user_name="Ann Lund")
    local_board.send("p", 1, user_name="Ann Berg")
    assert (suggested(local_board, "lund"), suggested(local_board, "berg")) == ([], ["p"])
    ok(local_board.api.put("/v1/players/p", {"country": "SE"}))
    assert suggested(local_board, "berg") == ["p"]
    ok(local_board.api.put("/v1/players/p", {"user_name": "Cy Holm Holm"}))
    assert NameWord.objects.count() == 2
    assert local_board.api.write("DELETE", "/v1/players/p").is_success
    assert not NameWord.objects.exists()


def test_only_a_new_name_of_several_words_costs_a_write_anything(local_board):
    local_board.send("known", 1, user_name="Ann Lund")
    with statements_run() as statements:
        local_board.send("known", 1, user_name="Ann Lund")
        local_board.send("known", 1, country="SE")
        local_board.send("new", 1, user_name="Shadow99")
        local_board.send("123e4567-e89b-12d3-a456-426614174000", 1)
    assert [each for each in statements if "nameword" in each] == []
    assert len(suggested(local_board, "123e4567-e8")) == 1


def test_the_migration_indexes_the_players_of_an_older_release(site, monkeypatch):
    fill = MigrationExecutor(connection).loader.get_migration("players", "0003_fill_name_words")
    monkeypatch.setattr(f"{fill.__module__}.PLAYERS_IN_A_CHUNK", 5)
    rows = [
        (b"%d" % number, name, name.lower().encode()[:48], "", "", False)
        for number, name in enumerate(TYPED)
    ]
    columns = ("user_id", "user_name", "search_key", "country", "avatar_url", "banned")
    sql.run(*sql.insert("players_player", columns, rows))
    for _ in range(2):
        fill.operations[0].code(None, connection.schema_editor())
    for player in Player.objects.all():
        later = NameWord.objects.filter(player=player).values_list("search_key", flat=True)
        first, *expected = search_keys(player.user_name)
        assert (player.search_key, set(later)) == (first, set(expected))
