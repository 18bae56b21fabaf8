"""A database that has been pruned moves to MySQL."""

import pytest
from django.core.management import call_command

from rankings.consistency.check import Check
from rankings.models import Event, Standing

IMPORT_AND_PRUNE = """
from datetime import UTC, datetime, timedelta
from django.core.management import call_command
import time_machine

with time_machine.travel(datetime.now(UTC) - timedelta(days=3)):
    call_command("change_board", "main", "--keep-events=1", "--period=none")
    call_command("import_scores", {file!r})
call_command("prune_events")
"""


@pytest.mark.stack("mysql")
@pytest.mark.unsharded(reason="move_to_mysql refuses shards.")
def test_tallies_and_digests_move_too(rostrum, tmp_path):
    (file := tmp_path / "scores.csv").write_text("user_id,points,event_id\nÅsa,5,m1\n")
    embedded = {"DATABASE_URL": "", "REDIS_URL": "", "ROSTRUM_DATA_DIR": str(tmp_path)}
    pruned = rostrum("shell", "-c", IMPORT_AND_PRUNE.format(file=str(file)), **embedded)
    assert "Events pruned: 1." in pruned.stdout, pruned.stderr

    call_command("move_to_mysql", "--from", tmp_path / "rostrum.sqlite3")

    # In a process of its own, which reads the digests' key from the moved database.
    file.write_text("user_id,points,event_id\nÅsa,5,m1\nÅsa,2,m2\n")
    assert rostrum("import_scores", file).returncode == 0
    assert (Standing.objects.get().score, Event.objects.count()) == (7, 1)
    assert Check().run().examples == []
