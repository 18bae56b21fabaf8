"""Rows are found by their composite keys, each with one look-up, however the keys differ."""

import pytest
from django.db import connection

from rankings.core import sql
from rankings.models import Standing

SELECT = "SELECT season_id, user_id, group_id FROM rankings_standing"
KEY = "season_id", "user_id", "group_id"
ROWS = [(n % 3, f"é'\\{n // 6}".encode(), b"g%d" % (n % 2)) for n in range(9000)]


@pytest.fixture
def standings(site):
    columns = *KEY, "revision", "country"
    sql.run(*sql.insert("rankings_standing", columns, [(*row, row[0], "") for row in ROWS]))


def test_only_the_wanted_rows_that_meet_the_condition_are_found(standings):
    where = sql.Statement("revision <> %s", [2])
    for rows in ROWS[:1], ROWS[:6:2], ROWS[1:600:6], ROWS[:50:7], ROWS[::5] + ROWS[::7]:
        wanted = [(season, user_id.decode(), group) for season, user_id, group in rows]
        found = sql.fetch(*sql.select_by_key(SELECT, KEY, wanted, where))
        assert sorted(found) == sorted({row for row in rows if row[0] != 2})


@pytest.mark.stack("mysql")
def test_many_keys_cause_no_scan(standings):
    def rows_scanned():
        return int(sql.fetch("SHOW SESSION STATUS LIKE 'Handler_read_next'")[0][1])

    before, wanted = rows_scanned(), ROWS[::7]
    found = sql.fetch(*sql.select_by_key(SELECT + sql.using("PRIMARY"), KEY, wanted))
    assert rows_scanned() - before <= len(found) == len(wanted)


def test_an_update_through_a_join_finds_its_rows_by_their_keys(django_api, monkeypatch):
    # As on MySQL, where Django reads the keys first.
    monkeypatch.setattr(connection.features, "update_can_self_select", False)
    board = django_api.new_board()
    board.fill({"ann": 1, "é": 2})
    assert Standing.objects.filter(season__board__slug=board.slug).update(country="NL") == 2
