"""Deleting a board. Between `delete` and `purge`, its rows are still there for others to meet."""

from datetime import timedelta
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from players.models import Player
from rankings.audit.models import AuditEntry
from rankings.consistency.check import Check
from rankings.deletion import purging
from rankings.deletion.actions import delete_board
from rankings.deletion.tasks import purge_boards
from rankings.files.models import Import
from rankings.history import archive
from rankings.history.manual_seasons import close_season, schedule_season
from rankings.index import journal
from rankings.index.stores import rank_store
from rankings.models import JournalEntry, Standing
from rankings.moderation import voids
from rankings.moderation.models import Void
from rankings.pages.samples import sample_ranks
from rankings.webhooks.models import Delivery, Webhook
from seasons import clock
from seasons.models import Board, Season
from seasons.rewards import Reward
from tests.client import bearer, columns, ok, refusal
from tests.factories import create_key
from tests.jobs.waiting import eventually
from tests.reconciling import reconcile

SLUG = "doomed"
POINTS = {"ann": 5, "bo": 3, "cy": 1}


@pytest.fixture(autouse=True)
def _in_many_chunks(monkeypatch):
    monkeypatch.setattr("rankings.deletion.purging.ROWS_IN_A_CHUNK", 2)
    monkeypatch.setattr("rankings.core.pacing.PAUSE_SECONDS", 0)


@pytest.fixture
def kept(django_api):
    board = django_api.new_board()
    board.fill(POINTS, event_id="m1")
    return board


@pytest.fixture
def doomed(kept):
    return played(kept.api)


def played(api):
    """A board with an archived season and a live one, grants and a void."""
    board = api.new_board(slug=SLUG, period="manual", rewards=(Reward("gold", top=3),))
    now, day = clock.to_datetime(clock.now()), timedelta(days=1)
    schedule_season(SLUG, "old", now - day, now + day, "a test")
    board.fill(POINTS, event_id="m0")
    ended = close_season(SLUG, "old", "a test", skip_grace=True).ends_at
    schedule_season(SLUG, "live", ended, now + day, "a test")
    for event_id in ("m1", "m2", "m3"):
        board.fill(POINTS, event_id=event_id)
    ok(api.post("/v1/voids", {"board": SLUG, "event_id": "m2"}))
    return board


def delete(api, slug=SLUG):
    response = api.write("DELETE", f"/v1/boards/{slug}?confirm={slug}&reason=over")
    assert response.status_code == 204, response.text


def purge():
    purge_boards.work(lambda done, total: None)


def row_counts():
    logs = AuditEntry, JournalEntry
    return {model: model._base_manager.count() for model in apps.get_models() if model not in logs}


def command(*words):
    out = StringIO()
    call_command(*map(str, words), stdout=out, stderr=StringIO())
    return out.getvalue()


def test_a_board_is_gone_at_once_in_another_process(served_api):
    api = served_api
    board, other = api.new_board(), api.new_board()
    for each in (board, other):
        each.fill(POINTS)
        each.page()

    delete_board(board.slug, "a test")

    for response in (board.get(), board.post("ann", 1), api.get(f"/v1/boards/{board.slug}")):
        assert refusal(response) == (404, "unknown_board")
    assert api.get(f"/leaderboards/{board.slug}").status_code == 404
    assert columns(ok(api.get("/v1/boards")), "slug") == [other.slug, "main"]
    eventually(lambda: not purging.deleted_boards().exists())
    assert Standing.objects.count() == len(other.table()) == 3


def test_the_job_leaves_no_row_of_the_board_and_every_row_of_another(kept, redis_client):
    Webhook.objects.create(url="https://hooks.test/")
    sample_ranks(clock.now())
    before, keys = row_counts(), redis_client and set(redis_client.scan_iter())
    played(kept.api)
    sample_ranks(clock.now())
    season = Season.objects.select_related("board").get(slug="live")

    delete(kept.api)
    assert not Delivery.objects.exists()
    purge()

    assert row_counts() == before
    assert kept.table() == [(1, "ann", 5), (2, "bo", 3), (3, "cy", 1)]
    assert rank_store().states([season]) in (["idle"], ["not ready"])
    if keys:
        assert not [key for key in redis_client.scan_iter() if season.index_name.encode() in key]
    entry = AuditEntry.objects.last()
    assert (entry.action, entry.reason) == ("delete board", "over")


