import io
import json
import math
from threading import BoundedSemaphore

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from rankings.api.views import exports
from rankings.core import visibility
from rankings.files import exporting
from rankings.history import archive, tombstones
from rankings.moderation import voids
from rankings.moderation.ledger import EventFilter
from seasons.columns import Column
from seasons.leagues import League
from tests.client import bearer, ok, refusal
from tests.concurrency import at_once
from tests.factories import create_key
from tests.rewards.game import Game, freeze


def file_of(points_by_player, at="2021-03-28"):
    return "player,score,at\n" + "".join(f"{u},{p},{at}\n" for u, p in points_by_player.items())


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr("rankings.files.ranked_rows.ROWS_IN_A_CHUNK", 7)


@pytest.mark.parametrize("ties", ["shared", "earliest"])
def test_the_export_is_the_apis_list_and_the_top_percent_is_exact(new_desk, django_api, ties):
    desk = new_desk(ties=ties)
    desk.load(file_of({f"p{n:03}": -(n // 3) for n in range(100)}))
    table = django_api.board(desk.slug).table()
    # In floating point, 7% of 100 is above 7.
    for percent, last_rank in {"100": 100, "7": 7, "6": 6, "0.001": 1, "6.01": 7}.items():
        rows = json.loads(desk.export("--top-percent", percent, "--format", "json"))
        shown = [(row["rank"], row["user_id"], row["score"]) for row in rows]
        assert shown == [row for row in table if row[0] <= last_rank]
        assert json.loads(desk.export("--top", last_rank, "--format", "json")) == rows


def test_an_empty_season_and_bad_options(desk):
    assert desk.export("--top-percent", "1") == "rank,user_id,user_name,country,score\n"
    assert json.loads(desk.export("--format", "json")) == []
    for percent in ("0", "101", "nan", "1e-999999999", "few"):
        with pytest.raises(CommandError, match="percent"):
            desk.export("--top-percent", percent)
    for flags in (["--top", 0], ["--top", 1, "--top-percent", 1], ["--group", "eu"]):
        with pytest.raises(CommandError, match=flags[0][2:]):
            desk.export(*flags)


def test_formulas_stay_text_and_come_back_as_they_were(new_desk, django_api):
    desk, copy = new_desk(decimals=6), new_desk(decimals=6)
    board = django_api.board(desk.slug)
    board.send("@bo", 0.000001, user_name='\'=2, "b"', country="SE")
    board.send("-7", -2.5, user_name="=1+1")
    assert desk.export().splitlines()[1:] == [
        '1,\'@bo,"\'\'=2, ""b""",SE,0.000001',
        "2,-7,'=1+1,,-2.5",
    ]
    exported = desk.export("--format", "json")
    assert json.loads(exported)[1]["user_name"] == "=1+1"
    copy.load(desk.export())
    assert copy.export("--format", "json") == exported


def test_writes_during_an_export_are_not_in_it(desk, django_api):
    desk.load(file_of({f"p{n:02}": n for n in range(20)}))
    before = desk.export()
    with exporting.export_standings(desk.slug, None) as export:
        pieces = export.pieces
        start = next(pieces) + next(pieces)
        at_once(lambda _: django_api.board(desk.slug).send("p00", 100), range(1))
        assert start + "".join(pieces) == before
    assert desk.scores()[0] == ("p00", "100")


def test_an_archived_season_comes_from_its_published_table_less_hidden_players(
    new_desk, django_api
):
    desk = new_desk(period="monthly")
    desk.load(file_of({f"p{n:02}": n // 2 for n in range(21)}))
    archive.archive_due()
    transaction.atomic(tombstones.hide)("p20")
    rows = desk.rows("--season", "2021-03")
    table = django_api.board(desk.slug).table(season="2021-03")
    assert [(int(row["rank"]), row["user_id"], int(row["score"])) for row in rows] == table
    assert desk.scores("--season", "2021-03", "--top-percent", "10") == [("p18", "9"), ("p19", "9")]


def test_downloading_takes_any_key_that_covers_the_board(api, desk):
    desk.load(file_of({"ann": 2, "Åsa": 1}))
    path = f"/v1/boards/{desk.slug}/seasons/all/export"
    key = bearer(create_key("rewards", boards=[desk.slug]))
    answer = api.get(path, key)
    assert (answer.text, answer.headers["Content-Type"]) == (
        desk.export(),
        "text/csv; charset=utf-8",
    )
    assert [r["user_id"] for r in api.get(path, key, top_percent=1, format="json").json()] == [
        "ann"
    ]
    assert refusal(api.get(path)) == (401, "unauthorized")
    assert refusal(api.get(path, bearer(create_key("x", boards=["x"])))) == (403, "forbidden")
    assert refusal(api.get(path, key, top_percent=0)) == (400, "invalid")
    assert refusal(api.get(path.replace("/all/", "/x/"), key)) == (404, "unknown_season")


def test_downloads_leave_threads_for_other_requests(desk, django_api, monkeypatch):
    monkeypatch.setattr(exports, "_slots", BoundedSemaphore(1))
    path, key = f"/v1/boards/{desk.slug}/seasons/all/export", bearer(django_api.key)
    unread = exports.download(desk.slug, "all", exporting.EVERYONE, visibility.STAFF)
    (second,) = at_once(lambda _: django_api.get(path, key), range(1))
    unread.close()
    assert refusal(second) == (503, "unavailable")
    assert [django_api.get(path, key).status_code for _ in range(2)] == [200, 200]


def test_an_export_just_after_a_void_does_not_name_the_voided_winner(new_desk, django_api):
    desk = new_desk(period="monthly")
    desk.load(file_of({"cheat": 9} | {f"p{n}": 1 for n in range(10_500)}))
    desk.run("archive_seasons")
    key = bearer(django_api.key)
    assert django_api.post("/v1/voids", {"user_id": "cheat"}, key).status_code < 300
    answer = django_api.get(f"/v1/boards/{desk.slug}/seasons/2021-03/export", key)
    assert "cheat" not in answer.text
    assert refusal(answer) == (503, "unavailable")


def test_an_export_is_never_out_of_date_and_names_its_revision(new_desk, django_api, monkeypatch):
    desk, key = new_desk(period="monthly"), bearer(django_api.key)
    desk.load(file_of({"cheat": 9, "ann": 2}))
    path = f"/v1/boards/{desk.slug}/seasons/2021-03/export"

    def downloaded():
        answer = django_api.get(path, key)
        winner = answer.text.splitlines()[1].split(",")[1]
        return winner, answer.headers["Rostrum-State"], answer.headers["Rostrum-Revision"]

    assert downloaded() == ("cheat", "closing", "0")
    archive.archive_due()
    assert downloaded() == ("cheat", "archived", "1")

    monkeypatch.setattr(archive, "ROWS_IN_A_REQUEST", 0)
    monkeypatch.setattr(exports, "WAIT_SECONDS", 0)
    voids.void_events(EventFilter(user_id="cheat"), "tests")
    assert refusal(django_api.get(path, key)) == (503, "unavailable")
    with pytest.raises(CommandError, match="its new final table is not ready"):
        desk.export("--season", "2021-03", "--wait", 0)

    table, about = io.StringIO(), io.StringIO()
    options = {"board": desk.slug, "season": "2021-03", "stdout": table, "stderr": about}
    at_once(
        lambda job: job(),
        [lambda: call_command("export_standings", **options), archive.archive_due],
    )
    assert table.getvalue().splitlines()[1:] == ["1,ann,ann,,2"]
    assert about.getvalue() == f"{desk.slug} 2021-03: archived, revision 2.\n"
    assert downloaded() == ("ann", "archived", "2")


def download(api, board, **params):
    return api.get(f"/v1/boards/{board.slug}/seasons/s1/export", bearer(api.key), **params)


@pytest.mark.parametrize("is_archived", [False, True])
@pytest.mark.parametrize("league", [None, League(("low", "high"), 20, 3, 2)], ids=str)
def test_each_group_is_ranked_and_cut_by_itself(django_api, league, is_archived):
    board = Game(django_api).board((), grouped=not league, league=league)
    sizes = {"low-1": 20, "low-2": 20, "low-3": 3} if league else {"a": 23, "b": 1, "c": 7, "d": 2}
    for group, size in sizes.items():
        points = {f"{group}{n:02}": n // 2 for n in range(size)}
        board.fill(points, **{} if league else {"group": group})
    if is_archived:
        freeze(board)
        archive.archive_due()
    pages = {group: board.page(group=group, season="s1", limit=99)["data"] for group in sizes}
    for entry in (entry for page in pages.values() for entry in page):
        del entry["position"], entry["avatar_url"]

    for cut, last_rank in [
        ({}, lambda total: total),
        ({"top": 2}, lambda total: 2),
        ({"top_percent": 50}, lambda total: math.ceil(total / 2)),
    ]:
        rows = ok(download(django_api, board, format="json", **cut))
        for group, page in pages.items():
            expected = [entry for entry in page if entry["rank"] <= last_rank(len(page))]
            assert [row for row in rows if row["group"] == group] == expected
            assert ok(download(django_api, board, format="json", group=group, **cut)) == expected
    assert ok(download(django_api, board, format="json", group="none")) == []
    assert refusal(download(django_api, board, group="")) == (400, "invalid")


def test_groups_tiers_and_zones_in_csv(django_api):
    game = Game(django_api)
    guilds = game.board(grouped=True, columns=(Column("kills"),))
    guilds.send("ann", 5, group="=1+1", columns={"kills": 2})
    assert download(django_api, guilds).text.splitlines() == [
        "rank,user_id,user_name,country,score,kills,group",
        "1,ann,ann,,5,2,'=1+1",
    ]
    league = game.board(league=League(("low", "high"), 3, 1))
    league.fill({"ann": 2, "bo": 1})
    assert download(django_api, league).text.splitlines() == [
        "rank,user_id,user_name,country,score,group,tier,zone",
        "1,ann,ann,,2,low-1,low,promotion",
        "2,bo,bo,,1,low-1,low,",
    ]


def test_a_team_board_gives_its_groups_by_name(django_api):
    members, clans = Game(django_api).with_teams()
    members.fill({"ann": 2, "bo": 3}, group="red")
    members.fill({"red": 4}, group="blue", country="SE")
    ok(django_api.put(f"/v1/boards/{members.slug}/groups/red", {"name": "The Reds"}))
    expected = ["1,red,The Reds,,5", "2,blue,blue,,4"]
    assert download(django_api, clans).text.splitlines()[1:] == expected
    freeze(members)
    archive.archive_due()
    answer = download(django_api, clans, top_percent=50)
    assert answer.text.splitlines()[1:] == expected[:1]
    assert answer.headers["Rostrum-State"] == "archived"


def test_a_private_board_is_exported_to_its_keys_and_the_command_alone(new_desk, django_api):
    desk = new_desk(visibility="private")
    desk.load(file_of({"ann": 1}))
    path = f"/v1/boards/{desk.slug}/seasons/all/export"
    own, other = (bearer(create_key("k", ["read"], [slug])) for slug in (desk.slug, "x"))
    assert "ann" in django_api.get(path, own).text == desk.export()
    assert refusal(django_api.get(path, other)) == (403, "forbidden")


def test_an_export_of_groups_can_be_imported(new_desk, django_api):
    desk, copy = new_desk(grouped=True), new_desk(grouped=True)
    django_api.board(desk.slug).fill({"ann": 2, "bo": 1}, group="=eu")
    django_api.board(desk.slug).fill({"ann": 3}, group="us")
    copy.load(desk.export())
    assert copy.export() == desk.export()
    assert desk.scores("--group", "=eu", "--top", 1) == [("ann", "2")]
