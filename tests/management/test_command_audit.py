"""Which commands change what is stored, and that each of those says so in the audit trail."""

from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from leaderboard_site.cli import own_commands
from rankings.audit.audit_trail import COMMAND_LINE
from rankings.audit.models import AuditEntry
from rankings.files.models import Import
from tests.api.test_access import stored

# Each with the arguments to try it with, and a word that its entry must have.
AUDITED = {
    "archive_seasons": ("", "daily"),
    "change_board": ("cup --grace 60", "grace 300 → 60"),
    "check_index": ("--repair", "repair"),
    "create_board": ("laps --order low", "order low"),
    "create_key": ("game --scope manage --board cup", "manage on cup"),
    "delete_board": ("cup --yes", "cup"),
    "import_scores": ("{file} --board main", "scores.csv"),
    "prune_events": ("--board cup", "cup"),
    "replace_token_secret": ("--yes", "token secret"),
    "season": ("schedule cup spring --starts 2091-03-01 --ends 2091-06-01", "spring"),
    "undo_import": ("{import_id}", "import"),
    "createsuperuser": ("--noinput --username bo --email bo@example.com", "bo"),
    "changepassword": ("ada", "ada"),
    "axes_reset": ("", "lock"),
}
AUDITED_WITH_REDIS = {
    "rebuild_index": ("", "rebuild"),
    "import_sorted_set": ("{redis} old-scores --board main", "old-scores"),
}
# These need a broker or a second database, and their entries are checked where those are set up.
AUDITED_ELSEWHERE = {"discard_dead_letters", "replay_dead_letters", "move_to_mysql"}
# It changes where the data is, and none of it.
MOVING = {"shard"}
READ_ONLY = {"export_events", "export_standings", "list_imports", "suggest_ranges"}
READ_ONLY_WITH_BROKER = {"list_dead_letters"}
# What these change is the doing of requests, messages and jobs. The demo has a folder of its own.
PROCESSES = {"serve", "worker", "consume", "demo"}


def run(name, *arguments):
    call_command(name, *arguments, stdout=StringIO(), stderr=StringIO())


@pytest.fixture
def blanks(django_api, redis_client, stack, tmp_path, monkeypatch):
    """A site on which every command has something to do, and what their arguments leave open."""
    django_api.new_board(slug="cup", period="manual", keep_events=9)
    yesterday = datetime.now(UTC) - timedelta(days=1)
    daily = django_api.new_board(slug="daily", period="daily", grace=7 * 86400)
    daily.send("ann", 1, at=yesterday.isoformat())
    run("change_board", "daily", "--grace=0")
    (earlier := tmp_path / "earlier.csv").write_text("user_id,points\nann,3\nbo,2\ned,1\nflo,9\n")
    run("import_scores", earlier)
    (file := tmp_path / "scores.csv").write_text("user_id,points\ncy,4\n")
    User.objects.create_superuser("ada")
    monkeypatch.setattr("getpass.getpass", lambda *_, **__: "a long and odd phrase")
    if redis_client:
        redis_client.zadd("old-scores", {"di": 5})
    return {"file": file, "import_id": Import.objects.get().pk, "redis": stack.redis_url}


def test_every_command_has_a_row():
    rows = {*AUDITED, *AUDITED_WITH_REDIS, *AUDITED_ELSEWHERE, *READ_ONLY, *READ_ONLY_WITH_BROKER}

    assert set(own_commands()) - rows - MOVING - PROCESSES == set()


@pytest.mark.parametrize(
    "name",
    [
        *AUDITED,
        *(pytest.param(each, marks=pytest.mark.stack("mysql")) for each in AUDITED_WITH_REDIS),
    ],
)
def test_a_command_that_changes_something_leaves_an_entry(blanks, name):
    arguments, word = (AUDITED | AUDITED_WITH_REDIS)[name]
    last = AuditEntry.objects.latest("pk").pk

    run(name, *arguments.format(**blanks).split())

    entries = AuditEntry.objects.filter(pk__gt=last, actor=COMMAND_LINE)
    assert [entry for entry in entries if word in f"{entry.action} {entry.subject}"]


def test_the_others_change_nothing(blanks):
    before = stored()

    for name in READ_ONLY:
        run(name)

    assert stored() == before