def test_each_table_that_refers_to_a_board_has_an_index_by_which_to_empty_it():
    waiting = [Board]
    while waiting:
        for key in purging.links_to(waiting.pop()):
            meta = key.model._meta
            lists = [getattr(each, "fields", [""]) for each in (*meta.indexes, *meta.constraints)]
            leading = {meta.pk_fields[0].name, *(fields[0] for fields in lists)}
            assert key.db_index or key.name in leading, key
            waiting.append(key.model)


def test_a_board_made_again_starts_empty_and_outlives_the_job(doomed):
    delete(doomed.api)
    ok(doomed.api.put(f"/v1/boards/{SLUG}", {"period": "none"}))

    assert (doomed.table(), list(doomed.seasons())) == ([], ["all"])
    assert not doomed.send("ann", 2, event_id="m1")["duplicate"]
    purge()
    assert doomed.table() == [(1, "ann", 2)]
    assert Check().run().differences == 0


def test_nothing_shows_or_trips_over_the_rows_that_are_left(kept, doomed, monkeypatch):
    api, key = kept.api, bearer(kept.api.key)
    ok(api.post("/v1/voids", {"user_id": "bo", "event_id": "m1"}))
    monkeypatch.setattr("rankings.moderation.voids.EVENTS_IN_A_REQUEST", 0)
    for filters in ({"user_id": "cy"}, {"board": SLUG, "user_id": "ann", "event_id": "m3"}):
        assert api.post("/v1/voids", filters).is_success

    # Between a void's reading of its own row and its first step.
    voids.finish_all(lambda done, total: Board.objects.filter(slug=SLUG).exists() and delete(api))
    answers = [api.write(method, "/v1/players/ann/ban") for method in ("PUT", "DELETE")]
    answers += [api.write("DELETE", f"/v1/voids/{void.pk}") for void in Void.objects.all()]
    voids.finish_all()
    answers += [api.put("/v1/players/ann", {"user_name": "Ann"})]
    answers += [api.write("DELETE", "/v1/players/bo")]
    for path in ("players/ann", "players/ann/export", "events", "voids", "boards"):
        answers.append(api.get(f"/v1/{path}", key))
    answers += [api.get("/"), api.get(f"/leaderboards/{kept.slug}/players/ann")]

    for answer in answers:
        assert answer.is_success, answer.url
        assert (SLUG in answer.text, '"~' in answer.text) == (False, False), answer.url
    assert "~" not in answers[-1].text
    assert ok(api.post("/v1/voids", {"user_id": "ann", "dry_run": True}))["total"] == 1
    assert not Standing.objects.filter(player="bo").exists()
    assert not archive.is_any_due()
    assert Check().run().differences == 0
    assert kept.table() == [(1, "ann", 5), (2, "cy", 1)]


def test_its_grants_are_neither_listed_nor_claimed(doomed):
    api, key = doomed.api, bearer(create_key("payer", ["reward"]))
    grant_id, *_ = columns(ok(api.get("/v1/grants", key)), "id")
    delete(api)

    assert ok(api.get("/v1/grants", key))["data"] == []
    claim = api.post(f"/v1/grants/{grant_id}/claim", {"claim_id": "c1"}, key)
    assert refusal(claim) == (404, "not_found")


def test_a_leagues_groups_and_seats_go_with_it(kept):
    before, league = (
        row_counts(),
        {"tiers": ["low", "high"], "size": 2, "promote": 1, "relegate": 1},
    )
    ok(kept.api.put(f"/v1/boards/{SLUG}", {"league": league}))
    kept.api.board(SLUG).fill(POINTS)

    delete(kept.api)
    purge()

    assert row_counts() == before


def test_a_key_for_one_board_may_name_a_player_whose_other_board_is_deleted(kept, doomed):
    limited = bearer(create_key("limited", ["write"], [kept.slug]))
    delete(kept.api)

    assert ok(kept.api.put("/v1/players/ann", {"user_name": "A"}, limited))["user_name"] == "A"


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("purged", [False, True])
def test_redis_replays_a_journal_that_has_the_board(kept, doomed, settings, purged):
    reconcile()
    url, settings.REDIS_URL = settings.REDIS_URL, ""
    for board in (doomed, kept):
        board.send("cy", 10)
    delete(kept.api)
    if purged:
        purge()
    settings.REDIS_URL = url

    reconcile()

    assert refusal(doomed.get()) == (404, "unknown_board")
    assert kept.table()[0] == (1, "cy", 11)
    assert Check().run().differences == 0


