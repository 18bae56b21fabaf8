"""The options in DATABASE_URL, and TLS against real servers with and without it."""

from contextlib import closing

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from leaderboard_site import environment
from tests import servers
from tests.site.certificates import self_signed

pytestmark = [pytest.mark.stack("mysql"), pytest.mark.django_db]


@pytest.fixture
def database(monkeypatch, tmp_path):
    """`database(url)` gives Django's connection, as the settings would make it."""

    def configured(url):
        monkeypatch.setenv("DATABASE_URL", url)
        return closing(ConnectionHandler({"default": environment.database(tmp_path)})["default"])

    return configured


@pytest.fixture(scope="module")
def with_tls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    certificate, key = self_signed(folder)
    with servers.mariadb(folder, f"--ssl-cert={certificate}", f"--ssl-key={key}") as server:
        server.certificate = certificate
        yield server


def ask(connection, query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()


@pytest.mark.parametrize(
    "query",
    [
        "ssl_mode=REQUIRED",
        "ssl-mode=required",
        "ssl=true",
        "ssl=1",
        "ssl-ca={ca}",
        "ssl_ca={ca}&ssl-mode=VERIFY_IDENTITY",
        'ssl={{"ca":"{ca}"}}',
    ],
)
def test_tls_that_is_asked_for_is_used_or_nothing_is_sent(database, with_tls, stack, query):
    query = query.format(ca=with_tls.certificate)
    with database(f"{with_tls.url}?{query}") as connection:
        assert ask(connection, "SHOW STATUS LIKE 'Ssl_cipher'")[1]
    with database(f"{stack.env['DATABASE_URL']}?{query}") as connection:
        for _ in range(2):
            with pytest.raises(OperationalError, match="TLS"):
                ask(connection, "SELECT 1")


def test_an_authority_is_held_against_the_certificate_and_the_name(database, with_tls, tmp_path):
    another, _ = self_signed(tmp_path)
    misnamed = with_tls.url.replace("127.0.0.1", "127.1")
    for url in (f"{with_tls.url}?ssl-ca={another}", f"{misnamed}?ssl-ca={with_tls.certificate}"):
        with database(url) as connection, pytest.raises(OperationalError, match="TLS"):
            ask(connection, "SELECT 1")


@pytest.mark.parametrize("command", ["list_imports", "migrate"])
def test_a_command_says_in_a_sentence_that_tls_is_missing(rostrum, stack, command):
    result = rostrum(command, DATABASE_URL=f"{stack.env['DATABASE_URL']}?ssl=true")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "TLS was asked for" in result.stderr


def test_the_drivers_options_work_beside_rostrums_own_session(database, stack):
    query = "charset=utf8mb4&connect_timeout=9&compress=1&ssl=false&init_command=SET @mine=7"
    with database(f"{stack.env['DATABASE_URL']}?{query}&conn_max_age=5") as connection:
        assert ask(connection, "SELECT @mine, @@sql_mode") == (7, "STRICT_TRANS_TABLES")


@pytest.mark.parametrize(
    ("url", "fault"),
    [
        ("mysql://127.0.0.1/r?tls=hunter2", "unknown option 'tls'"),
        ("mysql://127.0.0.1/r?ssl-mode=hunter2", "ssl-mode, which must be one of DISABLED"),
        ("mysql://127.0.0.1/r?ssl=hunter2", "ssl, which must be one of true"),
        ("mysql://127.0.0.1/r?ssl-ca=/hunter2", "a path that exists"),
        ("mysql://127.0.0.1/r?ssl=true&ssl_mode=PREFERRED", "contradict"),
        ("mysql://127.0.0.1/r?ssl-mode=REQUIRED&ssl_mode=DISABLED", "twice"),
        ("mysql://127.0.0.1/r?connect_timeout=hunter2", "a whole number"),
        ("sqlite:///r.sqlite3?ssl=true", "unknown option 'ssl'"),
    ],
)
def test_a_bad_option_is_a_bad_setting(database, url, fault):
    with pytest.raises(environment.BadSetting, match=f"^DATABASE_URL .*{fault}") as raised:
        database(url)
    assert "hunter2" not in str(raised.value)
