"""Redis follows the journal, so whatever it misses costs a replay and not a rebuild."""

import subprocess
from contextlib import contextmanager
from importlib import import_module

import pytest
from django.apps import apps
from django.db import OperationalError

from rankings.core.refusals import CannotAnswer
from rankings.history import archive
from rankings.index import journal
from rankings.index.redis import follower, namespace
from rankings.index.redis.replay import Replay
from rankings.index.redis.store import RedisStore
from rankings.index.stores import rank_store
from rankings.index.windows import Page
from rankings.models import JournalEntry
from rankings.moderation import bans, erasure
from rankings.scoring.changes import set_profile
from rankings.scoring.scores import Score, Submission
from rankings.scoring.submit import submit_scores
from seasons import clock
from tests import servers
from tests.factories import BoardFactory
from tests.index.model import PlayedBoard, from_store
from tests.index.test_topologies import generations_of, heal
from tests.reconciling import reconcile
from tests.servers import topologies, wait_until
from tests.servers.topologies import client
from tests.statements import statements_run

pytestmark = pytest.mark.stack("mysql")
TOP = [Page(0, 1)]


@pytest.fixture
def own_redis(site, settings, tmp_path):
    with servers.redis(tmp_path / "redis", *topologies.PROMPT_SYNC) as server:
        settings.REDIS_URL = server.url
        yield server


@pytest.fixture
def without_redis(settings):
    """For commits that are made as by a process whose settings lack REDIS_URL."""

    @contextmanager
    def block():
        url, settings.REDIS_URL = settings.REDIS_URL, ""
        yield
        settings.REDIS_URL = url

    return block


def played(**options):
    board = PlayedBoard(**options)
    board.play(200, players=100)
    reconcile()
    return board


def moderate(board):
    banned, erased = (row[2] for row in board.table()[:2])
    bans.ban_player(banned, "test")
    erasure.erase_player(erased, "test")
    del board.held[banned], board.held[erased]


def calls_of(server, command):
    return server.info("commandstats").get(f"cmdstat_{command}", {"calls": 0})["calls"]


@pytest.mark.parametrize("split", [{}, {"partitions": 3}, {"score_ranges": [0, 9]}], ids=str)
def test_every_commit_reaches_redis_whoever_made_it(site, without_redis, split):
    board = played(**split)
    built, outdated = generations_of(board), board.season
    with without_redis():
        board.play(200, players=150)
        moderate(board)
        board.change(ties="earliest")
        set_profile(board.table()[0][2], user_name="Renamed")

    rank_store().catch_up()

    board.assert_read_right()
    assert b"Renamed" in from_store(board.season, TOP)[0].members[0]
    with pytest.raises(CannotAnswer, match="board changed"):
        from_store(outdated, TOP)
    assert generations_of(board) == built


def test_what_its_writer_delivered_is_not_replayed(site):
    board = played(partitions=3)
    for _ in range(3):
        board.play(50, players=100)
    with statements_run() as texts:
        rank_store().catch_up()
    assert not [text for text in texts if "rankings_standing" in text or "changes" in text]
    assert rank_store().health() == ("ready", journal.head().id)


def test_a_long_backlog_holds_reads_until_it_is_replayed(site, without_redis, monkeypatch):
    board, answered = played(), []
    with without_redis():
        for _ in range(7):
            board.play(5, players=200)
    monkeypatch.setattr(follower, "_ENTRIES_IN_A_STEP", 2)
    season, inspect = board.season, follower.Inspection

    def read_between_steps(*given):
        answered.append(isinstance(rank_store().read([(season, TOP)])[0], list))
        return inspect(*given)

    monkeypatch.setattr(follower, "Inspection", read_between_steps)
    rank_store().catch_up()

    assert answered[1:] == [False] * 3
    board.assert_read_right(count=3)


def test_no_read_sees_part_of_a_commit_that_is_replayed_in_chunks(site, without_redis, monkeypatch):
    board, answered = played(), []
    with without_redis():
        board.play(1000, players=10**6)
        board.play(1000, players=10**6)
    season, send = board.season, Replay._send

    def read_between_chunks(*given):
        send(*given)
        answered.append(isinstance(rank_store().read([(season, TOP)])[0], list))

    monkeypatch.setattr(Replay, "_send", read_between_chunks)
    rank_store().catch_up()

    assert answered == [False, False]
    board.assert_read_right(count=3)


def test_an_old_snapshot_is_silent_at_once_and_then_caught_up(own_redis):
    board = played()
    built = generations_of(board)
    client(own_redis).save()
    board.play(200, players=150)
    moderate(board)
    reconcile()
    own_redis.kill()
    own_redis.start()

    for store in (rank_store(), RedisStore(own_redis.url)):
        assert isinstance(store.read([(board.season, TOP)])[0], CannotAnswer)
    heal(board)
    assert generations_of(board) == built


