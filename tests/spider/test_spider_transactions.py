"""Transactions and queries through a Spider node, in this process."""

import random
from contextlib import suppress

import pytest
from django.db import IntegrityError, NotSupportedError, OperationalError, connection, transaction

from players.models import Player
from rankings.core import sql
from rankings.models import Event
from rankings.models.tallies import SELECT_STANDINGS
from rankings.moderation.models import VoidedEvent
from rankings.rewards.models import Grant
from rankings.scoring.players import select_players
from rankings.scoring.write_probe import try_a_write
from rankings.sharding import tables, transactions
from rankings.sharding.shards import query
from seasons.models import Board, Season
from tests.servers import wait_until

pytestmark = pytest.mark.stack("spider")

PLAYERS = [f"p{number}" for number in range(30)]


def add_players():
    Player.objects.bulk_create(Player(user_id=each, search_key=b"") for each in PLAYERS)


def in_doubt():
    return [
        xid for partition in connection.each_partition() for xid in query(partition, "XA RECOVER")
    ]


def test_spider_commits_what_was_decided_though_its_client_has_gone(site, monkeypatch):
    """Left to itself, Spider would roll back the shards that it could still reach."""

    def decide_and_die(database, text, values):
        monkeypatch.undo()
        query(database, text, values)
        connection.connection.close()
        connection.connection = None
        raise ConnectionError

    monkeypatch.setattr(transactions, "query", decide_and_die)
    with pytest.raises(ConnectionError), transaction.atomic():
        add_players()

    wait_until(lambda: not in_doubt(), "nothing is in doubt")
    assert Player.objects.count() == len(PLAYERS)


def test_spider_rolls_back_a_commit_that_stalls_before_its_decision(site, monkeypatch):
    def stall(database, text, values):
        monkeypatch.undo()
        decided = f"SELECT 1 FROM {transactions.DECISIONS} WHERE xid = %s"
        wait_until(lambda: query(database, decided, values), "the resolver has decided")
        query(database, text, values)

    monkeypatch.setattr(transactions, "query", stall)
    with pytest.raises(OperationalError, match="cut short") as raised, transaction.atomic():
        add_players()

    assert sql.lost_connection(raised.value)
    wait_until(lambda: not in_doubt(), "nothing is in doubt")
    assert Player.objects.count() == 0


def test_spider_commits_a_score_on_its_players_shard_and_the_primary_alone(django_api):
    board = django_api.new_board()
    board.send("first", 1)
    commits = "SHOW GLOBAL STATUS LIKE 'Com_xa_commit'"

    def commits_on_other_shard():
        return [int(query(each, commits)[0][1]) for each in connection.each_partition()][1]

    before = commits_on_other_shard()
    for user_id in PLAYERS:
        board.send(user_id, 1)

    ours = "SELECT COUNT(*) FROM players_player WHERE user_id LIKE 'p%'"
    _, *elsewhere = (query(each, ours)[0][0] for each in connection.each_partition())
    assert 0 < commits_on_other_shard() - before == sum(elsewhere) < len(PLAYERS)


def test_spider_groups_players_as_its_node_places_them(site):
    chance = random.Random(0)
    odd = ["trailing ", " ", "Zoë", "名前", "x" * 128]
    user_ids = [*PLAYERS, *odd, *(chance.randbytes(n).hex() for n in range(1, 60))]
    Player.objects.bulk_create(Player(user_id=each, search_key=b"") for each in user_ids)
    select = "SELECT user_id FROM players_player"

    groups = sql.by_partition(select, [each.encode() for each in user_ids], bytes)

    placed = [{row[0] for row in query(each, select)} for each in connection.each_partition()]
    assert [set(group) for group in groups] == placed


def test_spider_asks_each_partition_for_its_own_players_alone(django_api):
    board = django_api.new_board()
    board.fill(dict.fromkeys(PLAYERS, 1))
    keys = [(each, season.pk) for each in PLAYERS for season in Season.objects.all()]
    standings = sql.select_by_key(SELECT_STANDINGS, ("user_id", "season_id"), keys)

    def look_ups():
        status = "SHOW GLOBAL STATUS LIKE 'Handler_read_key'"
        return [int(query(each, status)[0][1]) for each in connection.each_partition()][1]

    before = look_ups()
    found = sql.run(select_players(PLAYERS), standings)

    assert [len(rows) for rows in found] == [len(PLAYERS)] * 2
    assert 0 < look_ups() - before < len(PLAYERS) + len(keys)


