"""The manual's recipes for backups and for the nightly repair."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from django.conf import settings
from django.core.management import call_command

from rankings.models import Event
from tests.client import ok
from tests.servers import wait_until
from tests.site.mysql_tools import dump, mysql_tool


@pytest.mark.stack("sqlite")
def test_an_sqlite_backup_taken_while_serving_restores(start_server, connect, tmp_path):
    board = connect(start_server()).new_board()
    board.send("ann", 5, event_id="before")
    with closing(sqlite3.connect(settings.DATABASES["default"]["NAME"])) as live:
        live.execute("VACUUM INTO ?", [str(tmp_path / "rostrum.sqlite3")])
    shutil.copy(settings.DATA_DIR / "secret_key", tmp_path)
    board.send("bo", 7, event_id="after")

    restored = connect(start_server(ROSTRUM_DATA_DIR=str(tmp_path))).board(board.slug)
    assert restored.table() == [(1, "ann", 5)]
    assert restored.send("ann", 5, event_id="before")["duplicate"]
    assert not restored.send("bo", 7, event_id="after")["duplicate"]


@pytest.mark.stack("mysql")
def test_a_mysql_dump_restores_and_redis_goes_back_with_it(start_server, connect, rostrum):
    server = start_server()
    board = connect(server).new_board()
    board.send("ann", 5)
    dumped = dump()
    wait_until(lambda: board.send("ann", 1, event_id="after")["rank"], "Redis has the board")
    board.send("bo", 70)

    server.stop()
    mysql_tool("mysql", input=dumped)
    server.start()
    wait_until(lambda: board.table() == [(1, "ann", 5)], "the board is as it was")
    wait_until(lambda: board.send("ann", 2, event_id="new")["rank"], "Redis has the board again")
    assert board.table() == [(1, "ann", 7)]
    assert rostrum("check_index").returncode == 0


def test_importing_current_ratings_mends_lost_games_and_moves_nobody_back(django_api, tmp_path):
    blitz = django_api.new_board(rule="latest")

    def play(game_id, user_id, rating, games):
        player = {"user_id": user_id, "rating": rating, "games": games}
        game = {"game_id": game_id, "time_control": blitz.slug, "players": [player]}
        ok(django_api.post("/v1/games", game))

    def repair(*rows):
        file = tmp_path / "ratings.csv"
        lines = [f"{user},{points},{games},repair-{games}-{points}" for user, points, games in rows]
        file.write_text("\n".join(["user_id,points,version,event_id", *lines]))
        call_command("import_scores", file, f"--board={blitz.slug}")

    play("g1", "ann", 1500, 1)
    play("g2", "bo", 1700, 9)
    # Ann's second game and all of Cy's never came, and Bo has played since the file was made.
    repair(("ann", 1520, 2), ("bo", 1750, 8), ("cy", 1400, 3))
    assert blitz.table() == [(1, "bo", 1700), (2, "ann", 1520), (3, "cy", 1400)]
    play("late", "cy", 1450, 2)
    # Another rating under a count that was imported before must not fail the file.
    repair(("ann", 1490, 3), ("bo", 1760, 8), ("cy", 1400, 3))
    assert blitz.table() == [(1, "bo", 1700), (2, "ann", 1490), (3, "cy", 1400)]
    assert Event.objects.filter(player="cy").count() == 2
