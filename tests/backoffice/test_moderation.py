import json
import re
from datetime import timedelta
from urllib.parse import quote

import pytest
import time_machine
from django.utils import timezone

from players.models import Player
from rankings.backoffice import ledger_search
from rankings.history.archive import archive_due
from rankings.models import ApiKey, Event
from rankings.moderation.ledger import EventFilter
from rankings.moderation.models import Void
from tests.api import holders
from tests.backoffice.forms import errors, last_audited, preview, said, submit
from tests.client import bearer, ok
from tests.factories import create_key

EVERYONE = [(1, "cheat", 99), (2, "ann", 5), (3, "bo", 3)]
HONEST = [(1, "ann", 5), (2, "bo", 3)]


def found(admin, text):
    return [player.pk for player in admin.get("/admin/players/", {"q": text}).context["players"]]


def test_search_takes_any_word_of_a_name_or_an_exact_id(admin, board):
    board.send("ID-7", 1, user_name="[ABC] Renée")
    assert (found(admin, "RENE"), found(admin, "ID-7"), found(admin, "id-7")) == (
        ["ID-7"],
        ["ID-7"],
        [],
    )
    assert found(admin, "%") == []


@pytest.mark.stack("sqlite")
def test_what_players_type_stays_text(admin, board):
    odd = "<i>?#%41&"
    board.send(odd, 1, user_name="<i>name", event_id="<i>", metadata={"<i>": 1})
    own = f"players/{quote(odd, safe='&')}/"
    for path in ("players/", own, f"{own}ban/", "ledger/", f"boards/{board.slug}/seasons/all/"):
        response = admin.get(f"/admin/{path}")
        assert (response.status_code, "<i>" in response.text) == (200, False)
        assert own.replace("&", "&amp;") in response.text


def test_a_ban_needs_a_reason_and_can_be_lifted(admin, board):
    assert admin.get("/admin/players/cheat/ban/").context["preview"]["reach"].events == 1
    assert "reason" in errors(admin, "players/cheat/ban/")
    assert "not ranked" in submit(admin, "players/cheat/ban/", reason="aimbot").text
    assert (board.table(), last_audited()) == (HONEST, ("admin ada", "ban", "aimbot"))
    assert "1 of 3" in submit(admin, "players/cheat/lift-ban/", reason="appeal").text
    assert "appeal" in admin.get("/admin/audit/").text


def test_a_player_is_exported_and_erased(admin, board):
    response = admin.post("/admin/players/cheat/export/", {"reason": "asked"})
    export = json.loads(b"".join(response.streaming_content))
    assert [event["points"] for event in export["events"]] == [99]
    assert "understood" in errors(admin, "players/cheat/erase/", reason="asked")
    submit(admin, "players/cheat/erase/", reason="asked", understood="on")
    assert (board.table(), Player.objects.count()) == (HONEST, 2)


def test_events_are_voided_by_the_ledger_s_filters_and_restored(admin, board):
    board.send("ann", 1)
    path = f"ledger/void/?board={board.slug}&event_id=m1"
    assert admin.get(f"/admin/{path}").context["preview"]["reach"].players == 3
    submit(admin, path, reason="replayed")
    assert board.table() == [(1, "ann", 1)]
    restore = f"voids/{Void.objects.get().pk}/restore/"
    assert "replayed" in admin.get(f"/admin/{restore}").text
    submit(admin, restore, reason="mistake")
    submit(admin, f"ledger/void/?event={Event.objects.latest('received_at').pk}", reason="one")
    assert board.table() == EVERYONE


def test_a_void_by_key_is_counted_first_and_spares_a_later_key_of_that_name(admin, board):
    old = ApiKey.objects.get()
    submit(admin, f"keys/{old.pk}/revoke/", reason="leaked")
    ok(board.api.post("/v1/scores", board.event("cy", 1), bearer(create_key(old.name))))
    assert f"ledger/?key={old.pk}" in admin.get("/admin/keys/").text
    assert len(admin.get(f"/admin/ledger/?key={old.pk}").context["found"].events) == 3
    path = f"ledger/void/?key={old.pk}"
    shown = admin.get(f"/admin/{path}").context["preview"]
    assert (shown["reach"].events, shown["filters"]) == (
        3,
        [("Key", f"tests (#{old.pk}, revoked)")],
    )
    submit(admin, path, reason="buggy server")
    assert board.table() == [(1, "cy", 1)]


def test_a_restore_says_how_many_events_another_void_holds(admin, board):
    submit(admin, "ledger/void/?user_id=cheat", reason="one")
    submit(admin, "ledger/void/?event_id=m1", reason="all")
    restore = f"voids/{Void.objects.last().pk}/restore/"
    assert "Held by another void</dt><dd>1<" in admin.get(f"/admin/{restore}").text
    (message,) = said(submit(admin, restore, reason="mistake"))
    assert "Still held by another void: 1 of its 3 events." in message
    assert board.table() == HONEST
    assert "already restored" in str(errors(admin, restore, reason="again"))


