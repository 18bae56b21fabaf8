"""What can be shown without TiDB, on a MariaDB that gives TiDB's version. See docs/tidb.md."""

import subprocess
from contextlib import closing

import pytest
from django.db import connection

from tests import servers
from tests.stack import MARIADB_OPTIONS

pytestmark = pytest.mark.stack("mysql")

MySQLdb = pytest.importorskip("MySQLdb")

SCHEMA = (
    "SELECT table_name, column_name, IF(data_type = 'varbinary', character_octet_length, 0),"
    " is_nullable FROM information_schema.columns WHERE table_schema = DATABASE() UNION ALL"
    " SELECT table_name, column_name, seq_in_index, CONCAT(index_name, non_unique)"
    " FROM information_schema.statistics WHERE table_schema = DATABASE()"
)
# Columns of long text, added by migrations after the first board.
OPTIONS = "SELECT columns, league, rewards FROM seasons_board"


def rows_of(database, select):
    with closing(database.cursor()) as cursor:
        cursor.execute(select)
        return set(cursor.fetchall())


def test_the_tables_are_the_same_and_a_set_up_that_could_rank_wrongly_is_refused(site, tmp_path):
    def migrate(url):
        env = servers.environment({"DATABASE_URL": url, "ROSTRUM_DATA_DIR": str(tmp_path)})
        command = servers.rostrum_command("migrate")
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    options = "--version=8.0.11-TiDB-v8.5.0", *MARIADB_OPTIONS
    with servers.mariadb(tmp_path / "database", *options) as server:
        tidb_url = server.url.replace("mysql", "tidb", 1)
        as_mysql, first, again = map(migrate, [server.url, tidb_url, tidb_url])
        address = {"host": servers.HOST, "port": server.port, "database": "rostrum"}
        with MySQLdb.connect(user="root", **address) as database:
            made = rows_of(database, SCHEMA), rows_of(database, OPTIONS)

    assert as_mysql.returncode
    assert "tidb://" in as_mysql.stderr
    assert first.returncode == 0, first.stderr
    assert made == (rows_of(connection, SCHEMA), rows_of(connection, OPTIONS))
    # MariaDB skipped the option, as a dump of another server's tables would lack it.
    assert again.returncode
    assert "AUTO_ID_CACHE=1" in again.stderr
