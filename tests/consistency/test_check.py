from concurrent.futures import ThreadPoolExecutor

import pytest

from rankings.consistency import check as checking
from rankings.core import sql
from rankings.models import Standing
from rankings.moderation import bans
from tests.client import columns
from tests.reconciling import reconcile

SCORES = {f"p{number}": number for number in range(1, 31)}


@pytest.fixture
def board(django_api):
    """A live board that no background job looks after."""
    board = django_api.new_board()
    board.fill(SCORES, user_name="Somebody 🦊" * 9, country="SE")
    reconcile()
    return board


def sorted_set(client):
    return max(client.scan_iter(_type="zset"), key=client.zcard)


def lose_a_member(client):
    client.zremrangebyrank(sorted_set(client), 3, 3)


def add_a_ghost(client):
    (last,) = client.zrange(sorted_set(client), -1, -1)
    client.zadd(sorted_set(client), {last + b"-ghost": 0})


def swap_a_member(client):
    add_a_ghost(client)
    lose_a_member(client)


def demote_the_leader(client):
    client.zincrby(sorted_set(client), 1, client.zrange(sorted_set(client), 0, 0)[0])


def promote_the_last_in_their_country(client):
    (key,) = client.scan_iter("*:SE")
    client.zadd(key, {client.zrange(key, -1, -1)[0]: -1})


def add_a_ghost_with_a_score(client):
    (key,) = client.scan_iter("*:SE")
    client.zadd(key, {b"\xff" * 16 + b"ghost": -5})


def put_text_in_place_of_a_set(client):
    (key,) = client.scan_iter("*:SE")
    client.set(key[:-2] + b"NO", "text")


def assert_found_then_repaired(rostrum, board):
    found = rostrum("check_index")
    assert found.returncode == 1
    assert board.slug in found.stdout + found.stderr

    repaired = rostrum("check_index", "--repair")
    assert repaired.returncode == 0, repaired.stdout + repaired.stderr
    assert dict(columns(board.page(limit=100), "user_id", "score")) == SCORES
    assert rostrum("check_index").returncode == 0


@pytest.mark.stack("mysql")
def test_a_live_read_runs_no_sql(board):
    def statements_so_far():
        return int(sql.fetch("SHOW SESSION STATUS LIKE 'Questions'")[0][1])

    board.page()
    before = statements_so_far()

    assert columns(board.page(limit=1), "user_name") == ["Somebody 🦊" * 9]
    assert columns(board.page(user_id=["p1", "p30"]), "rank") == [1, 30]
    assert board.standing("p29")["rank"] == 2
    assert columns(board.around("p30", span=1), "country") == ["SE", "SE"]
    assert board.get("/nobody").status_code == 404
    # The count includes the statement that asks for it.
    assert statements_so_far() == before + 1


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("damage", [lose_a_member, add_a_ghost, swap_a_member])
def test_check_index_finds_and_repairs_damage_in_redis(board, rostrum, redis_client, damage):
    damage(redis_client)

    assert_found_then_repaired(rostrum, board)


def assert_check_repairs():
    assert checking.Check(repair=True).run().differences
    assert checking.Check().run().differences == 0


@pytest.mark.stack("mysql")
@pytest.mark.parametrize(
    "damage",
    [
        demote_the_leader,
        promote_the_last_in_their_country,
        add_a_ghost_with_a_score,
        put_text_in_place_of_a_set,
    ],
)
def test_a_check_repairs_sets_that_were_edited_by_hand(board, redis_client, damage):
    right = board.table()
    damage(redis_client)

    assert_check_repairs()

    assert board.table() == board.table(country="SE") == right


@pytest.mark.stack("mysql")
def test_a_check_repairs_a_member_copied_into_another_partition(django_api, redis_client):
    board = django_api.new_board(partitions=2)
    board.fill(SCORES)
    reconcile()
    one, other = redis_client.scan_iter("*:all")
    redis_client.zadd(one, {redis_client.zrange(other, 0, 0)[0]: 0})
    redis_client.hincrby(key := one.rsplit(b":", 2)[0], b"ranked:" + redis_client.hget(key, "live"))

    assert_check_repairs()

    assert board.page()["total"] == len(SCORES)


@pytest.mark.stack("mysql")
def test_a_check_repairs_a_record_that_would_outlast_a_ban(board, redis_client):
    bans.ban_player("p30", "test")
    for key in redis_client.scan_iter("*:0", _type="hash"):
        for digest, record in redis_client.hgetall(key).items():
            if len(record) == 7:
                redis_client.hset(key, digest, b"\x1f" + record[1:])

    assert_check_repairs()

    bans.unban_player("p30", "test")
    assert board.standing("p30")["rank"] == 1


def test_check_index_repairs_standings_from_the_ledger(board, rostrum):
    Standing.objects.filter(score=7).update(score=700)
    Standing.objects.filter(score=8).delete()

    assert_found_then_repaired(rostrum, board)


@pytest.mark.stack("mysql")
def test_a_rebuild_keeps_the_writes_made_while_it_runs(board, rostrum, redis_client):
    scores = SCORES | {f"crowd{number}": -number for number in range(12_000)}
    board.fill({user_id: scores[user_id] for user_id in scores.keys() - SCORES.keys()})

    with ThreadPoolExecutor(1) as pool:
        rebuild = pool.submit(rostrum, "rebuild_index", "--board", board.slug)
        while not rebuild.done():
            for user_id in [f"crowd{len(scores) * 97 % 12_000}", f"new{len(scores)}"]:
                scores[user_id] = scores.get(user_id, 0) + 1
                board.send(user_id, 1)
                standing = board.standing(user_id)
                assert (standing["score"], standing["total"]) == (scores[user_id], len(scores))

    assert rebuild.result().returncode == 0, rebuild.result().stderr
    assert rostrum("check_index").returncode == 0
    assert redis_client.zcard(sorted_set(redis_client)) == len(scores)


def test_a_check_in_small_chunks_still_sees_every_player(board, monkeypatch):
    monkeypatch.setattr("rankings.consistency.players._EVENTS_IN_A_CHUNK", 4)
    Standing.objects.filter(score=9).update(score=900)

    check = checking.Check().run()

    assert check.standings_checked == len(SCORES)
    assert [difference.user_id for difference in check.examples] == ["p9"]
