import pytest
from django.contrib.admin.models import LogEntry
from django.db import OperationalError

from rankings.audit import audit_trail
from rankings.audit.models import AuditEntry
from rankings.backoffice.admin.audit import AuditEntryAdmin
from rankings.jobs.models import Run
from rankings.models import ApiKey
from rankings.moderation import bans
from rankings.moderation.models import Void
from rankings.webhooks.models import Webhook
from seasons.models import Board, Season
from tests.backoffice.forms import opened, submit
from tests.backoffice.test_boards import fields_of
from tests.statements import statements_run

on_one_stack = pytest.mark.stack("sqlite")


def listed(client, path):
    return client.get(f"/admin/{path}").context["cl"]


def test_boards_and_seasons_are_searched_filtered_and_paged(admin, board):
    Board.objects.bulk_create(Board(slug=f"lap_2{n:02}", rule="best") for n in range(60))
    first = listed(admin, "?q=lap_&rule__exact=best")
    rest = listed(admin, first.next_page)
    slugs = [each.slug for each in first.result_list + rest.result_list]
    assert (slugs, rest.next_page) == ([f"lap_2{n:02}" for n in range(60)], None)
    assert admin.get("/admin/boards/lap_222/").context["original"].slug == "lap_222"
    for query in (f"q={board.slug}", f"board={board.slug}&state=live"):
        assert [str(s) for s in listed(admin, f"seasons/?{query}").result_list] == [
            f"{board.slug} all"
        ]


@on_one_stack
@pytest.mark.parametrize("path", ["", "seasons/", "keys/", "webhooks/", "audit/"])
def test_a_list_costs_no_query_for_each_row(admin, path):
    def statements_with(numbers):
        for n in numbers:
            Board.objects.create(slug=f"b{n}").seasons.create(slug="2020-01")
            ApiKey.objects.create(name="k", digest=bytes([n]))
            Webhook.objects.create(url="http://127.0.0.1/")
            audit_trail.record("admin ada", "ban", user_id=f"p{n}")
        with statements_run() as statements:
            assert admin.get(f"/admin/{path}").status_code == 200
        assert not [text for text in statements if "COUNT(*)" in text]
        return len(statements)

    # The first visit of a process has no copies of boards to check.
    admin.get(f"/admin/{path}")
    assert statements_with(range(2)) >= statements_with(range(2, 20))


@on_one_stack
def test_a_search_of_the_audit_trail_goes_back_in_bounded_steps(admin, monkeypatch):
    monkeypatch.setattr(AuditEntryAdmin, "rows_searched", 4)
    for n in range(10):
        audit_trail.record("admin ada", "check", reason=f"needle {n}" if n % 3 == 0 else "")
    pages, query = [], "?q=needle"
    while query:
        page = listed(admin, f"audit/{query}")
        pages.append([entry.reason[-1] for entry in page.result_list])
        query = page.next_page
    assert pages[:3] == [["9", "6"], ["3"], ["0"]]


def test_a_search_finds_what_the_list_shows(admin):
    audit_trail.record("admin ada", "ban", user_id="Zoë-7")
    Run.objects.bulk_create([Run(job="sample_ranks"), Run(job="import_upload")])
    assert [entry.action for entry in listed(admin, "audit/?q=Zoë-7").result_list] == ["ban"]
    assert [run.job for run in listed(admin, "jobs/?q=keep+Today").result_list] == ["sample_ranks"]


@on_one_stack
@pytest.mark.parametrize("path", ["ledger/", "players/ann/correct/", "jobs/rebuild/"])
def test_a_form_lists_the_boards_only_while_they_are_few(admin, board, path):
    assert '<option value="main"' in admin.get(f"/admin/{path}").text
    Board.objects.bulk_create(Board(slug=f"lap{n}") for n in range(200))
    assert '<input type="text" name="board"' in admin.get(f"/admin/{path}").text
    assert len(admin.get(f"/admin/ledger/?board={board.slug}").context["found"].events) == 3
    assert "No board has this slug." in admin.get("/admin/ledger/?board=lap").text


@on_one_stack
def test_voids_are_paged_and_an_event_leads_to_its_own(admin, board):
    submit(admin, "ledger/void/?user_id=ann", reason="r")
    first = Void.objects.get()
    Void.objects.bulk_create(Void(state="voided") for _ in range(50))
    assert 'href="?page=2"' in admin.get("/admin/voids/").text
    assert f'href="/admin/voids/?up_to={first.pk}"' in admin.get("/admin/ledger/").text
    for query in ("page=2", f"up_to={first.pk}"):
        assert list(admin.get(f"/admin/voids/?{query}").context["page"]) == [first]


def test_an_object_s_history_is_its_audit_entries(admin, django_api):
    submit(admin, "add-board/", **fields_of(Board(), slug="cups", period="manual"))
    board = Board.objects.get(slug="cups")
    for name, year in (("cup", 2090), ("cup2", 2091)):
        dates = {"starts_at": f"{year}-01-01T00:00", "ends_at": f"{year}-02-01T00:00"}
        submit(admin, f"boards/{board.slug}/schedule/", season=name, **dates, reason="r")
    submit(admin, "webhooks/add/", url="http://127.0.0.1/", description="Rewards")
    submit(
        admin,
        f"webhooks/{Webhook.objects.get().pk}/change/",
        url="http://127.0.0.1/",
        description="Rewards",
        active="on",
    )
    key = ApiKey.objects.first()
    submit(admin, f"keys/{key.pk}/revoke/", reason="r")
    for about, actions in {
        f"board-{board.pk}": ["schedule season", "schedule season", "create board"],
        f"season-{Season.objects.get(slug='cup').pk}": ["schedule season"],
        f"webhook-{Webhook.objects.get().pk}": ["change webhook", "add webhook"],
        f"apikey-{key.pk}": ["revoke key", "create key"],
    }.items():
        assert [e.action for e in listed(admin, f"audit/?about={about}").result_list] == actions
    assert not LogEntry.objects.exists()


@on_one_stack
def test_a_key_s_name_cannot_be_found_by_search_or_history(log_in, board):
    key, client = ApiKey.objects.first(), log_in()
    audit_trail.record(audit_trail.key_actor(key.pk), "check")
    assert f"key #{key.pk}" in client.get("/admin/audit/").text
    assert not listed(client, f"audit/?q={key.name}").result_list
    assert client.get(f"/admin/audit/?about=apikey-{key.pk}").status_code == 403


@pytest.mark.parametrize("committed", [False, True])
def test_a_form_that_met_an_outage_acts_once_in_all(admin, board, monkeypatch, committed):
    ban_player, path = bans.ban_player, "players/cheat/ban/"

    def failing(*args):
        if committed:
            ban_player(*args)
        raise OperationalError(1205, "Lock wait timeout exceeded")

    fields = opened(admin, path, reason="r")
    with monkeypatch.context() as patched:
        patched.setattr(bans, "ban_player", failing)
        page = admin.post(f"/admin/{path}", fields)
    assert (page.status_code, "Rostrum admin" in page.text) == (503, True)
    monkeypatch.setattr("rankings.backoffice.idempotency.store.LONGEST_WAIT_SECONDS", 0.5)
    assert admin.post(f"/admin/{path}", fields).status_code == (409 if committed else 302)
    assert AuditEntry.objects.filter(action="ban").count() == 1
