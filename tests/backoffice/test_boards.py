from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from rankings.backoffice import overview
from rankings.backoffice.board_form import kind_of, options_of
from rankings.backoffice.templatetags.backoffice import badge
from rankings.history.archive import archive_due
from rankings.index.redis.generations import STATES
from seasons.models import Board, Season
from tests.backoffice.forms import errors, last_audited, preview, submit

on_one_stack = pytest.mark.stack("sqlite")


def fields_of(board, **changes):
    options = options_of(board)
    fields = options | {"kind": kind_of(options)} | changes
    return {name: value for name, value in fields.items() if value not in (None, [])}


def row_of(admin, board):
    return admin.get("/admin/", {"q": board.slug}).context["cl"].result_list[0].overview


def test_the_front_page_shows_season_players_rate_and_index(admin, board, stack):
    row = row_of(admin, board)
    assert (row.season.slug, str(row.players), row.writes_a_minute) == ("all", "3", 3)
    assert row.index_state == "ready"


@pytest.mark.stack("mysql")
def test_without_its_index_a_board_is_counted_only_so_far(admin, board, redis_client, monkeypatch):
    monkeypatch.setattr(overview, "_STANDINGS_COUNTED", 2)
    redis_client.flushall()
    row = row_of(admin, board)
    assert (row.index_state, str(row.players)) == ("not ready", "2+")


@on_one_stack
def test_the_front_page_says_when_no_worker_runs(admin, settings):
    settings.CELERY_BROKER_URL = "redis://127.0.0.1/1"
    assert "No worker is running" in admin.get("/admin/").text


@on_one_stack
def test_a_board_is_made_with_its_options(admin):
    laps = fields_of(Board(), slug="laps", rule="best", decimals=3, min_points="0.125")
    assert "slug" in errors(admin, "add-board/", **laps | {"slug": "No good"})
    assert "min_points" in errors(admin, "add-board/", **laps | {"decimals": 1})
    assert "Keep the best" in submit(admin, "add-board/", **laps).text
    assert str(Board.objects.get(slug="laps").min_points) == "0.125"
    assert errors(admin, "add-board/", **laps) == {"slug": ["“laps” already exists."]}


@on_one_stack
@pytest.mark.parametrize(("rule", "period"), [("latest", "none"), ("add", "monthly")])
def test_a_new_board_has_the_same_default_period_as_by_the_api(admin, rule, period):
    offered = admin.get("/admin/add-board/").context["form"].initial
    fields = {name: value for name, value in offered.items() if value is not None}
    submit(admin, "add-board/", **fields | {"slug": "new", "rule": rule, "rounding": "down"})
    assert Board.objects.values_list("period", "rounding").get(slug="new") == (period, "down")


def test_a_board_is_split_by_player_and_then_by_score(admin, board):
    path = f"boards/{board.slug}/change/"

    def fields(**changes):
        return fields_of(Board.objects.get(slug=board.slug), reason="growth", **changes)

    def confirm(**changes):
        return admin.post(f"/admin/{path}", preview(admin, path, **fields(**changes))[1])

    assert confirm(partitions=4).status_code == 302
    assert errors(admin, path, **fields(score_ranges="4, 50")) == {
        "partitions": ["This must be 1 on a board that has “Score ranges”."]
    }
    assert "numbers" in str(errors(admin, path, **fields(partitions=1, score_ranges="4;x")))
    assert confirm(partitions=1, score_ranges="50, 4").status_code == 302
    assert 'value="4,50"' in admin.get(f"/admin/{path}").text
    assert str(row_of(admin, board).players) == "3"
    assert confirm(score_ranges="").status_code == 302
    assert Board.objects.get(slug=board.slug).score_ranges == ""


@on_one_stack
def test_every_state_of_the_index_has_a_colour():
    assert not [state for state in STATES if "plain" in badge(state)]


def test_a_change_is_previewed_and_cannot_touch_what_scores_have_fixed(admin, board):
    path, stored = f"boards/{board.slug}/change/", Board.objects.get(slug=board.slug)
    page, fields = preview(admin, path, **fields_of(stored, grace=9, order="low", reason="why"))
    assert page.context["preview"]["changes"] == [("grace", "300", "9")]
    assert admin.post(f"/admin/{path}", fields | {"grace": 10}).status_code == 200
    submit(admin, path, **fields)
    stored.refresh_from_db()
    assert (stored.grace, stored.order) == (9, "high")
    assert last_audited() == ("admin ada", "change board", "why")


@on_one_stack
def test_manual_seasons_are_typed_in_the_board_s_zone_and_cannot_overlap(admin, django_api):
    at = f"boards/{django_api.new_board(period='manual', timezone='Asia/Tokyo').slug}/"
    cup = {"season": "cup", "starts_at": "2090-01-01T09:00", "ends_at": "2090-01-02T09:00"}
    submit(admin, f"{at}schedule/", **cup, reason="r")
    assert Season.objects.get().starts_at == datetime(2090, 1, 1, tzinfo=UTC)
    second = cup | {"season": "second", "reason": "r"}
    (overlap,) = errors(admin, f"{at}schedule/", **second)["season"]
    assert overlap.startswith("This would overlap “cup”, 2090-01-01 09:00:00 Asia/Tokyo")
    assert "ends_at" in errors(admin, f"{at}schedule/", **second | {"ends_at": "0001-01-01T00:00"})
    assert "already has these" in str(errors(admin, f"{at}seasons/cup/dates/", **cup, reason="r"))
    later = {"starts_at": "2090-01-02T09:00", "ends_at": "2090-01-03T09:00"}
    submit(admin, f"{at}seasons/cup/dates/", **later, reason="r")
    moved = Season.objects.values_list("starts_at", "ends_at").get()
    assert moved == (datetime(2090, 1, 2, tzinfo=UTC), datetime(2090, 1, 3, tzinfo=UTC))
    submit(admin, f"{at}seasons/cup/cancel/", reason="r")
    assert not Season.objects.exists()


