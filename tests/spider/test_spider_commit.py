"""Kills a shard, a Spider node or Rostrum at each step of a commit that spans two shards."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx
import pytest

from tests import servers
from tests.client import columns, ok
from tests.servers import spider, wait_until
from tests.servers.commands import rostrum
from tests.spider.sites import api_of, new_key, query, settings
from tests.spider.tripwire import Tripwire

pytestmark = pytest.mark.stack("spider")

PLAYERS = [f"p{number}" for number in range(30)]
PRIMARY, OTHER = 0, 1
# As Spider spells them. Rostrum's resolver, which must get through, writes in capitals.
PREPARE, COMMIT = b"xa prepare", b"xa commit"
_numbers = itertools.count()


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    """The writer goes through the first node. The reader, which follows the journal, does not."""
    folder = tmp_path_factory.mktemp("spider")
    with ExitStack() as running:
        cluster = running.enter_context(spider.cluster(folder, nodes=2))
        wires = [Tripwire(spider.host_of(n), shard) for n, shard in enumerate(cluster.shards)]
        for wire in wires:
            running.callback(wire.close)
        rostrum(settings(folder, cluster.shard_urls()[0]), "migrate")
        envs = [settings(folder, cluster.node_url(number)) for number in range(2)]
        for env in envs:
            rostrum(env, "shard", *(wire.url for wire in wires))
        key = new_key(envs[0])
        writer, reader = (running.enter_context(servers.serve(e, "--workers=1")) for e in envs)
        yield SimpleNamespace(
            cluster=cluster,
            wires=wires,
            writer=writer,
            writing=running.enter_context(api_of(writer, key)),
            reading=running.enter_context(api_of(reader, key)),
        )


def new_board(api):
    slug = f"board-{next(_numbers)}"
    wait_until(lambda: api.put(f"/v1/boards/{slug}", {"period": "none"}).is_success, "it is made")
    return api.board(slug)


def post_until_taken(api, scores):
    def post():
        response = api.post("/v1/batches", {"scores": scores})
        return response.status_code != 503 and ok(response)["data"]

    return wait_until(post, "the batch is taken", despite=(httpx.TransportError,))


def ranked(board):
    def read():
        response = board.get(limit=100)
        return response.status_code != 503 and ok(response)

    return dict(columns(wait_until(read, "the board is read"), "user_id", "score"))


def stored(cluster, event_id):
    """How many events with this id each partition holds, as its own server says."""
    count = f"SELECT COUNT(*) FROM rankings_event WHERE event_id = '{event_id}'"
    places = [(PRIMARY, "rostrum"), (OTHER, "rostrum"), (OTHER, "rostrum_2")]
    return [query(cluster.shards[number], count, database)[0][0] for number, database in places]


# The shards prepare, and then commit, with the primary last. The decision comes in between.
@pytest.mark.parametrize(
    ("shard", "statement", "delivered", "victims", "commits"),
    [
        (OTHER, PREPARE, True, ["shard"], False),
        (PRIMARY, PREPARE, False, ["node"], False),
        (PRIMARY, PREPARE, True, ["shard"], False),
        (PRIMARY, PREPARE, True, ["node"], False),
        (OTHER, COMMIT, False, ["shard"], True),
        (OTHER, COMMIT, False, [], True),
        (PRIMARY, COMMIT, False, ["shard"], True),
        (PRIMARY, COMMIT, False, ["node"], True),
        (PRIMARY, COMMIT, False, ["node", "shard"], True),
    ],
    ids=str,
)
def test_spider_commits_all_or_nothing(deployment, shard, statement, delivered, victims, commits):
    cluster, wire = deployment.cluster, deployment.wires[shard]
    board = new_board(deployment.reading)
    slug = board.slug

    def batch(event_id, points):
        return [
            {"board": slug, "user_id": u, "points": points, "event_id": event_id} for u in PLAYERS
        ]

    post_until_taken(deployment.writing, batch(f"{slug}-first", 1))
    assert ranked(board) == dict.fromkeys(PLAYERS, 1)
    event_id = f"{slug}-second"
    parts = {"shard": cluster.shards[shard], "node": cluster.nodes[0]}

    def fault():
        # The writer too, or it would try again at once and hide the outcome.
        for part in (*(parts[name] for name in victims), deployment.writer):
            part.kill()

    wire.arm(statement, fault, delivered=delivered)
    with suppress(httpx.TransportError):
        deployment.writing.post("/v1/batches", {"scores": batch(event_id, 10)})
    assert wire.tripped.wait(30)
    if "shard" in victims:
        parts["shard"].start()

    # The node that was killed stays down, so nothing that it knew can help.
    def settled():
        seen = set(ranked(board).values())
        assert seen in ({1}, {11})
        return not any(query(each, "XA RECOVER") for each in cluster.shards)

    wait_until(settled, "nothing is in doubt")
    counts = stored(cluster, event_id)
    assert (sum(counts), all(counts)) == ((len(PLAYERS), True) if commits else (0, False))
    assert ranked(board) == dict.fromkeys(PLAYERS, 11 if commits else 1)

    if "node" in victims:
        parts["node"].start()
    deployment.writer.start()
    receipts = post_until_taken(deployment.writing, batch(event_id, 10))
    assert {(each["score"], each["duplicate"]) for each in receipts} == {(11, commits)}
    assert ranked(board) == dict.fromkeys(PLAYERS, 11)


@pytest.fixture
def far_player(deployment):
    """A board on each server, and a player of it who is not on the primary shard."""
    reading = new_board(deployment.reading)
    writing = deployment.writing.board(reading.slug)
    post_until_taken(writing.api, [writing.event(f"{writing.slug}-{u}", 1) for u in PLAYERS])
    theirs = f"SELECT user_id FROM players_player WHERE user_id LIKE '{writing.slug}-%'"
    ranked(writing)
    return writing, reading, query(deployment.cluster.shards[OTHER], theirs)[0][0].decode()


def test_spider_lets_no_overtaken_write_undo_a_later_one(deployment, far_player):
    writing, reading, user_id = far_player

    def overtake():
        reading.send(user_id, 100)
        ranked(writing)

    deployment.wires[PRIMARY].delay(COMMIT, overtake)
    post_until_taken(writing.api, [writing.event(user_id, 10, event_id="overtaken")])

    assert (ranked(writing)[user_id], ranked(reading)[user_id]) == (111, 111)


def test_spider_erases_a_score_that_only_the_players_shard_has_committed(deployment, far_player):
    writing, reading, user_id = far_player
    erasures = []

    with ThreadPoolExecutor() as pool:

        def erase():
            erasures.append(pool.submit(reading.api.write, "DELETE", f"/v1/players/{user_id}"))
            # Long enough for an erasure that does not wait.
            time.sleep(0.7)

        deployment.wires[PRIMARY].delay(COMMIT, erase)
        writing.send(user_id, 10, event_id="telltale")

    assert erasures[0].result().status_code == 204
    journal = query(deployment.cluster.shards[PRIMARY], "SELECT changes FROM rankings_journalentry")
    assert not any(b"telltale" in changes for (changes,) in journal)
    assert user_id not in ranked(writing)


def test_spider_answers_503_while_a_shard_is_frozen(deployment, far_player):
    writing, _, user_id = far_player
    score = writing.event(user_id, 10, event_id="frozen")

    deployment.cluster.shards[OTHER].freeze()
    try:
        assert writing.api.post("/v1/scores", score).status_code == 503
    finally:
        deployment.cluster.shards[OTHER].thaw()

    assert post_until_taken(writing.api, [score])[0]["score"] == 11
