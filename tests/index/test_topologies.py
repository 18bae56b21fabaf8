"""Sentinel, replicas, TLS and Cluster, and a database that goes back in time."""

import subprocess
from collections import Counter, deque

import pytest
import redis
from redis.crc import key_slot

from rankings.consistency.check import Check
from rankings.consistency.tasks import check_index
from rankings.core import sql
from rankings.core.refusals import CannotAnswer
from rankings.index.redis import follower
from rankings.index.redis.address import parse_address
from rankings.index.redis.layout import partitions_of
from rankings.index.stores import rank_store
from rankings.index.windows import Page
from rankings.jobs.running import run_here
from rankings.queries.ranks import RankQuery, read_standings
from tests import servers
from tests.index.model import PlayedBoard, from_store
from tests.reconciling import reconcile
from tests.servers import topologies
from tests.servers.topologies import client, wait_for_redis

pytestmark = pytest.mark.stack("mysql")


def heal(board):
    """Reconciles, as a server would, until Redis itself answers; and it must answer right."""

    def answers():
        try:
            reconcile()
            return from_store(board.season, [Page(0, 1)])
        except CannotAnswer:
            return False

    wait_for_redis(answers, "the index has healed")
    board.assert_read_right(count=5)
    assert Check().run().examples == []


def generations_of(board):
    """They stay the same for as long as nothing is rebuilt."""
    shards = rank_store().shards
    with shards.connection.client() as server:
        return [server.hget(shards.key_of(p), "live") for p in partitions_of(board.season)]


def slots_of(board):
    return [key_slot(rank_store().shards.key_of(p).encode()) for p in partitions_of(board.season)]


def by_any_index(season, windows):
    return read_standings(RankQuery(season.board.slug, None, windows)).slices


