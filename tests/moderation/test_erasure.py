from importlib import import_module
from io import StringIO
from threading import Event as Flag

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from rankings.audit.models import AuditEntry
from rankings.consistency.check import Check
from rankings.core import sql
from rankings.core.progress import no_progress
from rankings.history import archive
from rankings.index import journal
from rankings.jobs.models import Run
from rankings.jobs.schedule import run_what_is_due
from rankings.models import Event, JournalEntry
from rankings.moderation import tasks, voids
from rankings.moderation.models import Void
from rankings.pages.samples import sample_ranks
from seasons import clock as seasons_clock
from tests.client import columns, ok
from tests.factories import PlayerFactory
from tests.moderation.moderator import DAY, TABLE, killed_after, together
from tests.moderation.storage import expire_the_journal, places_naming
from tests.reconciling import reconcile

WORDS = ["zelda", "quixby", "hyrule", "triforce"]
PROFILE = {
    "user_name": "Quixby Hyrule",
    "country": "SE",
    "avatar_url": "https://example.com/zelda.png",
}


@pytest.fixture
def admin(site):
    client = Client()
    user = User.objects.create(username="ada", is_staff=True, is_superuser=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def play_everywhere(board, moderator):
    board.send("zelda", 99, at=f"{DAY}T12:00:00Z", correction="late", **PROFILE)
    archive.archive_due()
    board.send("zelda", 1, event_id="zelda_7", metadata={"item": "Triforce"})
    board.send("zelda", 2)
    sample_ranks(seasons_clock.now())
    moderator.restore(moderator.void(event_id="zelda_7", reason="ZELDA asked"))
    moderator.ban("zelda")
    moderator.unban("zelda")
    ok(moderator.call("GET", "/v1/players/zelda/export?reason=triforce"))


def be_talked_about(board, moderator):
    board.send("b", 0, at=f"{DAY}T12:00:00Z", correction="stolen by quixby hyrule (Zelda)")
    moderator.call("PUT", "/v1/players/a/ban", {"reason": "boosted by zelda, twice"})
    moderator.unban("a")
    moderator.restore(moderator.void(user_id="d", reason="QUIXBY HYRULE told us"))
    Run.objects.create(outcome="player 'zelda': differs", arguments={"reason": "for Zelda"})


def be_imported(board, admin, folder):
    sheet = folder / "Quixby Hyrule.csv"
    sheet.write_text("user_id,user_name,points\nzelda,Hyrule Quixby,0\n")
    call_command("import_scores", sheet, "--board", board.slug, stdout=StringIO())
    ok(board.api.put("/v1/players/zelda", PROFILE))
    upload = SimpleUploadedFile("week.csv", b"Player,Score\nzelda,5\n")
    admin.post("/admin/imports/upload/", {"file": upload, "board": board.slug})


def test_an_erased_player_is_nowhere_in_the_database_redis_or_the_data_folder(
    ended, moderator, admin, redis_client, tmp_path, large
):
    play_everywhere(ended, moderator)
    be_talked_about(ended, moderator)
    be_imported(ended, admin, tmp_path)
    # The message that answers this waits for the admin's next page.
    assert admin.post("/admin/players/zelda/ban/", {"reason": "triforce"}).status_code == 302
    moderator.unban("zelda")
    voids.finish_all()
    moderator.void(user_id="zelda", reason="the Triforce glitch")
    killed_after(2, voids.finish_all)
    ended.send("zelda", 3)
    assert places_naming(WORDS, redis_client) >= {
        *("players_player", "rankings_event", "rankings_standing", "history_finalrow"),
        *("history_void", "history_voidedevent", "history_auditentry", "jobs_run"),
        *("files_import", "backoffice_uploadpart", "pages_ranksample"),
        *(["redis"] if redis_client else ["rostrum.sqlite3-wal"]),
    }

    moderator.call("DELETE", "/v1/players/zelda", {"reason": "Quixby Hyrule wrote to us"})

    # A stale copy within a page of SQLite's is rare, and waits for the job.
    assert places_naming(WORDS, redis_client) <= {"rostrum.sqlite3", "rankings_journalentry"}
    naming = [
        c
        for c in journal.changes_in(JournalEntry.objects.values_list("pk", flat=True))
        if c.user_id == "zelda"
    ]
    assert {(c.type, c.score, c.event_id) for c in naming} == {("erase", None, "")}
    reconcile()
    expire_the_journal()
    tasks.clear_sqlite_files.work(no_progress)
    assert places_naming(WORDS, redis_client) == set()
    assert AuditEntry.objects.filter(reason="boosted by …, twice").exists()
    voids.finish_all()
    archive.archive_due()
    assert (ended.table(), ended.table(season=DAY)) == ([], TABLE)
    assert Check().run().differences == 0


def test_others_corrections_lose_the_erased_players_name(daily, moderator):
    daily.send("cheat7", 1, user_name="Mia Voss")
    daily.send("c", 5, correction="stolen by Mia Voss (cheat7)")
    void = moderator.void(user_id="d", reason="mia voss, see CHEAT7")

    moderator.erase("cheat7")

    assert columns(moderator.events(user_id="c"), "correction") == ["stolen by … (…)", None]
    assert moderator.progress(void)["reason"] == "…, see …"
    export = moderator.call("GET", "/v1/players/c/export").text
    assert "stolen by … (…)" in export
    assert "Mia" not in export


def test_erasing_a_number_leaves_others_numbers_and_matches_alone(daily, moderator):
    reason = "Refund of 42 points, ticket 42"
    daily.fill({"42": 1, "b": 1}, event_id="match-42")
    daily.send("b", 42, correction=reason)
    void = moderator.void(event_id="match-42", reason=reason)

    moderator.erase("42")

    assert moderator.events(user_id="b")["data"][0]["correction"] == reason
    assert AuditEntry.objects.filter(reason=reason).count() == 2
    assert Void.objects.values_list("reason", "filters").get() == (reason, void["filters"])


def test_a_correction_from_before_the_trail_had_them_is_reached_too(daily, moderator):
    daily.send("c", 5, correction="recorded")
    daily.send("d", 5, correction="stolen by player a")
    AuditEntry.objects.filter(player="d").delete()
    migration = import_module("rankings.history.migrations.0003_corrections_in_trail")

    migration.add_missing_entries(apps, None)
    moderator.erase("a")

    entries = AuditEntry.objects.filter(action="correct").order_by("pk")
    assert [entry.reason for entry in entries] == ["recorded", "stolen by player …"]
    assert entries[0].actor == entries[1].actor
    assert Event.objects.filter(correction="stolen by player …").exists()


@pytest.mark.stack("sqlite")
def test_a_job_clears_the_log_that_a_long_read_kept_in_use(daily, moderator):
    daily.send("zelda", 1, **PROFILE)
    reading, erased = Flag(), Flag()

    def read():
        with sql.snapshot():
            Event.objects.count()
            reading.set()
            erased.wait(30)

    def erase():
        reading.wait(30)
        moderator.erase("zelda")
        left = places_naming(WORDS, None)
        erased.set()
        return left

    assert "rostrum.sqlite3-wal" in together(read, erase)[1]

    run_what_is_due()
    assert places_naming(WORDS, None) == {"rostrum.sqlite3", "rankings_journalentry"}
    expire_the_journal()
    run_what_is_due()
    assert places_naming(WORDS, None) == set()


def test_no_choice_of_name_blanks_what_was_written_about_others(daily, moderator):
    for user_id, name in [("u1", "Refund"), ("u2", "Dark Shadow"), ("u3", "Dark Shadow")]:
        PlayerFactory(user_id=user_id, user_name=name)
    daily.send("bo", 1, correction="Refund of 42 points: Dark Shadow lost")
    daily.send("bo", 2, correction="by player Refund, and Dark Shadow (u2)")

    moderator.erase("u1")
    moderator.erase("u2")

    assert columns(moderator.events(user_id="bo"), "correction") == [
        "by player …, and … (…)",
        "Refund of 42 points: Dark Shadow lost",
    ]


def test_a_former_name_is_erased_too(daily, moderator):
    daily.send("cheat7", 1, user_name="Mia Voss")
    daily.send("bo", 5, correction="stolen by Mia Voss, or Zed Zee")
    daily.send("cheat7", 1, user_name="Zed Zee")
    ok(daily.api.put("/v1/players/cheat7", {"user_name": "zzz"}))

    moderator.erase("cheat7")

    assert columns(moderator.events(user_id="bo"), "correction") == ["stolen by …, or …"]
    assert not AuditEntry.objects.filter(reason__contains="Voss").exists()
