from datetime import datetime, timedelta
from io import StringIO
from threading import Event

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from rankings.audit.models import AuditEntry
from rankings.boards import board_actions
from rankings.core import catalog, sql
from rankings.core.progress import no_progress
from rankings.files import importing
from rankings.files.parsers.options import FileOptions
from rankings.files.scorefiles import ScoreFile
from rankings.history import archive, tombstones
from rankings.history.models import FinalRow, FinalTable
from rankings.index.stores import rank_store
from rankings.scoring import submit
from rankings.webhooks.models import Delivery, Webhook
from seasons.models import Season
from tests.client import columns, ok, refusal
from tests.moderation.moderator import DAY, NEXT_DAY, TABLE, WITHOUT_A, killed_after, together
from tests.reconciling import reconcile

LATE = f"{DAY}T23:00:00Z"
SECOND = timedelta(seconds=1)


def output_of(*command):
    out = StringIO()
    call_command(*command, stdout=out)
    return out.getvalue()


def state(board, season=DAY):
    details = board.seasons()[season]
    return details["state"], details["revision"]


@pytest.mark.parametrize(
    ("period", "timezone", "season", "end", "following"),
    [
        ("monthly", "UTC", "2032-02", "2032-03-01T00:00:00Z", "2032-03"),
        ("monthly", "Asia/Tokyo", "2031-12", "2031-12-31T15:00:00Z", "2032-01"),
        ("weekly", "UTC", "2032-W53", "2033-01-03T00:00:00Z", "2033-W01"),
        ("weekly", "UTC", "2031-W52", "2031-12-29T00:00:00Z", "2032-W01"),
        # Days of 23 and of 25 hours.
        ("daily", "Europe/Berlin", "2031-03-30", "2031-03-30T22:00:00Z", "2031-03-31"),
        ("daily", "Europe/Berlin", "2031-10-26", "2031-10-26T23:00:00Z", "2031-10-27"),
    ],
)
def test_a_season_is_archived_after_its_grace(
    django_api, clock, period, timezone, season, end, following
):
    board, end = django_api.new_board(period=period, timezone=timezone), datetime.fromisoformat(end)
    inside = (end - SECOND).isoformat()
    clock.move_to(end - 60 * SECOND)
    assert board.send("a", 5)["season"] == season

    clock.move_to(end)
    assert board.send("a", 1)["season"] == following
    assert not archive.is_any_due()
    assert archive.archive_due() == []
    assert board.send("b", 7, at=inside)["season"] == season
    assert state(board, season) == ("closing", 0)

    clock.move_to(end + 300 * SECOND)
    assert archive.is_any_due()
    assert [each.slug for each in archive.archive_due()] == [season]
    assert not archive.is_any_due()
    assert state(board, season) == ("archived", 1)
    assert refusal(board.post("c", 9, at=inside)) == (409, "season_closed")
    assert board.table(season=season) == [(1, "b", 7), (2, "a", 5)]
    assert board.table() == [(1, "a", 1)]


def test_a_worker_that_was_down_for_three_periods_archives_them_all(daily, clock):
    for points in (1, 2):
        clock.shift(timedelta(days=1))
        daily.send("a", points)
    clock.shift(timedelta(days=2))

    days = [DAY, "2031-03-11", "2031-03-12"]
    lines = [f"Archived {daily.slug} {day}: revision 1." for day in days]
    assert output_of("archive_seasons").splitlines() == lines
    assert [daily.table(season=day) for day in days] == [TABLE, [(1, "a", 1)], [(1, "a", 2)]]
    assert output_of("archive_seasons") == "No season is due.\n"

    nobody_scored = catalog.current(daily.slug).named("2031-03-13")
    assert nobody_scored.state(nobody_scored.end + 300_000_000) == "archived"
    assert daily.table(season="2031-03-13") == []


def test_an_archive_shows_new_names_but_keeps_countries_and_ties(archived):
    ok(archived.api.put("/v1/players/c", {"user_name": "Cleo", "country": "NO"}))
    ok(archived.api.put(f"/v1/boards/{archived.slug}", {"ties": "earliest"}))
    archived.send("d", 1, at=LATE, correction="miscounted")

    assert archived.table(season=DAY) == [*TABLE[:3], (4, "d", 11)]
    assert archived.standing("c", season=DAY)["rank"] == 2
    swedes = archived.page(season=DAY, country="SE")
    assert columns(swedes, "rank", "user_name") == [(1, "a"), (2, "Cleo")]
    assert refusal(archived.get("/c", season=DAY, country="NO")) == (404, "not_ranked")


