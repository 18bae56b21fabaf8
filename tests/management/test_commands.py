import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from seasons.models import Board
from tests import servers
from tests.client import bearer, ok, refusal

MANAGE_PY = Path(__file__).resolve().parents[2] / "manage.py"


def assert_fails_naming(result, subject):
    assert result.returncode != 0
    assert subject in result.stderr
    assert "Traceback" not in result.stderr
    assert result.stdout == ""


def test_create_board_has_a_flag_for_each_option(rostrum):
    options = {
        "rule": "best",
        "order": "low",
        "ties": "earliest",
        "period": "weekly",
        "timezone": "Asia/Tokyo",
        "decimals": 3,
        "grace": 60,
        "min_points": Decimal("30.5"),
        "max_points": Decimal(600),
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]

    result = rostrum("create_board", "laps", *flags)

    assert result.returncode == 0, result.stderr
    assert Board.objects.values(*options).get(slug="laps") == options


def test_create_key_prints_only_a_key_with_the_given_limits(rostrum, django_api):
    result = rostrum("create_key", "tracks", "--board", "track-*")

    (key,) = result.stdout.splitlines()
    own, other = django_api.new_board(slug="track-1"), django_api.new_board()
    assert ok(django_api.post("/v1/scores", own.event("a", 1), bearer(key)))["score"] == 1
    assert refusal(django_api.post("/v1/scores", other.event("a", 1), bearer(key)))[0] == 403
    assert refusal(django_api.put("/v1/boards/track-2", {}, bearer(key)))[0] == 403


@pytest.mark.stack("sqlite")
def test_create_key_warns_of_a_board_that_does_not_exist_and_of_a_name_in_use(rostrum, key):
    result = rostrum("create_key", "tests", "--board", "cupp", "--board", "ma*")

    assert (result.returncode, len(result.stdout.splitlines())) == (0, 1)
    no_board, same_name = result.stderr.splitlines()
    assert "No board matches 'cupp'" in no_board
    assert "also named 'tests'" in same_name


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize(
    ("command", "subject"),
    [
        ("create_board Bad!", "slug"),
        ("create_board main", "main"),
        ("create_board laps --timezone Mars/Olympus", "timezone"),
        ("create_board laps --min-points many", "min"),
        ("create_key game --scope everything", "scope"),
        ("rebuild_index --board nowhere", "nowhere"),
        ("no_such_command", "no_such_command"),
    ],
)
def test_a_command_fails_with_a_sentence(rostrum, command, subject):
    assert_fails_naming(rostrum(*command.split()), subject)


@pytest.mark.stack("sqlite")
def test_a_command_before_migrate_works_or_says_what_to_do(rostrum, tmp_path):
    result = rostrum("create_key", "game", ROSTRUM_DATA_DIR=str(tmp_path))

    assert "Traceback" not in result.stderr
    assert result.returncode == 0 or "migrate" in result.stderr


@pytest.mark.stack("mysql")
def test_a_command_says_that_the_database_is_out_of_reach(rostrum):
    url = f"mysql://game:hunter2@127.0.0.1:{servers.free_port()}/rostrum"

    result = rostrum("create_key", "game", DATABASE_URL=url)

    assert_fails_naming(result, "database")
    assert "hunter2" not in result.stderr


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("command", ["rebuild_index", "check_index"])
def test_a_command_says_that_redis_is_out_of_reach(rostrum, django_api, command):
    django_api.new_board().send("ann", 1)

    result = rostrum(command, REDIS_URL=f"redis://127.0.0.1:{servers.free_port()}/0")

    assert_fails_naming(result, "Redis")


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "nonsense"),
        ("DATABASE_URL", "mysql://game:hunter2@127.0.0.1:port/rostrum"),
        ("REDIS_URL", "nonsense"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:port/0"),
        ("ROSTRUM_DATA_DIR", f"{__file__}/data"),
    ],
    ids=["database", "database port", "redis", "redis port", "data folder"],
)
def test_a_bad_setting_stops_start_up_by_name(rostrum, name, value):
    result = rostrum("serve", "--port", servers.free_port(), **{name: value})

    assert_fails_naming(result, name)
    assert "hunter2" not in result.stderr


@pytest.mark.stack("sqlite")
def test_manage_py_is_the_same_command(site):
    command = [sys.executable, MANAGE_PY, "create_board", "laps"]

    subprocess.run(command, check=True, capture_output=True)

    assert Board.objects.filter(slug="laps").exists()


def test_the_migrations_match_the_models(rostrum):
    result = rostrum("makemigrations", "--check", "--dry-run")

    assert result.returncode == 0, result.stdout + result.stderr
