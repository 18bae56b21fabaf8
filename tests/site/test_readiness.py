"""/readyz on a database that answers and takes no writes."""

import resource
from contextlib import closing, suppress
from pathlib import Path

import httpx
import MySQLdb
import pytest

from leaderboard_site.monitoring import write_check
from rankings.models import Event
from tests import servers
from tests.concurrency import at_once, wait_until

# Every table in one file, which cannot grow far.
SMALL_DISK = "--innodb-file-per-table=0", "--innodb-data-file-path=ibdata1:12M:autoextend:max:48M"


def wait_for_readyz(server, status):
    def answer():
        response = httpx.get(f"{server.url}/readyz", trust_env=False, timeout=30)
        return response.status_code == status and response.json()

    return wait_until(answer, f"/readyz answers {status}")


@pytest.mark.stack("mysql")
def test_a_read_only_or_full_mariadb_is_not_ready(rostrum, tmp_path):
    with (
        servers.mariadb(tmp_path, *SMALL_DISK) as database,
        closing(MySQLdb.connect(servers.HOST, "root", port=database.port, autocommit=True)) as root,
    ):
        run = root.cursor().execute
        run("SET GLOBAL innodb_flush_log_at_trx_commit = 0")
        run("CREATE USER game@localhost")
        run("GRANT ALL ON rostrum.* TO game@localhost")
        env = {"DATABASE_URL": database.url.replace("root@", "game@"), "REDIS_URL": ""}
        assert rostrum("migrate", **env).returncode == 0
        run("CREATE TABLE rostrum.filler (content BLOB)")
        with servers.serve(env) as server:
            run("SET GLOBAL read_only = 1")
            assert "Writes fail" in wait_for_readyz(server, 503)["detail"]
            run("SET GLOBAL read_only = 0")
            wait_for_readyz(server, 200)
            with suppress(MySQLdb.OperationalError):
                for _ in range(9000):
                    run("INSERT INTO rostrum.filler VALUES (REPEAT('x', 7000))")
            assert "Writes fail" in wait_for_readyz(server, 503)["detail"]


@pytest.mark.stack("sqlite")
def test_sqlite_is_not_ready_once_its_files_cannot_grow(start_server):
    server = start_server()
    wait_for_readyz(server, 200)
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text()
    processes = [server.pid, *map(int, children.split())]
    for limit, status in [(1, 503), (resource.RLIM_INFINITY, 200)]:
        for process in processes:
            resource.prlimit(process, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        assert ("Writes fail" in str(wait_for_readyz(server, status))) == (status == 503)
    assert not Event.objects.exists()


def test_a_crowd_costs_one_trial_write(site, monkeypatch):
    trials, real = [], write_check.try_a_write
    monkeypatch.setattr(write_check, "try_a_write", lambda: trials.append(real()))
    monkeypatch.setattr(write_check, "FRESH_SECONDS", 600)
    check = write_check.WriteCheck()
    assert set(at_once(lambda _: check.fault(), range(200))) == {""}
    assert wait_until(lambda: len(trials), "it has tried") == 1