def test_a_correction_re_ranks_the_archive_and_is_announced(ended):
    Webhook.objects.create(url="https://example.com/hook")
    archive.archive_due()

    receipt = ended.send("d", 50, at=LATE, correction="a lost match", event_id="fix")

    assert (receipt["season"], receipt["score"], receipt["rank"]) == (DAY, 60, 1)
    assert ended.table(season=DAY) == [(1, "d", 60), (2, "a", 30), (3, "b", 20), (3, "c", 20)]
    again = ended.send("c", 20, event_id="m1")
    assert (again["duplicate"], again["season"], again["rank"]) == (True, DAY, 3)
    assert state(ended) == ("archived", 2)
    announced = Delivery.objects.order_by("pk").values_list("event", flat=True)
    assert list(announced) == ["season.archived", "season.corrected"]
    assert FinalRow.objects.count() == 4


def test_a_correction_beats_the_version_and_the_bounds(django_api):
    board = django_api.new_board(rule="latest", max_points=100)
    board.send("a", 90, version=7)
    assert board.send("a", 150, version=2, correction="restored from a backup")["score"] == 150
    assert board.send("a", 80, version=7)["score"] == 150
    assert board.send("a", 70, version=8)["score"] == 70
    assert "no differences" in output_of("check_index")


def test_a_large_archive_shows_its_old_table_until_the_new_one_is_whole(archived, large):
    assert archived.send("d", 50, at=LATE, correction="a lost match")["rank"] is None
    killed_after(1, archive.archive_due)
    assert (archived.table(season=DAY), state(archived)) == (TABLE, ("archived", 1))

    archive.archive_due()

    assert (archived.table(season=DAY)[0], state(archived)) == ((1, "d", 60), ("archived", 2))
    assert (FinalTable.objects.count(), FinalRow.objects.count()) == (1, 4)


def test_an_archiver_that_is_killed_is_taken_up_where_it_stopped(ended, large):
    killed_after(1, archive.archive_due)
    assert (FinalRow.objects.count(), state(ended)) == (2, ("closing", 0))
    assert ended.table(season=DAY) == TABLE

    archive.archive_due()

    assert (ended.table(season=DAY), state(ended)) == (TABLE, ("archived", 1))


def test_a_table_that_was_edited_under_the_archiver_is_not_published(ended, large, moderator):
    archive.archive_due(lambda done, total: moderator.ban("a"))
    assert (ended.table(season=DAY), state(ended)) == (WITHOUT_A, ("archived", 1))
    assert FinalRow.objects.count() == 3


def test_a_table_that_fails_its_check_is_made_again(ended, large):
    killed_after(1, archive.archive_due)
    FinalRow.objects.filter(position=1).update(shared_rank=9)
    archive.archive_due()
    assert (ended.table(season=DAY), state(ended)) == (TABLE, ("archived", 1))


def test_edits_that_never_stop_do_not_hold_the_table_back(ended, large):
    def correct(done, total):
        ended.send("d", 1, at=LATE, correction="one more")

    archive.archive_due(correct)
    assert (ended.table(season=DAY), state(ended)) == ([*TABLE[:3], (4, "d", 12)], ("archived", 1))

    archive.archive_due()
    assert (ended.table(season=DAY), state(ended)) == ([*TABLE[:3], (4, "d", 14)], ("archived", 2))
    assert FinalTable.objects.count() == 1


@pytest.mark.parametrize(("banned", "erased"), ["ac", "ca", "cd"])
def test_a_table_from_a_snapshot_lacks_those_who_have_left_since(
    ended, large, moderator, monkeypatch, banned, erased
):
    monkeypatch.setattr(archive, "_RESTARTS", 0)
    left = [row[1:] for row in TABLE if row[1] not in (banned, erased)]

    archive.archive_due(lambda done, total: (moderator.ban(banned), moderator.erase(erased)))

    assert ended.table(season=DAY) == [(1, *left[0]), (2, *left[1])]
    assert state(ended) == ("archived", 1)
    assert not FinalRow.objects.filter(player=erased).exists()
    moderator.unban(banned)
    assert ended.page(season=DAY)["total"] == 3


