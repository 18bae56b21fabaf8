import sys
import threading
from collections import Counter
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection

from rankings.consistency.check import Check
from rankings.core import sort_keys
from rankings.core.progress import no_progress
from rankings.core.refusals import CannotAnswer
from rankings.index import journal
from rankings.index.journal import JournalEntry
from rankings.index.redis.layout import layouts_of
from rankings.index.source import of_standings
from rankings.index.stores import rank_store
from rankings.index.windows import Around, Page, Update
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from tests.client import ok, refusal
from tests.index.model import PlayedBoard, from_store
from tests.reconciling import reconcile

needs_redis = pytest.mark.stack("mysql")


def partitions_in(redis_client):
    return {key.split(b":")[4] for key in redis_client.scan_iter("rostrum:*.*")}


def key_of(partition):
    return rank_store().shards.key_of(partition)


@pytest.mark.parametrize(
    "options",
    [
        {"partitions": 0},
        {"partitions": 257},
        {"partitions": 4, "score_ranges": [1]},
        {"score_ranges": [1, 1]},
        {"score_ranges": [0.5]},
        {"score_ranges": ["1"]},
        {"score_ranges": "1,nan"},
        {"score_ranges": "1;2"},
        {"score_ranges": 5},
    ],
)
def test_a_split_that_makes_no_sense_is_refused(django_api, options):
    assert refusal(django_api.put("/v1/boards/split", options)) == (400, "invalid")


def test_boundaries_are_taken_as_a_list_or_as_text(django_api):
    for given in ([300, 100, 200], "100, 300,200"):
        board = ok(django_api.put("/v1/boards/split", {"score_ranges": given}))
        assert board["score_ranges"] == [100, 200, 300]
    assert ok(django_api.put("/v1/boards/split", {"score_ranges": None}))["score_ranges"] is None


def test_suggested_boundaries_divide_the_players_evenly(django_api):
    django_api.board("main").fill({f"p{number}": number for number in range(100)})
    output = StringIO()
    call_command("suggest_ranges", "--ranges=4", stdout=output)
    assert output.getvalue() == "25,50,75\n"


@needs_redis
def test_a_live_board_changes_its_split_and_redis_answers_throughout(site, redis_client):
    board = PlayedBoard()
    board.play(500, players=300)
    changes = [{"partitions": 5}, {"partitions": 1, "score_ranges": [0, 6]}, {"score_ranges": None}]
    for options in changes:
        outdated = board.season
        board.change(**options)
        assert all(receipt.rank for receipt in board.play(50, players=320))
        board.assert_read_right(count=3)

        reconcile()
        assert all(receipt.rank for receipt in board.play(50, players=320))
        board.assert_read_right(count=3)
        (layout,) = layouts_of(board.season)
        assert len(partitions_in(redis_client)) == len(layout.partitions)
        with pytest.raises(CannotAnswer):
            from_store(outdated, [Page(0, 10)])


@needs_redis
def test_a_missing_partition_is_never_left_out_and_is_rebuilt_alone(site, redis_client):
    board = PlayedBoard(partitions=4)
    board.play(300, players=200)
    lost, kept = layouts_of(board.season)[0].partitions[:2]
    generation = redis_client.hget(key_of(kept), "live")
    redis_client.delete(*redis_client.scan_iter(f"{key_of(lost)}*"))

    for window in (Page(0, 10), *map(Around, board.held)):
        with pytest.raises(CannotAnswer):
            from_store(board.season, [window])
    reconcile()
    board.assert_read_right()
    assert redis_client.hget(key_of(kept), "live") == generation


@needs_redis
def test_a_crash_between_two_ranges_shows_a_player_once_and_is_mended(django_api, monkeypatch):
    ok(django_api.put("/v1/boards/split", {"period": "none", "score_ranges": [10]}))
    board = django_api.board("split")
    board.fill({"a": 5, "b": 8, "c": 20})
    with monkeypatch.context() as crash:
        shards = rank_store().shards
        first_round_only = iter([shards.run, lambda *_, **__: sys.exit()])
        crash.setattr(shards, "run", lambda *given, **how: next(first_round_only)(*given, **how))
        with pytest.raises(SystemExit):
            submit_scores([Submission([Score("a", 10, "split")])])

    assert [row[1:] for row in board.table()] == [("c", 20), ("a", 15), ("b", 8)]
    assert board.standing("a")["score"] == 15
    reconcile()
    assert board.page()["total"] == 3
    assert Check().run().examples == []


@needs_redis
def test_a_write_that_arrives_after_a_rebuild_cannot_undo_a_move(site):
    board = PlayedBoard(score_ranges=[10])
    board.play(1, players=1, points=(5, 5))
    first = journal.head()
    late: Update = of_standings(board.season.pk, ["p0"])["p0"]
    late.previous_key = b""
    board.play(1, players=1, points=(20, 20))
    rank_store().rebuild(board.season, no_progress)

    rank_store().write(JournalEntry([], first.token, first.id), {board.season: [late]})
    board.assert_read_right()


@needs_redis
@pytest.mark.parametrize("split", [{"partitions": 5}, {"score_ranges": [-20, 0, 20]}], ids=str)
def test_reads_under_writes_list_each_player_once(site, split):
    board = PlayedBoard(**split)
    board.play(1000, players=60, points=(-9, 9))
    season, done = board.season, threading.Event()

    def keep_writing():
        for _ in range(150):
            board.play(5, players=60, points=(-40, 40))
        connection.close()
        done.set()

    threading.Thread(target=keep_writing).start()
    totals = Counter()
    while not done.is_set():
        everyone, around = from_store(season, [Page(0, 100), Around("p7", 3)])
        for slice_ in (everyone, around):
            owners = [sort_keys.owner_of(board.board, member) for member in slice_.members]
            assert len(set(owners)) == len(owners)
            assert b"p7" in owners or "score_ranges" in split
        assert b"p7" in [sort_keys.owner_of(board.board, member) for member in around.members]
        totals[everyone.total] += 1
    assert "score_ranges" in split or set(totals) == {60}
    board.assert_read_right()


@needs_redis
def test_an_abandoned_rebuild_is_freed(site, redis_client):
    def interrupt(done, total):
        raise KeyboardInterrupt

    board = PlayedBoard()
    board.play(100, players=50)
    reconcile()
    keys_before = set(redis_client.scan_iter("rostrum:*"))
    with pytest.raises(KeyboardInterrupt):
        rank_store().rebuild(board.season, interrupt)
    assert set(redis_client.scan_iter("rostrum:*")) > keys_before

    redis_client.hincrby(key_of(layouts_of(board.season)[0].partitions[0]), "next_fed_at", -30)
    reconcile()
    assert set(redis_client.scan_iter("rostrum:*")) == keys_before
    board.assert_read_right(count=2)


@needs_redis
@pytest.mark.parametrize("ties", ["shared", "earliest"])
@pytest.mark.parametrize("split", [{"partitions": 5}, {"score_ranges": [0, 6]}], ids=str)
def test_a_write_that_was_overtaken_is_given_the_later_rank(site, split, ties):
    board = PlayedBoard(ties=ties, **split)
    board.play(100, players=40)
    overtaken = of_standings(board.season.pk, list(board.held))
    board.play(60, players=40)

    updates = {board.season: list(overtaken.values())}
    ranks = rank_store().write(journal.append([]), updates, ranked=True)[board.season]

    assert ranks == {user_id: rank for rank, _, user_id, _ in board.table() if user_id in overtaken}