def test_a_player_erased_after_the_job_is_not_left_in_the_journal(kept, doomed):
    delete(kept.api)
    purge()

    assert kept.api.write("DELETE", "/v1/players/bo").is_success

    changes = journal.changes_in(JournalEntry.objects.values_list("pk", flat=True))
    assert {each.type for each in changes if each.user_id == "bo"} == {"erase"}
    assert sum(each.user_id == "ann" and each.type == "score" for each in changes) == 1


def test_a_player_of_a_private_board_stays_unknown_to_the_public(kept):
    api = kept.api
    api.new_board(slug=SLUG, visibility="private").fill({"ann": 1, "tester": 2})
    delete(api)

    for step in (list, purge):
        step()
        assert refusal(api.get("/v1/players/tester")) == (404, "unknown_player")
        assert ok(api.get("/v1/players/tester", bearer(api.key)))["finishes"] == []
        ok(api.get("/v1/players/ann"))
    kept.send("tester", 1)
    ok(api.get("/v1/players/tester"))


@pytest.mark.parametrize("boards", [[SLUG], [SLUG, "main"]])
def test_a_file_is_new_to_a_board_made_again(django_api, tmp_path, boards):
    board, path = django_api.new_board(slug=SLUG), tmp_path / "scores.csv"
    rows = (f"{slug},ann,4,m1\n" for slug in boards)
    path.write_text("board,user_id,points,event_id\n" + "".join(rows))
    command("import_scores", path)
    first = Import.objects.get()
    delete(django_api)
    assert SLUG not in command("list_imports")
    django_api.new_board(slug=SLUG)

    command("import_scores", path)
    assert board.table() == [(1, "ann", 4)]
    assert django_api.board("main").table() == board.table()[: len(boards) - 1]

    command("undo_import", first.pk)
    purge()
    assert board.table() == [(1, "ann", 4)]
    assert Import.objects.count() == len(boards)


def test_a_final_table_that_is_being_made_is_given_up(django_api, monkeypatch):
    monkeypatch.setattr("rankings.history.archive.ROWS_IN_A_REQUEST", 0)
    monkeypatch.setattr("rankings.history.final_tables.ROWS_IN_A_CHUNK", 1)
    before = row_counts()
    played(django_api)

    def delete_after_a_chunk(done, total):
        delete(django_api)
        purge()

    assert archive.archive_due(delete_after_a_chunk) == []
    Player.objects.all().delete()
    assert {model.__name__ for model, n in row_counts().items() if n != before[model]} <= {
        "ErasureKey",
        "RedisNamespace",
    }


def test_a_board_whose_teams_are_ranked_waits_for_that_board(django_api):
    for slug, options in [("guilds", {"grouped": True}), ("teams", {"teams_of": "guilds"})]:
        ok(django_api.put(f"/v1/boards/{slug}", options))
    guilds = django_api.board("guilds")
    guilds.send("ann", 5, group="red")

    response = django_api.write("DELETE", "/v1/boards/guilds?confirm=guilds")
    assert refusal(response) == (409, "board_conflict")
    assert "teams_of" in response.json()["detail"]

    delete(django_api, "teams")
    assert guilds.send("ann", 1, group="red")["score"] == 6
    purge()
    assert (Standing.objects.count(), Check().run().differences) == (1, 0)
    delete(django_api, "guilds")


@pytest.mark.parametrize("query", ["", "?confirm=main", "?confirm=", f"?confirm={SLUG}&dry_run=1"])
def test_nothing_is_deleted_without_its_slug_as_confirmation(django_api, query):
    django_api.new_board(slug=SLUG)

    assert refusal(django_api.write("DELETE", f"/v1/boards/{SLUG}{query}")) == (400, "invalid")
    assert Board.objects.filter(slug=SLUG).exists()


def test_the_command_deletes_once(django_api):
    assert command("delete_board", "main", "--reason", "unused").startswith("Deleted board main.")

    with pytest.raises(CommandError, match="'main' does not exist"):
        command("delete_board", "main")
    assert django_api.get("/").status_code == 200


def test_the_pages_do_not_know_a_player_of_a_private_board_that_is_gone(django_api):
    board = django_api.new_board(visibility="private")
    board.send("ann", 5, user_name="Ann Secret")
    delete_board(board.slug, "test")
    for each in purging.deleted_boards():
        purging.purge(each)
    assert not Standing.objects.exists()
    assert "Secret" not in django_api.get("/leaderboards/main/players/ann").text
