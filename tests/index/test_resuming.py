"""A repair or a catch-up of Redis goes on from where another process stopped."""

import pytest

from rankings.core import catalog
from rankings.core.refusals import CannotAnswer
from rankings.index.redis import repair
from rankings.index.redis.layout import partitions_of
from rankings.index.redis.store import RedisStore
from rankings.index.stores import rank_store
from rankings.index.windows import Page
from rankings.jobs.running import Interrupted
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from tests.factories import BoardFactory
from tests.index.model import PlayedBoard, from_store
from tests.index.test_redis_catch_up import moderate
from tests.reconciling import reconcile
from tests.servers import wait_until

pytestmark = pytest.mark.stack("mysql")


@pytest.fixture
def emptied(site, redis_client, monkeypatch):
    """`emptied(**options)` gives a played board, whose table is missing and takes many chunks."""
    monkeypatch.setattr("rankings.index.source.ROWS_IN_A_CHUNK", 10)

    def make(**options):
        board = PlayedBoard(**options)
        board.play(300, players=60)
        redis_client.flushall()
        rank_store().catch_up()
        return board

    return make


def stop(done, total):
    raise Interrupted(done)


def repair_one_chunk():
    """Returns how far it had got when it was stopped, or None if it finished."""
    try:
        repair.repair(rank_store().shards, stop)
    except Interrupted as stopped:
        return stopped.args[0]


def keys_of(board):
    return [rank_store().shards.key_of(each) for each in partitions_of(board.season)]


@pytest.mark.parametrize("split", [{}, {"partitions": 3}, {"score_ranges": [0, 9]}], ids=str)
def test_changes_between_the_parts_of_a_repair_are_all_kept(emptied, split):
    board, reached = emptied(**split), []
    while done := repair_one_chunk():
        reached.append(done)
        board.play(40, players=60) if len(reached) < 4 else moderate(board)
    assert reached[:5] == [10, 20, 30, 40, 50]
    board.assert_read_right()


def test_a_repair_goes_on_from_among_the_groups_of_one_player(emptied, redis_client):
    slug, groups = BoardFactory(grouped=True).slug, [f"level-{n}" for n in range(25)]
    submit_scores([Submission([Score("ann", 1, slug, group=group) for group in groups])])
    redis_client.flushall()
    rank_store().catch_up()
    assert list(iter(repair_one_chunk, None)) == [10, 20, 25]
    tops = from_store(catalog.current(slug).seasons[0], [Page(0, 1, group=g) for g in groups])
    assert [top.total for top in tops] == [1] * len(groups)


def test_a_builder_that_stalls_is_followed_and_does_no_harm_when_it_wakes(emptied, redis_client):
    def stall_while_another_takes_over(done, total):
        if done == 20:
            (scans,) = redis_client.keys("*:scans")
            wait_until(lambda: b"4" in redis_client.hvals(scans), "both have arrived")
            assert repair_one_chunk() is None
            redis_client.hincrby(keys_of(board)[0], "next_fed_at", -3600)
            taken_over.extend(iter(repair_one_chunk, None))
            moderate(board)

    board, taken_over = emptied(), []
    repair.repair(rank_store().shards, stall_while_another_takes_over)
    assert taken_over[:2] == [30, 40]
    reconcile()
    board.assert_read_right()
    assert not redis_client.keys("*:scans")


@pytest.mark.parametrize("lost", ["metadata", "members"])
def test_a_repair_starts_again_if_a_partition_has_lost_its_part(emptied, redis_client, lost):
    board = emptied(partitions=2)
    assert [repair_one_chunk(), repair_one_chunk()] == [10, 20]
    key = keys_of(board)[0]
    redis_client.delete(*redis_client.keys(key if lost == "metadata" else f"{key}:*:all"))
    assert repair_one_chunk() == 10
    reconcile()
    board.assert_read_right()


def test_a_catch_up_that_was_stopped_lets_nobody_read_what_is_stale(site, settings, monkeypatch):
    monkeypatch.setattr("rankings.index.redis.follower._ENTRIES_IN_A_STEP", 2)
    board, url = PlayedBoard(), settings.REDIS_URL
    for _ in range(6):
        board.play(1, players=1)
    settings.REDIS_URL = ""
    board.play(20, players=20)
    settings.REDIS_URL = url
    with pytest.raises(Interrupted):
        RedisStore(url).catch_up(progress=stop)

    def caught_up_read():
        rank_store().catch_up()
        return from_store(board.season, [Page(0, 1)])

    (top,) = wait_until(caught_up_read, "it answers", despite=(CannotAnswer,))
    assert top.total == len(board.held)
