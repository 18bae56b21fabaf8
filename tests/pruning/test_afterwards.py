"""All that reads the ledger is right once events have been pruned, or refuses."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from django.apps import apps
from django.urls import reverse

from rankings.consistency.check import Check
from rankings.core import catalog
from rankings.core.refusals import Refusal
from rankings.deletion import actions, purging
from rankings.history import archive, manual_seasons
from rankings.index import reconciler
from rankings.jobs.schedule import run_what_is_due
from rankings.models import Event, PrunedIds, Standing
from rankings.pages.progress import score_history
from rankings.queries.qualifying import results_needed
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from tests.backoffice.conftest import admin, log_in  # noqa: F401
from tests.client import bearer, ok, refusal
from tests.factories import KeyFactory
from tests.moderation.moderator import DAY
from tests.moderation.storage import expire_the_journal, places_naming
from tests.reconciling import reconcile

TABLE = [(1, "ann", 5), (2, "bo", 3)]


def test_a_repeat_answers_from_its_own_archived_season(django_api, moderator, prune):
    board = django_api.new_board(period="daily", keep_events=1)
    board.fill({"ann": 5, "bo": 3}, event_id="/m1")
    assert prune() == 2
    archive.archive_due()
    again = board.send("bo", 3, event_id="/m1")
    assert (again["duplicate"], again["season"], again["score"], again["rank"]) == (True, DAY, 3, 2)
    assert not board.send("cy", 3, event_id="/m1")["duplicate"]

    Check(repair=True).run()
    assert board.table(season=DAY) == TABLE
    board.send("bo", 4, at=f"{DAY}T12:00:00Z", correction="late", event_id="c1")
    assert board.table(season=DAY) == [(1, "bo", 7), (2, "ann", 5)]
    moderator.void(event_id="c1")
    assert board.table(season=DAY) == TABLE


def test_every_id_of_a_long_history_is_known(django_api, prune):
    board = django_api.new_board(keep_events=1)

    def duplicates(numbers):
        scores = [board.event("ann", n, event_id=f"m{n}") for n in numbers]
        receipts = ok(django_api.post("/v1/batches", {"scores": scores}))["data"]
        return sum(receipt["duplicate"] for receipt in receipts)

    assert duplicates(range(700)) == 0
    assert prune() == 700
    assert duplicates(range(1000)) == 700
    assert sum(map(len, PrunedIds.objects.values_list("digests", flat=True))) < 11 * 700


def test_a_tokens_id_counts_once_and_apart_from_a_servers(django_api, prune):
    board = django_api.new_board(keep_events=1, writers="players", min_points=0, max_points=9)
    score = board.event("ann", 5, event_id="m1")

    def by_token():
        token = django_api.post("/v1/players/ann/tokens", {}).json()["token"]
        return ok(django_api.post("/v1/scores", score, bearer(token)))["duplicate"]

    assert not by_token()
    assert prune() == 1
    assert by_token()
    assert not ok(django_api.post("/v1/scores", score))["duplicate"]


def test_a_redelivered_message_counts_once_and_other_scores_leave_no_digest(django_api, prune):
    board = django_api.new_board(keep_events=1)
    board.send("bo", 3)
    message = Submission([Score(user_id="ann", points=5, board=board.slug)], own_ids=["/f00d.0"])
    submit_scores([message])
    assert prune() == 2
    submit_scores([message])
    assert board.table() == TABLE
    assert [*PrunedIds.objects.values_list("player", flat=True)] == ["ann"]


def test_a_void_that_would_miss_pruned_events_is_refused(board, moderator, prune):
    ledger_id = Event.objects.first().pk
    prune()
    board.fill({"ann": 1, "cy": 1}, event_id="m2")
    board.api.post("/v1/scores", board.event("bo", 1), bearer(KeyFactory(name="leaked")))

    for filters in {"user_id": "ann"}, {"board": board.slug, "dry_run": True}, {"key": "tests"}:
        response = moderator.call("POST", "/v1/voids", filters)
        assert refusal(response) == (409, "events_pruned")
    since = re.search(r"since as (\S+Z)", response.text)[1]
    for missing in (
        moderator.call("POST", "/v1/voids", {"ids": [ledger_id]}),
        moderator.call("DELETE", f"/v1/events/m1?board={board.slug}"),
    ):
        assert refusal(missing) == (404, "unknown_event")
        assert "have been pruned" in missing.text

    for filters in {"user_id": "cy"}, {"key": "leaked"}, {"user_id": "ann", "since": since}:
        assert moderator.void(**filters)["total"] == 1
    assert board.table() == TABLE


def test_a_lost_standing_is_repaired(board, prune):
    prune()
    Standing.objects.filter(player="ann").delete()
    assert Check(repair=True).run().differences
    assert board.table() == TABLE


def test_an_erasure_leaves_nothing_and_keeps_old_ids_out(new_desk, moderator, prune, redis_client):
    desk = new_desk(keep_events=1)
    board = moderator.api.board(desk.slug)
    desk.load("user_id,points\nzebedee,1\nbo,3\n")
    board.send("zebedee", 5, event_id="m1", metadata={"home": "Quiddleton"})
    assert prune() == 3

    records = ok(moderator.call("GET", "/v1/players/zebedee/export"))["records"]
    (tally,) = records["rankings.PrunedTally"]
    assert (tally["score"], tally["metadata"]) == (6, '{"m1":{"home":"Quiddleton"}}')

    moderator.erase("zebedee")
    assert board.send("zebedee", 5, event_id="m1")["duplicate"]
    assert board.table() == [(1, "bo", 3)]
    reconciler.catch_up_if_possible()
    expire_the_journal()
    run_what_is_due()
    assert not places_naming(["zebedee", "Quiddleton"], redis_client)
    assert board.send("zebedee", 2, event_id="m2")["score"] == 2
    assert Check().run().examples == []


def test_deleting_a_board_takes_all_that_pruning_kept(new_desk, prune):
    gone, other = new_desk(keep_events=1), new_desk(keep_events=1)
    for desk in gone, other:
        desk.load("user_id,points,event_id\nann,1,m1\n")
    assert prune() == 2
    actions.delete_board(gone.slug, "tests")
    purging.purge(purging.deleted_boards().get())
    models = [model for model in apps.get_models() if model.__name__.startswith("Prun")]
    assert [model.objects.count() for model in models] == [1] * 6


def test_teams_keep_their_totals(django_api, moderator, prune):
    board = django_api.new_board(grouped=True, keep_events=1)
    body = {"teams_of": board.slug}
    assert refusal(django_api.put("/v1/boards/t", body | {"keep_events": 1})) == (400, "invalid")
    board.fill({"ann": 5, "bo": 3}, group="red", event_id="m1")
    prune()
    assert ok(django_api.put("/v1/boards/t", body))["keep_events"] is None
    reconcile()
    assert not board.send("ann", 5, group="blue", event_id="m1")["duplicate"]
    board.send("ann", 2, group="red", event_id="m2")
    moderator.void(event_id="m2")
    moderator.ban("bo")
    moderator.unban("bo")
    assert django_api.board("t").table() == [(1, "red", 8), (2, "blue", 5)]
    assert Check().run().examples == []


def test_a_league_keeps_its_seats(django_api, prune):
    league = {"tiers": ["bronze", "gold"], "size": 3, "promote": 1, "relegate": 1}
    ok(django_api.put("/v1/boards/l", {"league": league, "period": "daily", "keep_events": 1}))
    board = django_api.board("l")
    first = board.send("ann", 5, event_id="m1")
    board.send("bo", 3)
    assert prune(days=1.1) == 2
    assert board.send("ann", 5, event_id="m1") == first | {"duplicate": True, "changed": False}
    assert [board.send(each, 1)["tier"] for each in ("ann", "bo")] == ["gold", "bronze"]
    assert Check().run().examples == []


def test_pruned_results_count_towards_limits_and_charts(django_api, prune):
    board = django_api.new_board(keep_events=1, min_results=3, max_results=3)
    board.send("ann", 5)
    prune()
    board.send("ann", 2)
    (season,) = catalog.current(board.slug).seasons
    assert results_needed(season, "ann") == 1
    board.send("ann", 1)
    assert refusal(board.post("ann", 1)) == (409, "too_many_results")
    assert [past.tally.score for past in score_history(season, "ann")] == [7, 8]
    assert django_api.get(f"/leaderboards/{board.slug}/players/ann").status_code == 200


def test_a_season_cannot_be_moved_off_its_pruned_scores(django_api, prune):
    board, now = django_api.new_board(period="manual", keep_events=1), datetime.now(UTC)
    hours = [now + timedelta(hours=n) for n in range(-3, 1)]
    manual_seasons.schedule_season(board.slug, "s", hours[0], now + timedelta(days=9), "tests")
    for at in hours[1], hours[3]:
        board.send("ann", 1, at=at.isoformat())
    assert prune() == 2
    for dates in (hours[2], None), (None, hours[2]):
        with pytest.raises(Refusal, match="would leave out a score"):
            manual_seasons.move_season(board.slug, "s", *dates, "tests")
    assert manual_seasons.move_season(board.slug, "s", hours[1], None, "t").starts_at == hours[1]


def test_the_admin_says_what_is_pruned(board, prune, request):
    prune()
    browser = request.getfixturevalue("admin")
    assert "Pruned events, received up to" in browser.get("/admin/ledger/?user_id=ann").text
    assert "Pruned events" not in browser.get("/admin/ledger/?user_id=cy").text
    assert "cannot be voided" in browser.get("/admin/ledger/void/?user_id=ann", follow=True).text
    assert "For 1 day, and then pruned" in browser.get(f"/admin/boards/{board.slug}/").text
    for action in "ban", "erase":
        page = browser.get(reverse(f"admin:{action}", args=["ann"])).text
        assert "and their pruned events" in page
        assert "Shows at once" in page


def test_the_admin_offers_only_what_a_pruned_import_allows(new_desk, prune, request):
    desk, sheet = new_desk(keep_events=1), "user_id,points,at\nann,5,2031-03-01\n"
    first = desk.load_for_id(sheet)
    prune()
    grown = desk.load_for_id(f"{sheet}bo,3,2031-03-02\n")
    browser = request.getfixturevalue("admin")
    page = browser.get(reverse("admin:imports")).text
    undo = [reverse("admin:undo_import", args=[each]) for each in (first, grown)]
    assert [each in page for each in (*undo, "?replace=")] == [False, True, False]
    assert "have been pruned" in browser.get(undo[0], follow=True).text
    assert 'name="replace"' not in browser.get(reverse("admin:add_upload")).text