@on_one_stack
def test_a_change_that_another_tab_has_overtaken_is_previewed_again(admin, board):
    path, stored = f"boards/{board.slug}/change/", Board.objects.get(slug=board.slug)
    assert "already has these" in str(errors(admin, path, **fields_of(stored, reason="r")))
    _, stale = preview(admin, path, **fields_of(stored, name="Cup", reason="r"))
    submit(admin, path, **preview(admin, path, **fields_of(stored, grace=9, reason="r"))[1])
    page, _ = preview(admin, path, **stale)
    assert ("grace", "9", "300") in page.context["preview"]["changes"]


@on_one_stack
def test_a_season_in_the_past_is_warned_of_and_can_be_deleted_once_archived(admin, django_api):
    at = f"boards/{django_api.new_board(period='manual').slug}/"
    oops = {"season": "oops", "starts_at": "2020-01-01T00:00", "ends_at": "2020-01-02T00:00"}
    page, fields = preview(admin, f"{at}schedule/", **oops, reason="r")
    assert ("Schedule anyway" in page.text, Season.objects.count()) == (True, 0)
    submit(admin, f"{at}schedule/", **fields)
    archive_due()
    assert Season.objects.get().archived
    assert f"{at}seasons/oops/cancel/" in admin.get(f"/admin/{at}seasons/oops/").text
    submit(admin, f"{at}seasons/oops/cancel/", reason="wrong year")
    assert not Season.objects.exists()


@on_one_stack
def test_the_start_offered_after_a_close_is_accepted(admin, django_api):
    at = f"boards/{django_api.new_board(period='manual').slug}/"
    rest = {"ends_at": f"{timezone.now() + timedelta(days=1):%FT%T}", "reason": "r"}
    submit(admin, f"{at}schedule/", season="one", starts_at="2020-01-01T00:00", **rest)
    submit(admin, f"{at}seasons/one/close/", reason="r")
    assert "already ended" in str(errors(admin, f"{at}seasons/one/close/", reason="r"))
    offered = admin.get(f"/admin/{at}schedule/").context["form"].initial["starts_at"]
    submit(admin, f"{at}schedule/", season="two", starts_at=f"{offered:%FT%T}", **rest)
    assert Season.objects.count() == 2


@on_one_stack
def test_a_download_warns_until_the_season_is_final(admin, django_api):
    board = django_api.new_board(period="manual")
    at = f"boards/{board.slug}/"
    dates = {"starts_at": "2020-01-01T00:00", "ends_at": "2090-01-01T00:00"}
    submit(admin, f"{at}schedule/", season="cup", **dates, reason="r")
    board.send("zoe", 1, user_name="Zoë")
    download = f"/admin/{at}seasons/cup/download/"
    assert "not final" in admin.get(download).text
    submit(admin, f"{at}seasons/cup/close/", skip_grace="on", reason="r")
    assert "not final" not in admin.get(download).text
    file = admin.post(download, {"format": "csv"}).getvalue().decode()
    assert (file[0], "Zoë" in file) == ("\N{BYTE ORDER MARK}", True)


def test_standings_are_paged_and_downloaded(admin, board):
    board.fill({f"p{n}": 1 for n in range(60)})
    at = f"/admin/boards/{board.slug}/seasons/all/"
    assert len(admin.get(at, {"page": 2}).context["entries"]) == 13
    response = admin.post(f"{at}download/", {"top_percent": "1", "format": "csv"})
    assert response.getvalue().splitlines()[1:] == [b"1,cheat,cheat,,99"]
    assert "top_percent" in errors(admin, f"{at[7:]}download/", top_percent="0", format="csv")


@on_one_stack
@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("boards/none/", 404),
        ("boards/main/seasons/never/", 404),
        ("voids/?page=x", 400),
        ("voids/?up_to=x", 400),
        ("jobs/?outcome__contains=a", 400),
        ("audit/?about=board-x", 404),
        ("keys/x/", 404),
        (f"keys/{10**30}/revoke/", 404),
        ("players/nobody/", 404),
        ("players/?q=%00%ff", 200),
        ("ledger/?since=0001-01-01T00:00&user_id=a/b&season=x", 200),
        ("ledger/void/", 400),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(admin, path, status):
    response = admin.get(f"/admin/{path}")
    assert (response.status_code, "Rostrum admin" in response.text) == (status, True)


@on_one_stack
def test_pruning_is_warned_of_and_an_empty_field_stops_it(admin, board):
    path, stored = f"boards/{board.slug}/change/", Board.objects.get(slug=board.slug)
    page, fields = preview(admin, path, **fields_of(stored, keep_events=90, reason="r"))
    assert "pruning starts on events older than 90 days" in page.text
    assert "For 90 days, and then pruned" in submit(admin, path, **fields).text
    page, fields = preview(admin, path, **fields_of(stored, keep_events="", reason="r"))
    assert "pruning starts" not in page.text
    assert "For ever" in submit(admin, path, **fields).text
