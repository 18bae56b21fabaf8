"""What the conformance suite leaves out: groups, races, losses, and who may use a keyspace."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec.structs import replace

from rankings.consistency.check import Check, check_ranks
from rankings.core.progress import no_progress
from rankings.core.refusals import CannotAnswer
from rankings.index import journal, ownership, source
from rankings.index.cassandra.partition import Record
from rankings.index.cassandra.registry import PARTITION
from rankings.index.cassandra.store import CassandraStore
from rankings.index.cassandra.tables import layout_of
from rankings.index.sql_ranks import SqlFallback
from rankings.index.windows import Page, Update
from rankings.models import JournalEntry
from tests.groups.model import Story
from tests.groups.test_against_model import OPTIONS, play
from tests.index.model import PlayedBoard, from_store

pytestmark = pytest.mark.stack("sqlite")


@pytest.fixture
def store(cassandra_store):
    return cassandra_store


@pytest.fixture
def played(store):
    board = PlayedBoard(partitions=2)
    board.play(300, players=200)
    return board


@pytest.fixture
def other_process(store, settings):
    """A store with a connection and a cache of its own."""
    other = CassandraStore(settings.CASSANDRA_URL)
    with closing(other.connection):
        yield other


def table_of(store, board):
    name = board.season.index_name
    return store.registry.look([name]).serving[name]


def play_unsent(board, settings, events):
    """As a process does that dies after its commit."""
    url, settings.CASSANDRA_URL = settings.CASSANDRA_URL, ""
    board.play(events, players=250)
    settings.CASSANDRA_URL = url


def test_groups_teams_and_leagues_agree_with_the_model(
    store, django_api, moderator, clock, monkeypatch
):
    monkeypatch.setattr("rankings.core.pacing.PAUSE_SECONDS", 0)
    monkeypatch.setattr(SqlFallback, "read", lambda *_: pytest.fail("The store did not answer"))
    play(Story(django_api, moderator, 1, **OPTIONS[1]), clock)


def test_a_read_sees_commits_that_nobody_sent(played, settings):
    play_unsent(played, settings, 80)
    played.assert_read_right(count=3)


def test_a_step_whose_leader_died_half_way_is_finished(store, played, settings, monkeypatch):
    monkeypatch.setattr("rankings.index.cassandra.follower.PATIENCE_SECONDS", 0.05)
    play_unsent(played, settings, 80)
    head = store.registry.look().head
    assert store.registry.move(head, replace(head, begun=journal.head(), leader="dead"))
    store.tables.apply(
        played.season, table_of(store, played), next(source.whole_season(played.season))[::2]
    )
    played.assert_read_right(count=3)


def test_a_late_write_of_old_standings_changes_nothing(store, played):
    old = next(source.whole_season(played.season))
    played.play(200, players=200)
    store.tables.apply(played.season, table_of(store, played), old)
    played.assert_read_right(count=3)


def test_writers_race_on_one_partition_and_a_reader_sees_whole_batches(store, other_process):
    board = PlayedBoard()
    board.play(1, players=1)
    season, table = board.season, table_of(store, board)

    def write(writer, own):
        for revision in range(1, 16):
            ids = [f"{own}{number}" for number in range(40)]
            key = (1000 * revision).to_bytes(16)
            updates = [Update(u, revision, "", key + u.encode() + b"\0\0\0") for u in ids]
            writer.tables.apply(season, table, updates)

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, store, "a"), pool.submit(write, other_process, "b")]
        while True:
            is_last = all(each.done() for each in writers)
            (slice_,) = store.tables.read(season, table, [Page(0, 100)])
            assert slice_.total == len(slice_.members) in (1, 41, 81)
            assert len({member[:17] for member in slice_.members}) == 1 + slice_.total // 40
            if is_last:
                break
    assert [each.result() for each in writers] == [None, None]
    assert {member[:16] for member in slice_.members[:80]} == {(15_000).to_bytes(16)}


def test_a_rebuild_keeps_what_is_written_while_it_runs(store, played, monkeypatch):
    monkeypatch.setattr(source, "ROWS_IN_A_CHUNK", 40)
    old = table_of(store, played)
    install = store.registry.install

    def install_after_a_write(*arguments):
        monkeypatch.setattr(store.registry, "install", install)
        played.play(30, players=250)
        return install(*arguments)

    monkeypatch.setattr(store.registry, "install", install_after_a_write)
    store.rebuild(played.season, lambda *_: played.play(30, players=250))
    played.assert_read_right(count=3)
    assert Check().run().examples == []
    assert not set(old.partitions) & set(store.connection.partitions())


def test_a_leader_that_wakes_after_a_rebuild_brings_no_banned_player_back(
    store, other_process, played, moderator, settings, monkeypatch
):
    monkeypatch.setattr("rankings.index.cassandra.follower.PATIENCE_SECONDS", 0.05)
    play_unsent(played, settings, 1)
    latest = max(played.held, key=lambda user_id: played.held[user_id][1])
    move = other_process.registry.move

    def move_and_stall(*arguments):
        monkeypatch.setattr(other_process.registry, "move", move)
        has_moved = move(*arguments)
        moderator.ban(latest)
        store.rebuild(played.season, no_progress)
        return has_moved

    monkeypatch.setattr(other_process.registry, "move", move_and_stall)
    other_process.catch_up()
    del played.held[latest]
    played.assert_read_right(count=1)


def test_a_new_split_is_built_while_the_old_one_serves(store, played):
    played.change(partitions=5)
    played.assert_read_right(count=1)
    store.repair()
    table = table_of(store, played)
    assert (table.size, played.season.board.earlier_splits) == (5, [])
    assert set(store.connection.partitions()) == {PARTITION, *table.partitions}
    played.assert_read_right(count=3)


@pytest.mark.parametrize("loss", ["partition", "node", "registry", "journal"])
def test_what_is_lost_gives_no_answer_until_it_is_rebuilt(store, other_process, played, loss):
    table = table_of(store, played)
    if loss == "partition":
        store.connection.free(table.partitions[1])
    elif loss == "node":
        (root,) = store.connection.read(table.partitions[0], [b"root"]).values()
        child = store.tables.partitions(table)[0].tree()._root.links[0].id
        store.connection.swap(table.partitions[0], b"root", root, root, {child: None})
    elif loss == "registry":
        (head,) = store.connection.read(PARTITION, [b"head"]).values()
        store.connection.swap(PARTITION, b"head", head, None)
    else:
        # As in a database that is restored to before a step, which may have been begun.
        head = store.registry.look().head
        undone = journal.append([])
        store.registry.move(head, replace(head, begun=journal.head()))
        JournalEntry.objects.filter(pk=undone.id).delete()
    (outcome,) = other_process.read([(played.season, [Page(0, 1000)])])
    assert isinstance(outcome, CannotAnswer)
    assert (store.states([played.season]), store.health().state) == (["not ready"], "catching up")
    store.repair()
    played.assert_read_right(count=3)
    assert store.health().state == "ready"


@pytest.mark.parametrize(
    ("user_id", "difference"),
    [(b"p7", "differs from the standing"), (b"ghost", "holds an entry that no standing has")],
)
def test_the_check_finds_and_repairs_a_wrong_member(store, played, user_id, difference):
    table = table_of(store, played)
    layout = layout_of(played.season, table)
    digest = layout.digest(user_id)
    partition = store.tables.partitions(table)[layout.number_for_digest(digest)]
    partition.apply({digest: Record(2**55, bytes(16) + user_id + b"\0\0\0")})
    report = check_ranks(no_progress, repair=True)
    assert report.examples[0].endswith(f"player {user_id.decode()!r}: Cassandra {difference}")
    assert (report.differences, report.left) == (1, 0)
    played.assert_read_right(count=1)


def test_a_copy_of_the_database_leaves_the_keyspace_alone(
    store, other_process, played, monkeypatch
):
    owner = ownership.owner().encode()
    # With no time to live, so that a slow machine cannot let the claim lapse.
    assert any(store.connection.swap(PARTITION, b"owner", held, owner) for held in (owner, None))
    with monkeypatch.context() as as_copy:
        as_copy.setattr(ownership, "owner", lambda: "copy")
        with pytest.raises(CannotAnswer, match="Another database"):
            other_process.catch_up(overdue_only=True)
    assert from_store(played.season, [Page(0, 1)])[0].total == len(played.held)
    store.connection.swap(PARTITION, b"owner", owner, None)


def test_a_missing_keyspace_is_named(cassandra_node):
    url = f"{cassandra_node.url}/absent?timeout=60"
    assert "keyspace absent, which does not exist" in CassandraStore(url).unfit_reason()


def test_tls_and_the_password_are_checked(cassandra_node):
    url = cassandra_node.keyspace_url + "?timeout=60"
    secure = url.replace("cassandra://", "cassandras://")
    trusting = f"{secure}&ssl_ca_certs={cassandra_node.certificate}"
    assert CassandraStore(trusting).unfit_reason() is None
    with pytest.raises(CannotAnswer, match="certificate verify failed"):
        CassandraStore(secure).unfit_reason()
    with pytest.raises(CannotAnswer, match="password are incorrect"):
        CassandraStore(url.replace(":cassandra@", ":wrong@")).unfit_reason()