def test_a_rebuild_that_redis_lost_part_of_is_not_served(own_redis, monkeypatch):
    def roll_back(done, total):
        if done == 20:
            wait_until(lambda: client(own_redis).keys("*:all")[1:], "a chunk has arrived")
            client(own_redis).save()
        if done == 80:
            client(own_redis).execute_command("DEBUG", "RELOAD", "NOSAVE")

    own_redis.stop()
    own_redis._command += ["--enable-debug-command", "local"]
    own_redis.start()
    board = played()
    monkeypatch.setattr("rankings.index.source.ROWS_IN_A_CHUNK", 10)
    with pytest.raises(CannotAnswer):
        rank_store().rebuild(board.season, roll_back)
    heal(board)


def test_a_backup_and_a_first_replica_are_not_noticed(own_redis, tmp_path):
    board = played()
    backup = ["redis-cli", "-p", str(own_redis.port), "--rdb", tmp_path / "backup.rdb"]
    subprocess.run(backup, check=True, capture_output=True)
    board.assert_read_right(count=1)
    with servers.redis(tmp_path / "b", "--replicaof", servers.HOST, str(own_redis.port)) as replica:
        wait_until(lambda: client(replica).info()["master_link_status"] == "up", "it is linked")
        assert all(receipt.rank for receipt in board.play(5, players=100))
        board.assert_read_right(count=1)


@pytest.mark.parametrize("fault", ["full", "frozen"])
def test_a_process_that_failed_to_deliver_tells_the_others_at_once(own_redis, fault):
    board, other = played(), RedisStore(own_redis.url)
    season = board.season
    if fault == "full":
        client(own_redis).config_set("maxmemory", 1)
    else:
        own_redis.freeze()
    assert board.play(1, players=100)[0].rank is None
    moderate(board)
    own_redis.thaw()

    def is_told():
        (reply,) = rank_store().read([(season, TOP)])
        assert isinstance(reply, CannotAnswer)
        return str(reply) == "behind"

    # Neither needs the database for that.
    other.shards.identify()
    with statements_run() as texts:
        wait_until(is_told, "Redis knows")
        assert str(other.read([(season, TOP)])[0]) == "behind"
    assert texts == []
    client(own_redis).config_set("maxmemory", 0)
    heal(board)


def test_redis_is_told_of_a_missed_commit_while_the_database_is_down(own_redis, monkeypatch):
    board, other = played(), RedisStore(own_redis.url)
    season = board.season
    own_redis.freeze()
    moderate(board)
    own_redis.thaw()

    def fail():
        raise OperationalError

    other.shards.identify()
    monkeypatch.setattr("rankings.index.redis.shards.identity", fail)
    with pytest.raises(OperationalError):
        rank_store().catch_up()

    assert str(other.read([(season, TOP)])[0]) == "behind"


def test_a_full_redis_stops_answering_for_commits_that_it_cannot_take(own_redis, without_redis):
    board, other = played(), RedisStore(own_redis.url)
    client(own_redis).config_set("maxmemory", 1)
    with without_redis():
        moderate(board)

    with pytest.raises(CannotAnswer):
        rank_store().catch_up()

    assert str(other.read([(board.season, TOP)])[0]) == "behind"
    assert other.health().state == "catching up"
    client(own_redis).config_set("maxmemory", 0)
    heal(board)


def test_a_replay_in_many_chunks_is_exact(site, without_redis, monkeypatch):
    board = played(score_ranges=[0, 9])
    with without_redis():
        board.play(200, players=150)
        moderate(board)
        board.change(ties="earliest")
    monkeypatch.setattr("rankings.index.redis.replay.CHANGES_IN_A_CHUNK", 7)
    rank_store().catch_up()
    board.assert_read_right()


def test_an_upgrade_deletes_this_databases_keys_of_the_first_format(site, redis_client):
    board = played()
    current = set(redis_client.keys())
    for index_name in (board.season.index_name, "0123456789abcdef"):
        partition = f"rostrum:{{41}}:{index_name}:0.0"
        redis_client.hset(partition, mapping={"live": "a1b2c3d4", "epoch": 0})
        redis_client.hset(f"{partition}:a1b2c3d4:0", "digest", "record")
        for ending in ("all", "SE"):
            redis_client.zadd(f"{partition}:a1b2c3d4:{ending}", {"member": 0})
    of_another_database = set(redis_client.keys("*:0123456789abcdef:*"))

    import_module("rankings.migrations.0004_journal").free_keys_without_a_namespace(apps, None)

    assert len(of_another_database) == 4
    assert set(redis_client.keys()) == current | of_another_database


