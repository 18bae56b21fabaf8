import sqlite3
from contextlib import closing

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import CommandError

from rankings.audit.models import AuditEntry
from rankings.consistency.check import Check
from rankings.core.refusals import Refusal
from rankings.files import sorted_sets
from rankings.files.importing import checked
from rankings.models import RedisNamespace
from seasons.columns import Column
from tests.client import bearer, ok

pytestmark = pytest.mark.stack("mysql")


@pytest.fixture
def load_set(new_desk, stack, monkeypatch):
    monkeypatch.setattr(sorted_sets, "MEMBERS_IN_A_PAGE", 2)
    desk = new_desk(decimals=1)

    def load_set(*args):
        desk.run("import_sorted_set", stack.redis_url, *args, "--board", desk.slug)
        return desk.export().splitlines()[1:]

    load_set.board = desk.slug
    return load_set


def test_a_sorted_set_moves_in_once_in_the_order_that_it_had(load_set, redis_client):
    redis_client.zadd("old", {"ann": 5, "zed": 5, "Åsa": 0.1, "big": 2**53, "neg": -1})
    redis_client.zincrby("old", 0.2, "Åsa")
    redis_client.hset("names", "ann", "Ann")
    table = [
        f"1,big,big,,{2**53}",
        "2,zed,zed,,5",
        "2,ann,Ann,,5",
        "4,Åsa,Åsa,,0.3",
        "5,neg,neg,,-1",
    ]
    assert load_set("old", "--names", "names") == load_set("old") == table

    redis_client.zadd("old", {"ann": 6})
    with pytest.raises(CommandError, match=r"Position 2 changes .* --replace (\d+)") as caught:
        load_set("old")
    first = str(caught.value).split("--replace ")[1].split(".")[0]
    assert load_set("old", "--replace", first)[1] == "2,ann,Ann,,6"


def test_what_is_wrong_with_a_set_is_named(load_set, redis_client):
    redis_client.set("text", "x")
    redis_client.zadd("odd", {"a/b": 3, b"\xff": 2, "ann": float("inf")})
    for key, words in {
        "none": "does not exist",
        "text": "holds a string",
        "odd": "infinite",
    }.items():
        with pytest.raises(CommandError, match=words):
            load_set(key)


def test_a_set_is_refused_by_a_board_whose_columns_break_ties(new_desk, stack, redis_client):
    redis_client.zadd("old", {"ann": 5})
    ranking, shown = (new_desk(columns=(Column("gd", order=each),)) for each in ("high", "none"))
    with pytest.raises(CommandError, match="breaks ties by gd, which a sorted set lacks"):
        ranking.run("import_sorted_set", stack.redis_url, "old", "--board", ranking.slug)
    shown.run("import_sorted_set", stack.redis_url, "old", "--board", shown.slug)
    assert shown.export().splitlines()[1:] == ["1,ann,ann,,5,0"]


def test_a_set_that_changes_while_it_is_read_is_refused(load_set, redis_client, stack):
    redis_client.zadd("old", {"a": 4, "b": 3, "c": 2, "d": 1})
    source = sorted_sets.SortedSet(stack.redis_url, "old", load_set.board, None)
    with (
        pytest.raises(Refusal, match="changed while it was read"),
        checked(source, progress=lambda *_: redis_client.zadd("old", {"d": 9})),
    ):
        pass


FILL_SQLITE = """
from django.contrib.auth.models import User
from django.core.management import call_command
from rankings.api.keys import create_key
from rankings.boards import group_actions
from rankings.history import archive
from rankings.moderation import bans, erasure
User.objects.create_superuser("boss", password="a long password")
call_command("create_board", "laps", "--decimals=3", "--min-points=0.5", "--column=pits:none")
call_command("import_scores", {file!r}, "--board=laps")
call_command("create_board", "raids", "--grouped")
call_command("create_board", "guilds", "--teams-of=raids")
call_command("create_board", "tiers", "--league=low,high:2:1:1", "--period=yearly", "--reward=a:1%")
for board in "raids", "tiers":
    call_command("import_scores", {file!r} + ".guilds", "--board", board)
group_actions.name_group("raids", "réd", "Reds 🦊", "tests")
bans.ban_player("cheat", "tests")
erasure.erase_player("gone", "tests")
archive.archive_due()
print(create_key("game", ["write"], [], "tests"))
"""
LAPS = """user_id,name,points,at,metadata,pits
rene,Ann 🦊,9223372036854775.807,2021-03-28,"{""lap"": 1}",2
RENE,,2,2021-03-28,
René,,3,,
cheat,,9,,
gone,,1,2021-03-28,
"""


@pytest.mark.unsharded(reason="move_to_mysql refuses shards.")
def test_everything_moves_from_sqlite_to_mysql(site, rostrum, django_api, tmp_path, new_desk):
    (tmp_path / "laps.csv").write_text(LAPS)
    (tmp_path / "laps.csv.guilds").write_text("user_id,guild,points\na,réd,1\nb,réd,2\nc,blue,1\n")
    embedded = {"DATABASE_URL": "", "REDIS_URL": "", "ROSTRUM_DATA_DIR": str(tmp_path)}
    script = "from rankings.management.base import *; require_current_schema()" + FILL_SQLITE
    filled = rostrum("shell", "-c", script.format(file=str(tmp_path / "laps.csv")), **embedded)
    assert filled.returncode == 0, filled.stderr
    path, run = tmp_path / "rostrum.sqlite3", new_desk().run

    with pytest.raises(CommandError, match="Move to an empty one"):
        run("move_to_mysql", "--from", path)
    for model in ("rankings.ApiKey", "seasons.Board"):
        apps.get_model(model).objects.all().delete()
    with closing(sqlite3.connect(path)) as server:
        counts = {
            model: server.execute(f"SELECT COUNT(*) FROM {model._meta.db_table}").fetchone()[0]
            for model in apps.get_models(include_auto_created=True)
            if model._meta.managed
        }
        # From a process of its own, since SQLite's locks are held by whole processes.
        assert "is in use" in rostrum("move_to_mysql", "--from", path).stderr
    run("move_to_mysql", "--from", path)

    assert AuditEntry.objects.last().action == "move to MySQL"
    counts[AuditEntry] += 1
    counts[RedisNamespace] += 1
    assert {model: model._base_manager.count() for model in counts} == counts
    assert User.objects.get(username="boss").check_password("a long password")
    assert Check().run().differences == 0
    board = django_api.board("laps")
    assert [(u, str(score)) for _, u, score in board.table(season="2021-03")] == [
        ("rene", "9223372036854775.807"),
        ("RENE", "2"),
    ]
    assert board.standing("rene", season="2021-03")["columns"] == {"pits": 2}
    key = bearer(filled.stdout.split()[-1])
    assert ok(django_api.post("/v1/scores", board.event("René", 1), key))["score"] == 4
    assert board.table() == [(1, "René", 4)]
    assert "Nothing to add" in run("import_scores", tmp_path / "laps.csv", "--board", "laps")

    def send(slug, user_id, **fields):
        score = django_api.board(slug).event(user_id, 4, **fields)
        return ok(django_api.post("/v1/scores", score, key))

    assert send("raids", "d", group="réd")["rank"] == 1
    (first, _) = django_api.board("guilds").page()["data"]
    assert (first["user_name"], first["score"]) == ("Reds 🦊", 7)
    assert [send("tiers", each)["group"] for each in "de"] == ["low-2", "low-3"]
