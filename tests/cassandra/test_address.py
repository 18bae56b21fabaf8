import subprocess
import sys

import pytest

from leaderboard_site import environment
from rankings.index.cassandra.address import Address, parse_address

pytestmark = pytest.mark.stack("sqlite")


def test_a_url_gives_hosts_a_login_and_options():
    plain = Address(["h1", "h2"], 9042, "ks", "", "", False, None, "", 2)
    assert parse_address("cassandra://h1,h2/ks") == plain
    url = "cassandras://me:p%40ss@[::1]:9142,h2/Ks?timeout=0.5&datacenter=eu&ssl_ca_certs=/ca.pem"
    full = Address(["::1", "h2"], 9142, "Ks", "me", "p@ss", True, "/ca.pem", "eu", 0.5)
    assert parse_address(url) == full


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("h1", "hosts and a keyspace"),
        ("/ks", "hosts and a keyspace"),
        ('h1/ks".other', "hosts and a keyspace"),
        ("h1:x/ks", "not a number"),
        ("h1:1,h2:2/ks", "one port"),
        ("h1/ks?ssl=true", "only the options"),
        ("h1/ks?timeout=nan", "timeout above 0"),
        ("h1/ks?ssl_ca_certs=/ca.pem", "cassandras://"),
    ],
)
def test_a_bad_url_is_refused_without_its_password(monkeypatch, ending, cause):
    monkeypatch.setenv("CASSANDRA_URL", f"cassandra://me:hunter2@{ending}")
    with pytest.raises(environment.BadSetting, match=cause) as refused:
        environment.cassandra_url("CASSANDRA_URL")
    assert "hunter2" not in str(refused.value)


def test_the_driver_is_not_imported_unless_cassandra_is_used():
    program = (
        "import django, sys; django.setup(); import leaderboard_site.urls;"
        "from rankings.index.stores import rank_store;"
        "print(rank_store().name, 'cassandra' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output == "Memory False\n"