@pytest.mark.parametrize(
    ("url", "fault"),
    [
        ("redis+sentinel://a:26379,b:26379", "name the primary"),
        ("redis+cluster://a:7000/3", "in a cluster is 0"),
        ("redis://a,b/0", "several hosts"),
        ("redis://:secret@a:port/0", "not a number"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(url, fault):
    with pytest.raises(ValueError, match=fault) as raised:
        parse_address(url)
    assert "secret" not in str(raised.value)


def test_a_failover_that_lost_writes_is_caught_up_with_no_rebuild(site, settings, tmp_path):
    with topologies.sentinels(tmp_path, password="sesame") as group:
        settings.REDIS_URL = group.url
        board = PlayedBoard()
        board.play(200, players=100)
        board.assert_read_right(count=2)
        primary, replica = group.primary(), group.replica()
        built = generations_of(board)
        wait_for_redis(lambda: client(replica, password="sesame").keys("*:all"), "it is replicated")
        replica.freeze()
        client(primary, password="sesame").client_kill_filter(_type="replica")
        board.play(50, players=120)
        primary.kill()
        replica.thaw()

        board.play(50, players=140)
        board.assert_read_right(by_any_index, count=1)
        heal(board)
        assert group.primary() is replica
        assert generations_of(board) == built


def test_a_job_leaves_an_old_primary_that_is_still_up(site, settings, tmp_path):
    with topologies.sentinels(tmp_path) as group:
        settings.REDIS_URL = group.url
        board = PlayedBoard()
        board.play(50, players=30)
        old, new = group.primary(), group.replica()
        old.freeze()
        wait_for_redis(lambda: group.all_name(new), "the replica is promoted")
        # As another process would, which leaves this one's connection to the old primary open.
        settings.REDIS_URL = new.url
        heal(board)
        settings.REDIS_URL = group.url
        old.thaw()

        run = check_index.ask()
        run_here(run)
        run.refresh_from_db()
        assert run.outcome == f"Checked {len(board.held)} standings: no differences."


def test_a_write_to_an_old_primary_reaches_the_new_one(site, settings, tmp_path):
    board, old_url = PlayedBoard(), settings.REDIS_URL
    board.play(50, players=30)
    with servers.redis(tmp_path) as new:
        settings.REDIS_URL = new.url
        heal(board)
        settings.REDIS_URL = old_url
        board.play(20, players=40)
        settings.REDIS_URL = new.url
        heal(board)


def test_a_replica_is_read_only_while_it_is_linked_and_fresh(site, settings, tmp_path, monkeypatch):
    def reads_on(server):
        stats = client(server).info("commandstats")
        return stats.get("cmdstat_zrange", {"calls": 0})["calls"]

    def served_by_replica():
        before = reads_on(replica)
        (run,) = from_store(board.season, [Page(0, 10)], may_lag=True)
        return run.total == len(board.held) and reads_on(replica) > before

    monkeypatch.setattr(follower, "deque", lambda maxlen: deque(maxlen=1))
    monkeypatch.setattr(follower, "FRESH_SECONDS", 600)
    with servers.redis(tmp_path / "a", *topologies.PROMPT_SYNC) as primary:
        following = "--replicaof", servers.HOST, str(primary.port)
        with servers.redis(tmp_path / "b", *following) as replica:
            wait_for_redis(
                lambda: client(replica).info()["master_link_status"] == "up", "it is linked"
            )
            settings.REDIS_URL, settings.REDIS_REPLICA_URL = primary.url, replica.url
            board = PlayedBoard()
            board.play(20, players=10)
            heal(board)
            wait_for_redis(served_by_replica, "the replica serves")
            before = reads_on(replica)
            board.assert_read_right(count=1)
            assert reads_on(replica) == before

            # Linked, but applying nothing.
            client(replica).client_pause(60_000, all=False)
            board.play(20, players=30)
            heal(board)
            assert not served_by_replica()
            client(replica).client_unpause()
            wait_for_redis(served_by_replica, "the replica has caught up")

            client(replica).config_set("masterauth", "wrong")
            client(primary).client_kill_filter(_type="replica")
            heal(board)
            wait_for_redis(lambda: not served_by_replica(), "the replica is passed over")
            replica.kill()
            board.assert_read_right(lambda *asked: from_store(*asked, may_lag=True), count=1)


def test_tls_is_verified(site, settings, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "-addext", f"subjectAltName=IP:{servers.HOST}"
    command = [*make.split(), *names, "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    port = servers.free_port()
    options = f"--tls-port {port} --tls-auth-clients no --requirepass p@ss".split()
    options += ["--tls-cert-file", str(certificate), "--tls-key-file", str(key)]
    with servers.redis(tmp_path / "redis", *options):
        settings.REDIS_URL = untrusting = f"rediss://:p%40ss@{servers.HOST}:{port}/0"
        board = PlayedBoard()
        assert board.play(1, players=1)[0].rank is None
        settings.REDIS_URL = f"{untrusting}?ssl_ca_certs={certificate}"
        heal(board)


def test_redis_that_is_ahead_of_a_restored_database_is_rebuilt(site):
    board = PlayedBoard()
    board.play(100, players=50)
    heal(board)
    tables = ["players_player", "seasons_board", "seasons_season"]
    tables += ["rankings_event", "rankings_standing", "rankings_journalentry"]
    for table in tables:
        sql.fetch(f"CREATE TEMPORARY TABLE backup_{table} AS SELECT * FROM {table}")
    backed_up = dict(board.held)
    board.play(100, players=80)
    board.change(name="Renamed since the backup")
    heal(board)

    sql.fetch("SET foreign_key_checks = 0")
    for table in tables:
        sql.fetch(f"DELETE FROM {table}")
        sql.fetch(f"INSERT INTO {table} SELECT * FROM backup_{table}")
    sql.disconnect()
    board.held = backed_up
    board.play(10, players=50)
    heal(board)


def test_partitions_are_spread_evenly_over_the_nodes(site, cluster):
    board = PlayedBoard(partitions=12)
    board.play(1, players=1)
    shares = Counter(cluster.owner_of(slot).port for slot in slots_of(board))
    assert len(shares) == 3
    assert max(shares.values()) <= 5


@pytest.mark.parametrize("split", [{"partitions": 6}, {"score_ranges": [0, 5, 10]}], ids=str)
def test_a_slot_moves_while_serving_and_needs_no_rebuild(site, cluster, split):
    board = PlayedBoard(**split)
    board.play(900, players=500)
    built = generations_of(board)
    for slot in slots_of(board)[:2]:
        with cluster.moving(slot):
            board.play(100, players=550)
            board.assert_read_right(by_any_index, count=1)
            with pytest.raises(CannotAnswer):
                reconcile()
        board.play(100, players=550)
        heal(board)
    assert generations_of(board) == built


def test_a_primary_of_the_cluster_fails_over(site, settings, tmp_path):
    with topologies.cluster(tmp_path, replicas=True) as cluster:
        settings.REDIS_URL = cluster.url
        played = [
            PlayedBoard("by-hash", partitions=6),
            PlayedBoard("by-score", score_ranges=[0, 5]),
        ]
        for board in played:
            board.play(300, players=200)
        for node in cluster.primaries():
            assert redis.Redis.from_url(node.url).wait(1, 10_000) == 1
        cluster.primaries()[0].kill()
        for board in played:
            board.play(100, players=250)
            board.assert_read_right(by_any_index, count=1)
        for board in played:
            heal(board)


def test_a_dead_node_holds_back_only_the_partitions_on_it(site, settings, tmp_path):
    with topologies.cluster(tmp_path) as cluster:
        for node in cluster.nodes:
            client(node).config_set("cluster-require-full-coverage", "no")
        settings.REDIS_URL = cluster.url
        played = [PlayedBoard(f"b{number}") for number in range(24)]
        for board in played:
            board.play(5, players=5)
        dead = cluster.owner_of(slots_of(played[0])[0])
        spared = [each for each in played if cluster.owner_of(slots_of(each)[0]) is not dead]
        built = [generations_of(board) for board in played]
        for node in cluster.nodes:
            client(node).save()
        dead.kill()

        assert not any(receipt.rank for receipt in played[0].play(5, players=9))
        assert all(receipt.rank for receipt in spared[0].play(5, players=9))
        settings.REDIS_URL = ""
        spared[1].play(5, players=9)
        settings.REDIS_URL = cluster.url
        with pytest.raises(CannotAnswer):
            reconcile()
        page = [Page(0, 1)]
        lost, kept = rank_store().read([(played[0].season, page), (spared[1].season, page)])
        assert (type(lost), kept[0].total) == (CannotAnswer, len(spared[1].held))
        spared[1].assert_read_right(count=2)

        dead.start()
        heal(played[0])
        assert [generations_of(board) for board in played] == built