@pytest.fixture
def import_late(ended, tmp_path):
    def import_late(points, progress=no_progress, **options):
        path = tmp_path / "late.csv"
        path.write_text(f"user_id,points,at\ne,{points},{LATE}\n")
        with importing.checked(ScoreFile(path, FileOptions(board=ended.slug)), **options) as plan:
            importing.apply(plan, "test", progress=progress)
        return plan.record

    return import_late


def test_no_table_is_published_between_an_import_and_its_replacement(archived, import_late):
    first = import_late(99)
    assert state(archived) == ("archived", 2)

    import_late(98, lambda done, total: archive.archive_due(), replace=[first.pk])

    assert (archived.table(season=DAY)[0], state(archived)) == ((1, "e", 98), ("archived", 3))


def test_two_archivers_at_once_publish_one_table(daily, clock, large):
    daily.fill({f"p{number}": number // 3 for number in range(40)})
    before = daily.page(limit=100)
    clock.move_to(NEXT_DAY)

    first, second = together(archive.archive_due, archive.archive_due)

    assert len(first + second) == 1
    assert (daily.page(limit=100, season=DAY), state(daily)) == (before, ("archived", 1))


@pytest.mark.stack("mysql")
def test_a_reader_keeps_its_table_while_it_is_replaced_and_deleted(archived, monkeypatch):
    fetch = sql.fetch

    def correct_first(text, values=()):
        if "history_finalrow s" in text:
            monkeypatch.setattr(sql, "fetch", fetch)
            together(lambda: archived.send("d", 50, at=LATE, correction="a lost match"))
        return fetch(text, values)

    monkeypatch.setattr(sql, "fetch", correct_first)
    assert columns(archived.around("b", season=DAY), "rank", "user_id", "score") == TABLE
    assert archived.table(season=DAY)[0] == (1, "d", 60)


def test_a_write_in_flight_at_the_close_is_in_the_final_table(daily, clock, monkeypatch):
    admitted, closing = Event(), Event()
    commit, changing = submit.commit, board_actions.changing

    def commit_once_closing(book):
        clock.move_to(NEXT_DAY)
        admitted.set()
        assert closing.wait(30)
        return commit(book)

    monkeypatch.setattr(submit, "commit", commit_once_closing)
    monkeypatch.setattr(board_actions, "changing", lambda *given: closing.set() or changing(*given))

    together(lambda: daily.send("e", 99), lambda: admitted.wait(30) and archive.archive_due())

    assert (daily.table(season=DAY)[0], state(daily)) == ((1, "e", 99), ("archived", 1))


def test_a_writer_whose_clock_is_slow_is_refused_after_the_close(archived, clock):
    clock.shift(timedelta(days=-1))
    assert refusal(archived.post("e", 99)) == (409, "season_closed")
    assert archived.table(season=DAY) == TABLE


@pytest.mark.stack("mysql")
def test_redis_is_freed_and_so_are_keys_that_a_snapshot_brings_back(ended, redis_client):
    snapshot = {name: redis_client.dump(name) for name in redis_client.scan_iter("rostrum:*")}
    archive.archive_due()
    assert len(snapshot) > 2
    assert redis_client.keys("rostrum:*.*") == []

    for name, value in snapshot.items():
        redis_client.restore(name, 0, value, replace=True)
    reconcile()
    assert redis_client.keys("rostrum:*.*") == []
    rank_store().rebuild(Season.objects.get(), no_progress)
    assert redis_client.keys("rostrum:*.*") == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda: FinalRow.objects.filter(position=3).update(country_shared_rank=1),
        lambda: FinalRow.objects.filter(position=4).delete(),
        lambda: FinalTable.objects.update(totals={"": 5}),
        lambda: transaction.atomic(tombstones.hide)("a"),
    ],
    ids=["a rank", "a row", "the totals", "a gap"],
)
def test_check_index_finds_and_repairs_a_damaged_final_table(archived, damage):
    damage()
    with pytest.raises(CommandError, match="Differences found: 1"):
        output_of("check_index")
    assert "the final table differs" in output_of("check_index", "--repair")
    assert archived.table(season=DAY) == TABLE


def test_archiving_by_hand_is_in_the_audit_trail(ended):
    for _ in range(2):
        call_command("archive_seasons", stdout=StringIO())
    entries = AuditEntry.objects.filter(action="archive season").values_list("actor", "subject")
    assert list(entries) == [("command line", f"{ended.slug} {DAY}, revision 1")]
