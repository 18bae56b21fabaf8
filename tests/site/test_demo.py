import re
import time
from importlib.metadata import version

import httpx
import pytest
from django.core.management import CommandError, call_command

from tests import servers
from tests.client import Api, ok

pytestmark = pytest.mark.stack("sqlite")


def test_the_demo_moves_has_a_past_and_keeps_to_its_own_folder(tmp_path):
    port, scratch, theirs = servers.free_port(), tmp_path / "scratch", tmp_path / "theirs"
    scratch.mkdir()
    settings = {
        "ROSTRUM_DATA_DIR": str(theirs),
        "DATABASE_URL": f"sqlite:///{theirs}.sqlite3",
        # These would stop start-up if they were read.
        "REDIS_URL": "theirs",
        "CELERY_BROKER_URL": "theirs",
        "TMPDIR": str(scratch),
    }
    http = httpx.Client(base_url=f"http://{servers.HOST}:{port}", trust_env=False, timeout=60)
    demo = servers.Server(
        servers.rostrum_command("demo", "--port", str(port)),
        url=str(http.base_url),
        port=port,
        log=tmp_path / "demo.log",
        answers=servers.is_healthy,
        env=servers.environment(settings),
    )
    demo.start()
    try:
        printed = demo.output()
        assert f"{demo.url}/" in printed
        api = Api(http, re.search(r"rk_\S+", printed)[0])
        for slug in ("main", "blitz", "harbour", "contest"):
            assert api.board(slug).page()["total"] > 100
        main = api.board("main")
        assert [each["state"] for each in main.seasons().values()].count("archived") >= 2
        assert "Overall rank by day: from" in api.get("/leaderboards/blitz/players/player-506").text
        league = api.board("league")
        clubs = league.page(limit=50)["data"]
        assert (len(clubs), sum(club["columns"]["gd"] for club in clubs)) == (20, 0)
        arena, clans = api.board("arena"), api.board("clans")
        assert [each["state"] for each in arena.seasons().values()].count("archived") == 5
        assert arena.page(group="diamond-1")["total"] > 0
        assert "Promoted" in api.get("/leaderboards/arena/players/player-506").text
        assert "Members" in api.get("/leaderboards/clans/teams/ash-guard").text
        before = {board: board.table() for board in (main, league, clans, api.board("contest"))}
        while any(board.table() == table for board, table in before.items()):
            time.sleep(0.2)
        assert ok(main.post("you", 1000))["rank"] == 1
        form = http.get("/admin/login/").text
        login = {
            "username": "admin",
            "password": re.search(r"password: (\S+)", printed)[1],
            "csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', form)[1],
        }
        assert http.post("/admin/login/", data=login).status_code == 302
    finally:
        http.close()
        demo.stop()
    assert "Traceback" not in demo.output()
    assert {path.name for path in tmp_path.iterdir()} == {"scratch", "demo.log"}
    assert not list(scratch.glob("rostrum-demo-*"))


def test_the_demo_refuses_a_database_that_is_not_its_own():
    with pytest.raises(CommandError, match="its own data folder"):
        call_command("demo")


def test_help_leads_with_our_commands_and_the_version_is_ours(rostrum):
    ours, _, djangos = rostrum("--help").stdout.partition("From Django")
    assert re.search(r"serve +Run the production server", ours)
    assert "migrate" in djangos
    assert rostrum("--version").stdout == f"Rostrum {version('rostrum')}\n"