def test_a_user_who_may_not_call_info_gets_ranks_and_never_an_old_snapshot(
    site, settings, tmp_path
):
    user = "--user", "ranks", "on", ">secret", "~rostrum:*", "+@all", "-@dangerous"
    with servers.redis(tmp_path, *user) as server:
        settings.REDIS_URL = f"redis://ranks:secret@{servers.HOST}:{server.port}/0"
        board = played()
        assert all(receipt.rank for receipt in board.play(5, players=100))
        built = generations_of(board)
        client(server).save()
        board.play(100, players=150)
        server.kill()
        with pytest.raises(CannotAnswer):
            rank_store().catch_up()
        server.start()

        for _ in range(2):
            assert isinstance(rank_store().read([(board.season, TOP)])[0], CannotAnswer)
        heal(board)
        assert generations_of(board) == built


def test_a_redis_that_is_older_than_the_journal_is_rebuilt(site, without_redis):
    board = played()
    built = generations_of(board)
    with without_redis():
        board.play(50, players=150)
        board.play(50, players=150)
    JournalEntry.objects.filter(pk__lt=journal.head().id).delete()
    heal(board)
    assert generations_of(board) != built


def test_a_restore_is_noticed_from_writes_that_no_server_had_followed(site):
    board = played()
    backed_up = journal.head()
    board.play(5, players=100)
    JournalEntry.objects.filter(pk__gt=backed_up.id).delete()

    rank_store().catch_up()

    assert rank_store().states([board.season]) == ["not ready"]


def test_a_database_that_has_moved_keeps_its_keys(site, monkeypatch):
    board = played()
    built, before = generations_of(board), namespace.identity()
    moved = before._replace(owner="moved")
    monkeypatch.setattr("rankings.index.redis.shards.identity", lambda: moved)
    monkeypatch.setattr(follower, "ABANDONED_MILLISECONDS", 20)
    heal(board)
    assert (generations_of(board), namespace.identity()) == (built, before)


def test_a_copy_of_the_database_cannot_drop_a_table(site, settings, monkeypatch):
    board, copy = played(), RedisStore(settings.REDIS_URL)
    with monkeypatch.context() as patched:
        elsewhere = namespace.identity()._replace(owner="copy")
        patched.setattr("rankings.index.redis.shards.identity", lambda: elsewhere)
        copy.drop(board.season)

    board.assert_read_right(count=1)


def test_the_busiest_season_is_rebuilt_first(site, redis_client, caplog):
    submit_scores([Submission([Score("idler", 1, BoardFactory().slug) for _ in range(3)])])
    board = played()
    redis_client.flushall()
    with caplog.at_level("INFO", "rankings.index.redis.repair"):
        heal(board)
    rebuilt = [line.split()[1] for line in caplog.messages if line.startswith("Rebuilt")]
    assert (rebuilt[0], len(rebuilt)) == ("played", 4)


def test_tables_that_a_crash_left_behind_are_freed(django_api, without_redis, redis_client):
    board = django_api.new_board(period="daily")
    submit_scores([Submission([Score("a", 1, board.slug, at=clock.to_datetime(0))], import_id=0)])
    reconcile()
    assert redis_client.keys("*:all")
    with without_redis():
        archive.archive_due()
    reconcile()
    reconcile()
    assert not redis_client.keys("rostrum:*.*")


def test_idle_boards_cost_nothing(site, redis_client):
    def cost():
        reconcile()
        reconcile()
        before = calls_of(redis_client, "evalsha")
        with statements_run() as texts:
            reconcile()
            assert rank_store().health().state == "ready"
            assert not archive.is_any_due()
        return len(texts), calls_of(redis_client, "evalsha") - before

    board = played()
    cost()
    alone = cost()
    scores = [Score("idler", 1, BoardFactory().slug) for _ in range(100)]
    submit_scores([Submission(scores)])
    assert cost() == alone

    keys = set(redis_client.keys())
    erasure.erase_player(board.table()[0][2], "test")
    reconcile()
    assert set(redis_client.keys()) == keys


def test_archiving_many_days_takes_scripts_in_step_with_them(site, redis_client):
    def scripts_for(days):
        slug = BoardFactory(period="daily").slug
        moments = [clock.to_datetime(day * 86_400 * clock.SECOND) for day in range(days)]
        submit_scores([Submission([Score("a", 1, slug, at=at) for at in moments], import_id=0)])
        before = calls_of(redis_client, "evalsha")
        assert len(archive.archive_due()) == days
        return calls_of(redis_client, "evalsha") - before

    assert scripts_for(20) <= 10 * scripts_for(2)