@pytest.mark.stack("sqlite")
def test_a_void_that_would_do_nothing_is_refused(admin, board):
    backwards = "ledger/void/?since=2030-01-02T00:00&until=2030-01-01T00:00"
    assert submit(admin, backwards, reason="r").context["form"].errors == {
        "until": ["This must be later than “Received from”."]
    }
    submit(admin, "ledger/void/?user_id=cheat", reason="r")
    for query in ("user_id=cheat", "user_id=nobody"):
        assert "No event that still" in str(errors(admin, f"ledger/void/?{query}", reason="r"))
    assert admin.post("/admin/ledger/void/?event_id=m1&usr=bo", {"reason": "r"}).status_code == 400
    assert Void.objects.count() == 1


@pytest.mark.stack("sqlite")
def test_a_ban_or_its_lifting_that_another_tab_has_done_is_refused(admin, board):
    assert "not banned" in str(errors(admin, "players/cheat/lift-ban/", reason="r"))
    submit(admin, "players/cheat/ban/", reason="r")
    assert "already banned" in str(errors(admin, "players/cheat/ban/", reason="r"))


@pytest.mark.parametrize(("action", "status"), [("ban", 200), ("erase", 401)])
def test_a_player_who_has_only_a_token_is_found_and_stopped(admin, django_api, action, status):
    arcade, holder = django_api.new_board(**holders.FOR_PLAYERS), holders.player(django_api, "new")
    assert found(admin, "new") == ["new"]
    assert f"players/new/{action}/" in admin.get("/admin/players/new/").text
    assert admin.get(f"/admin/players/new/{action}/").status_code == 200
    submit(admin, f"players/new/{action}/", reason="stolen", understood="on")
    assert (holder.post(arcade).status_code, arcade.table()) == (status, [])


def test_the_ban_of_an_erased_player_is_found_and_lifted(admin, log_in, board):
    submit(admin, "players/cheat/ban/", reason="aimbot")
    submit(admin, "players/cheat/erase/", reason="asked", understood="on")
    assert (found(admin, "cheat"), found(log_in(), "cheat")) == (["cheat"], [])
    assert "players/cheat/lift-ban/" in admin.get("/admin/players/cheat/").text
    assert admin.get("/admin/players/cheat/lift-ban/").status_code == 200
    submit(admin, "players/cheat/lift-ban/", reason="appeal")
    assert board.send("cheat", 9)["rank"] == 1


@pytest.mark.stack("sqlite")
def test_a_slash_in_an_id_never_makes_it_an_action(admin, board):
    board.send("cheat/ban", 1, event_id="/m/2")
    assert "<code>/m/2</code>" in admin.get("/admin/ledger/").text
    own = re.search(r'href="(/admin/players/[^"]+)"', admin.get("/admin/ledger/").text)[1]
    assert admin.get(own).context["player"].pk == "cheat/ban"
    submit(admin, f"{own.removeprefix('/admin/')}ban/", reason="r")
    assert board.table() == EVERYONE


@pytest.mark.stack("sqlite")
def test_a_correction_that_would_leave_the_score_is_refused(admin, django_api):
    board = django_api.new_board(rule="best")
    board.send("ann", 5)
    given = {"board": board.slug, "nonce": "n", "reason": "typo"}
    assert "points" in errors(admin, "players/ann/correct/", **given, points=4)
    assert Event.objects.count() == 1


@pytest.mark.stack("sqlite")
def test_a_corrected_time_is_reported_as_a_time(admin, django_api):
    board, path = django_api.new_board(format="time", decimals=3), "players/ann/correct/"
    board.send("ann", 80)
    _, fields = preview(admin, path, board=board.slug, points="3.5", nonce="n", reason="penalty")
    assert said(submit(admin, path, **fields)) == [f"The score in {board.slug} all is 1:23.500."]


def test_a_correction_reaches_an_archive_and_counts_once(log_in, django_api):
    board = django_api.new_board(period="monthly")
    season = board.send("ann", 5)["season"]
    with time_machine.travel(timezone.now() + timedelta(days=40)):
        admin = log_in(name="ada", is_superuser=True)
        archive_due()
        path = "players/ann/correct/"
        given = {"board": board.slug, "season": season, "nonce": "n", "reason": "typo"}
        assert "points" in errors(admin, path, **given, points="0.5")
        page, fields = preview(admin, path, **given, points="-2")
        assert page.context["preview"]["receipt"].score == 3
        assert board.table(season=season) == [(1, "ann", 5)]
        submit(admin, path, **fields)
        assert "already made" in str(errors(admin, path, **fields))
        assert board.table(season=season) == [(1, "ann", 3)]
        # As after going Back, where the form keeps its hidden fields.
        submit(admin, path, **preview(admin, path, **fields | {"season": ""})[1])
        assert board.table() == [(1, "ann", -2)]
    assert last_audited() == ("admin ada", "correct", "typo")


def test_a_search_in_bounded_steps_finds_each_event_once(board, django_api, monkeypatch):
    monkeypatch.setattr(ledger_search, "EVENTS_SEARCHED", 2)
    other = django_api.new_board()
    for number in range(9):
        (other if number % 4 else board).send("ann", number)
    pages = [ledger_search.search(EventFilter(board=board.slug), "", 2)]
    while pages[-1].cursor:
        pages.append(ledger_search.search(EventFilter(board=board.slug), pages[-1].cursor, 2))
    seen = [event.pk for page in pages for event in page.events]
    newest_first = Event.objects.filter(board__slug=board.slug).order_by("-received_at", "-pk")
    assert seen == [event.pk for event in newest_first]
    assert any(page.searched_back_to for page in pages)
