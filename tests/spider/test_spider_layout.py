"""`rostrum shard`, and the set-ups that Rostrum refuses."""

import subprocess
import uuid
from random import Random

import MySQLdb
import pytest

from tests import servers
from tests.client import bearer, ok
from tests.servers import ServerError, spider, wait_until
from tests.servers.commands import rostrum
from tests.spider.sites import api_of, new_key, query, settings

pytestmark = pytest.mark.stack("spider")

_chance = Random(1)
PLAYERS = [str(uuid.UUID(int=_chance.getrandbits(128), version=4)) for _ in range(900)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spider")
    with spider.cluster(folder, shards=3, nodes=2) as started:
        yield started


@pytest.fixture
def database(cluster, request):
    """The name of a database of this test's own, which exists on the nodes and the first shard."""
    name = f"db{abs(hash(request.node.name))}"
    for server in (*cluster.nodes, cluster.shards[0]):
        query(server, f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
    return name


def refusal(env, *args):
    with pytest.raises(ServerError) as raised:
        rostrum(env, *args)
    return str(raised.value)


def play(env, key, event_id):
    """Sends one score for each player, and returns the table and the ledger's ids."""
    with servers.serve(env, "--workers=1") as server, api_of(server, key) as api:
        board = api.board("main")
        board.fill({user_id: n for n, user_id in enumerate(PLAYERS)}, event_id=event_id)
        events = api.get("/v1/events", bearer(key), limit=1000, event_id=event_id)
        return board.table(), {event["id"] for event in ok(events)["data"]}


def table_after(rounds):
    best_first = reversed(list(enumerate(PLAYERS)))
    return [(rank, user_id, rounds * n) for rank, (n, user_id) in enumerate(best_first, 1)]


@pytest.mark.timeout(400)
def test_spider_takes_over_a_database_and_later_more_shards(cluster, database, tmp_path):
    urls = cluster.shard_urls(database)
    plain = settings(tmp_path, urls[0])
    first, second = (settings(tmp_path, cluster.node_url(n, database)) for n in range(2))

    def players_in(*places):
        count = "SELECT COUNT(*) FROM players_player"
        return [query(cluster.shards[n], count, database + suffix)[0][0] for n, suffix in places]

    rostrum(plain, "migrate")
    key = new_key(plain)
    with servers.serve(plain, "--workers=1"):
        assert "Stop everything that uses the database" in refusal(first, "shard", *urls[:2])
    table, ids = play(plain, key, "a")
    assert table == table_after(1)

    rostrum(first, "shard", *urls[:2])
    counts = players_in((0, ""), (1, ""), (1, "_2"))
    assert sum(counts) == len(PLAYERS)
    assert min(counts) > len(PLAYERS) / 4
    assert "spider://" in refusal(plain, "check_index")
    assert "Run `rostrum shard`" in refusal(second, "check_index")
    assert "Rows moved: 0" in rostrum(second, "shard", *urls[:2]).output
    assert play(second, key, "a") == (table, ids)
    table, later_ids = play(first, key, "b")
    assert table == table_after(2)

    assert "must start with the present shards" in refusal(first, "shard", urls[0], urls[2])
    # A held row stops the move between a copy and its deletion, where it is killed.
    holder = MySQLdb.connect(servers.HOST, "root", port=cluster.shards[1].port)
    holder.query(f"SELECT * FROM {database}_2.rankings_event LOCK IN SHARE MODE")
    holder.store_result()
    command = servers.rostrum_command("shard", *urls)
    with subprocess.Popen(command, env=servers.environment(first)) as moving:
        waiting = "SHOW STATUS LIKE 'Innodb_row_lock_current_waits'"
        wait_until(lambda: query(cluster.shards[1], waiting)[0][1] != "0", "the move waits")
        moving.kill()
    holder.close()
    assert "cut short" in refusal(second, "check_index")
    rostrum(first, "shard", *urls)

    assert sum(players_in((0, ""), (1, ""), (2, ""))) == len(PLAYERS)
    assert (f"{database}_2",) not in query(cluster.shards[1], "SHOW DATABASES")
    assert "Run `rostrum shard`" in refusal(second, "check_index")
    table, last_ids = play(first, key, "c")
    assert table == table_after(3)
    assert len(ids | later_ids | last_ids) == 3 * len(PLAYERS)
    assert "no differences" in rostrum(first, "check_index").output


@pytest.mark.timeout(400)
def test_spider_runs_every_migration(cluster, database, tmp_path):
    first, second = (settings(tmp_path, cluster.node_url(n, database)) for n in range(2))
    for env in (first, second):
        rostrum(env, "shard", *cluster.shard_urls(database)[:2])

    rostrum(first, "migrate")

    table, ids = play(second, new_key(second), "a")
    assert (table, len(ids)) == (table_after(1), len(PLAYERS))


@pytest.mark.parametrize(
    ("variable", "value", "usual"),
    [
        ("innodb_flush_log_at_trx_commit", 2, 1),
        ("innodb_lock_wait_timeout", 50, 2),
        ("in_predicate_conversion_threshold", 1000, 0),
    ],
)
def test_spider_is_refused_on_a_shard_that_cannot_keep_the_promise(
    cluster, database, tmp_path, variable, value, usual
):
    env = settings(tmp_path, cluster.node_url(0, database))
    rostrum(env, "shard", *cluster.shard_urls(database)[:2])

    query(cluster.shards[1], f"SET GLOBAL {variable} = {value}")
    try:
        assert f"{variable} must be" in refusal(env, "serve", "--port", str(servers.free_port()))
    finally:
        query(cluster.shards[1], f"SET GLOBAL {variable} = {usual}")


def test_spider_leaves_alone_what_is_not_its_to_change(cluster, database, tmp_path):
    env, urls = settings(tmp_path, cluster.node_url(0, database)), cluster.shard_urls(database)
    not_a_node = settings(tmp_path, urls[0].replace("mysql", "spider", 1))
    query(cluster.shards[1], f"CREATE DATABASE {database}")
    query(cluster.shards[1], "CREATE TABLE theirs (n INT)", database)

    assert "is not empty" in refusal(env, "shard", *urls[:2])
    assert "own host name" in refusal(env, "shard", urls[0], urls[0] + "x")
    assert "under another name" in refusal(env, "shard", urls[1], urls[1].replace(".2:", ".1:"))
    query(cluster.shards[0], f"GRANT ALL ON {database}.* TO blind@localhost IDENTIFIED BY 'b'")
    assert "needs PROCESS" in refusal(env, "shard", urls[0].replace("root", "blind:b"))
    assert "Shard 2 must be mysql://" in refusal(env, "shard", urls[0], "db2")
    assert "no Spider engine" in refusal(not_a_node, "shard", urls[0])
    assert "must name a Spider node" in refusal(settings(tmp_path, urls[0]), "shard", urls[0])
    assert query(cluster.shards[0], "SHOW TABLES", database) == []
    query(cluster.nodes[0], "CREATE TABLE players_player (n INT)", database)
    assert "own database must be empty" in refusal(env, "shard", urls[0])
