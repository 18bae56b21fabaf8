"""One suite for every rank store: memory, SQL, Redis alone or in a cluster, and Cassandra."""

import pytest

from rankings.consistency.check import Check
from rankings.core.progress import no_progress
from rankings.index import journal
from rankings.index.journal import Change
from rankings.index.sql_ranks import SqlFallback, SqlRanks
from rankings.index.stores import publish, rank_store
from rankings.index.windows import Page
from seasons.columns import Column
from tests.index.model import PlayedBoard, from_store

SPLITS = {
    "whole": {},
    "hash-3": {"partitions": 3},
    "hash-16": {"partitions": 16},
    "ranges": {"score_ranges": [-3, 0, 4, 5, 12, 1000]},
}
RULES = {
    "high-shared": {"order": "high", "ties": "shared"},
    "low-earliest": {"order": "low", "ties": "earliest"},
    "columns": {
        "columns": (Column("gd"), Column("played", order="none"), Column("fouls", order="low"))
    },
}
each_split = pytest.mark.parametrize("split", SPLITS.values(), ids=SPLITS)
each_rule = pytest.mark.parametrize("rules", RULES.values(), ids=RULES)


@each_rule
def test_sql_agrees_with_a_sorted_list(site, rules):
    board = PlayedBoard(**rules)
    board.play(900, players=400)
    board.assert_read_right(SqlRanks().read)
    board.assert_read_right(SqlFallback().read, count=1)


def play_and_read(board):
    for events in (1, 5, 60, 900):
        receipts = board.play(events, players=400)
        ranks = {user_id: rank for rank, _, user_id, *_ in board.table()}
        assert [r.rank for r in receipts] == [ranks[r.user_id] for r in receipts]
        board.assert_read_right(count=10)
    publish(journal.append([Change("profile", user_id=user_id) for user_id in board.held]))
    assert Check().run().examples == []
    rank_store().rebuild(board.season, no_progress)
    board.play(100, players=450)
    board.assert_read_right()


@each_rule
def test_memory_agrees_with_a_sorted_list(memory, rules):
    board = PlayedBoard(**rules)
    play_and_read(board)
    assert memory.states([board.season]) == ["ready"]


@pytest.mark.stack("mysql")
@each_split
@each_rule
def test_redis_agrees_with_a_sorted_list(site, split, rules):
    play_and_read(PlayedBoard(**split, **rules))


@pytest.mark.stack("mysql")
@each_split
def test_a_cluster_agrees_with_a_sorted_list(site, cluster, split):
    play_and_read(PlayedBoard(**split))


@pytest.mark.stack("sqlite")
@pytest.mark.parametrize(
    ("split", "rules"),
    [
        *(("whole", "high-shared"), ("hash-3", "low-earliest")),
        *(("hash-16", "high-shared"), ("ranges", "columns")),
    ],
)
def test_cassandra_agrees_with_a_sorted_list(cassandra_store, split, rules):
    play_and_read(PlayedBoard(**SPLITS[split], **RULES[rules]))


@pytest.mark.stack("mysql")
@pytest.mark.parametrize("points", [(7, 7), (-50, 50)], ids=["all-tied", "spread"])
def test_a_deep_page_is_found_without_reading_what_lies_before_it(site, redis_client, points):
    board = PlayedBoard(partitions=4)
    for _ in range(8):
        board.play(1000, players=10**6, points=points)
    board.assert_read_right(count=15)

    season, before = board.season, redis_client.info("stats")["total_net_output_bytes"]
    (slice_,) = from_store(season, [Page(7000, 50)])
    bytes_read = redis_client.info("stats")["total_net_output_bytes"] - before
    assert bytes_read < 1000 * len(slice_.members[0])