def test_spider_locks_the_players_of_every_partition(site):
    add_players()

    with sql.atomic():
        sql.run(select_players(PLAYERS))
        locked = sql.locked_keys("players_player", "user_id", [each.encode() for each in PLAYERS])

    assert {each.decode() for each in locked} == set(PLAYERS)


def test_spider_ties_a_subquery_to_its_outer_row(django_api):
    board = django_api.new_board()
    for points, user_id in enumerate(PLAYERS):
        board.send(user_id, points)

    own = "FROM rankings_event e WHERE CONCAT(e.user_id) = CONCAT(p.user_id)"
    rows = sql.fetch(
        f"SELECT (SELECT MAX(points) {own}), (SELECT points {own} ORDER BY points LIMIT 1)"
        " FROM players_player p"
    )

    assert sorted(rows) == [(points, points) for points in range(len(PLAYERS))]


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_spider_follows_an_index_in_a_table_that_it_last_saw_small(django_api, rows):
    def cover(user_ids):
        VoidedEvent.objects.bulk_create(
            VoidedEvent(void_id=1, player_id=each, ledger_id=1, season_id=1) for each in user_ids
        )

    def count_covered():
        own = "v.user_id = rankings_event.user_id AND v.ledger_id = rankings_event.points"
        first = f"SELECT MIN(v.void_id) FROM history_voidedevent v WHERE {own}"
        sql.fetch(f"UPDATE rankings_event SET void_id = ({first})")
        return Event.objects.filter(void_id=1).count()

    def rows_sent():
        return int(connection.ask_primary("SHOW GLOBAL STATUS LIKE 'Rows_sent'")[1][1])

    django_api.new_board().fill(dict.fromkeys(PLAYERS, 1))
    cover(PLAYERS[:rows])
    connection.ask_primary("ANALYZE TABLE history_voidedevent")
    sql.fetch("FLUSH TABLES")
    assert count_covered() == rows
    cover([*PLAYERS[rows:], *map(str, range(1000))])

    before = rows_sent()
    assert count_covered() == len(PLAYERS)
    assert rows_sent() - before < 1000


@pytest.mark.parametrize("table", tables.SHARDED)
def test_spider_can_find_and_keep_apart_the_players_of_a_sharded_table(site, table):
    constraints = connection.introspection.get_constraints(None, table).values()

    assert any(each["index"] and each["columns"][0] == "user_id" for each in constraints)
    assert not any(each["foreign_key"] for each in constraints)
    unique = [each["columns"] for each in constraints if each["unique"]]
    assert all("user_id" in columns or columns == ["id"] for columns in unique)


def test_spider_goes_on_after_a_block_that_failed_without_writing(site):
    with transaction.atomic():
        add_players()
        with pytest.raises(IntegrityError), transaction.atomic():
            Board.objects.create(slug="main")

    assert Player.objects.count() == len(PLAYERS)


def test_spider_commits_nothing_after_a_block_that_wrote_and_failed(site):
    with transaction.atomic():
        Board.objects.create(slug="outer")
        with suppress(KeyError), transaction.atomic():
            add_players()
            raise KeyError

    assert (Player.objects.count(), Board.objects.count()) == (0, 1)


def test_spider_keeps_nothing_of_the_write_probe(site):
    try_a_write()

    assert not Event.objects.exists()


def test_spider_takes_an_offset_without_a_limit(site):
    add_players()

    assert len(Player.objects.order_by("pk")[1:]) == len(PLAYERS) - 1


@pytest.mark.parametrize("condition", ["INSTR(user_id, 'p')", "user_id LIKE 'p!1' ESCAPE '!'"])
def test_spider_is_not_asked_what_it_would_garble(site, condition):
    with pytest.raises(NotSupportedError):
        sql.fetch(f"SELECT user_id FROM players_player WHERE {condition}")


def test_spider_applies_a_limit_after_the_whole_condition(django_api):
    first, second = django_api.new_board(), django_api.new_board()
    for board in (first, second):
        board.fill(dict.fromkeys(PLAYERS, 1))
    season = Season.objects.get(board__slug=second.slug)
    Grant.objects.bulk_create(
        Grant(season=each, player_id=user_id, reward="gold", rank=1, deserved=True)
        for each in Season.objects.order_by("pk")
        for user_id in PLAYERS[:3]
    )

    assert len(Grant.objects.filter(season=season).order_by("pk")[:3]) == 3
